"""The LSTM networks. On a GPU this package needs only torch and numpy."""
