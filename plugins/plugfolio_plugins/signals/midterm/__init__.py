"""Mid-LSTM, Mid-ARMA and their baselines, without the authors' use of future prices.

From "Risk Management via Anomaly Circumvent: Mnemonic Deep Learning for Midterm Stock Prediction".
"""
