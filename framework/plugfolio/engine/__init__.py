"""The simulation: Backtrader books the trades that the rebalancer sizes."""
