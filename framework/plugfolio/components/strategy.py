"""Strategies, which say when to decide and supply the Backtrader strategy that trades."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import (
    NonNegativeInt,
    PositiveInt,
    WrapValidator,
    model_validator,
)

from plugfolio.arrays import Ints
from plugfolio.components.base import Component
from plugfolio.components.rules import TradingRules
from plugfolio.data.calendar import period_starts
from plugfolio.settings import Settings, one_message

if TYPE_CHECKING:
    import backtrader as bt

_TRADING_DAYS = {"week": 5, "month": 21, "quarter": 63}

Every = Annotated[
    Literal["week", "month", "quarter"] | PositiveInt,
    WrapValidator(one_message('"week", "month", "quarter" or a number of trading days')),
]


class Schedule(Settings):
    """The decision days."""

    every: Every = "month"
    """Decide on the first trading day of each week, month or quarter, or every N trading days."""
    offset: NonNegativeInt = 0
    """Decide this many trading days later than that."""
    tranches: PositiveInt = 1
    """Split the capital over this many schedules, staggered evenly through the period."""

    @property
    def days_apart(self) -> int:
        """The usual number of trading days between one tranche's decisions."""
        return self.every if isinstance(self.every, int) else _TRADING_DAYS[self.every]

    @model_validator(mode="after")
    def _tranches_fit(self) -> Self:
        if self.tranches > self.days_apart:
            raise ValueError(
                f"tranches can be at most {self.days_apart}, one for each day of `every`."
            )
        return self

    def schedules(self, calendar: pd.DatetimeIndex, first: int) -> list[Ints]:
        """Each tranche's decision days, as positions in `calendar`. `first` is always one."""
        anchors = period_starts(calendar, self.every, first)
        staggers = np.arange(self.tranches) * self.days_apart // self.tranches
        moved = (anchors + self.offset + stagger for stagger in staggers)
        return [np.append(first, rows[(rows > first) & (rows < len(calendar))]) for rows in moved]


class Strategy(Component, TradingRules, Schedule):
    """A schedule, trading rules, and the Backtrader strategy that acts on them."""

    kind = "strategy"
    only_follows_decisions: ClassVar[bool] = False
    """True if it just trades to each decision's weights. It then needs no feeds, which is far
    faster, and `orders` can speak for it."""

    @abstractmethod
    def backtrader_strategy(self) -> "type[bt.Strategy]":
        """The class that Cerebro runs. Import it here, so that registering stays quick."""

    def backtrader_params(self) -> dict[str, Any]:
        """The values of that class's `params`."""
        return {}
