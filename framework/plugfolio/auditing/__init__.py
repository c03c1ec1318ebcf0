"""Looks for use of the future, by running a config again on other futures."""
