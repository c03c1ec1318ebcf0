"""Checks a component against its contract, in one call: `check_component(MyModel())`."""

from plugfolio.testing.checks import ComponentCheckFailed, check_component
from plugfolio.testing.markets import made_up_prices

__all__ = ["ComponentCheckFailed", "check_component", "made_up_prices"]
