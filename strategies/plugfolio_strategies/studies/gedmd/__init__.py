"""Graph embedded dynamic mode decomposition for stock price prediction."""
