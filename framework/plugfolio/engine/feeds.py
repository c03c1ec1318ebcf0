"""What Backtrader sees of the market: one clock feed, and light assets that read arrays."""

import array
import datetime as dt
from typing import Any

import backtrader as bt
import numpy as np

from plugfolio.arrays import Floats
from plugfolio.data.market import Market

_ORDINAL_OF_1970 = dt.date(1970, 1, 1).toordinal()


def day_numbers(market: Market) -> Floats:
    """The calendar as Backtrader's floats."""
    return np.asarray(
        market.calendar.to_numpy().astype("M8[D]").astype(np.float64) + _ORDINAL_OF_1970
    )


class ClockFeed(bt.feed.DataBase):  # type: ignore[misc]
    """A feed of dates alone, which drives Cerebro through the calendar."""

    params = (("days", None),)

    def preload(self) -> None:
        for line in self.lines:
            line.array = array.array("d", [np.nan]) * len(self.p.days)
        self.lines.datetime.array = array.array("d", self.p.days)
        self.home()

    def advance(self, *_: object, **__: object) -> None:
        # Backtrader's own version also copies every line into tick attributes, which nobody reads.
        self.lines.advance()


class Clock:
    """The market's current row, with the interface of a feed's `datetime` line."""

    def __init__(self, market: Market, row: int) -> None:
        self.row = row
        self._numbers: list[float] = day_numbers(market).tolist()
        self._moments = market.calendar.to_pydatetime()

    def __getitem__(self, ago: int) -> float:
        return self._numbers[self.row + ago]

    def datetime(self, ago: int = 0) -> dt.datetime:
        moment: dt.datetime = self._moments[self.row + ago]
        return moment


class _Closes:
    __slots__ = ("_clock", "_values")

    def __init__(self, values: Floats, clock: Clock) -> None:
        self._values = values
        self._clock = clock

    def __getitem__(self, ago: int) -> float:
        if not -self._clock.row <= ago <= 0:  # Below the start, an index would wrap to the end.
            raise IndexError("that close is outside the past")
        return self._values.item(self._clock.row + ago)


class LightAsset:
    """As much of a feed as orders and the broker use. It costs nothing between orders."""

    _compensate = None
    sessionend = dt.time.max

    def __init__(self, market: Market, stock: int, clock: Clock) -> None:
        self.stock = stock
        self._name = market.symbols[stock]
        self.datetime = clock
        self.close = _Closes(market.close[:, stock], clock)
        self.p = self

    def __len__(self) -> int:
        return self.datetime.row + 1

    def date2num(self, moment: dt.datetime) -> Any:
        return bt.date2num(moment)
