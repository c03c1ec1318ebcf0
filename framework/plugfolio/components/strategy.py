"""Strategies, which say when to decide and supply the Backtrader strategy that trades."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt, PositiveInt, ValidatorFunctionWrapHandler, WrapValidator

from plugfolio.arrays import Ints
from plugfolio.components.base import Component

if TYPE_CHECKING:
    from plugfolio.engine.strategy import PortfolioStrategy

_PERIOD_CODES = {"week": "W", "month": "M", "quarter": "Q"}


def _one_message(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    try:
        return handler(value)
    except ValueError:
        raise ValueError(
            f'use "week", "month", "quarter" or a number of trading days, not {value!r}.'
        ) from None


Every = Annotated[Literal["week", "month", "quarter"] | PositiveInt, WrapValidator(_one_message)]


class Strategy(Component):
    """A schedule of decision days, and the Backtrader strategy that acts on them."""

    kind = "strategy"

    every: Every = "month"
    """Decide on the first trading day of each week, month or quarter, or every N trading days."""
    offset: NonNegativeInt = 0
    """Decide this many trading days later than that."""

    @abstractmethod
    def backtrader_strategy(self) -> "type[PortfolioStrategy]":
        """The class that Cerebro runs. Import it here, so that registering stays quick."""

    def decision_rows(self, calendar: pd.DatetimeIndex, first: int) -> Ints:
        """The positions in `calendar` of the decision days, of which `first` is always one."""
        if isinstance(self.every, int):
            anchors = np.arange(first, len(calendar), self.every)
        else:
            periods = calendar.to_period(_PERIOD_CODES[self.every])
            anchors = np.flatnonzero(np.append(True, periods[1:] != periods[:-1]))
        rows = anchors + self.offset
        return np.append(first, rows[(rows > first) & (rows < len(calendar))])
