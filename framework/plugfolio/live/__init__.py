"""Tomorrow's orders, from the decision that a backtest would make today."""
