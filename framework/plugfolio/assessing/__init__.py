"""Whether a strategy's edge is real."""
