"""Real Backtrader feeds, for strategies with indicators and analyzers."""

from typing import Any

import backtrader as bt
import numpy as np

from plugfolio.data.market import LONGEST_BRIDGE, Market
from plugfolio.engine.feeds import Clock

# How far back an indicator or a feed that has not started can be read, giving NaN.
_PADDING = 256


class StockFeed(bt.feed.DataBase):  # type: ignore[misc]
    """One stock from its first price on, with flat bars in the gaps that are bridged.

    Bars arrive one a day and are never preloaded, so `close[1]` raises and cannot leak.
    """

    def __init__(self, market: Market, stock: int, clock: Clock, last_row: int) -> None:
        self.stock, self._market, self._shared_clock, self._last_row = (
            stock,
            market,
            clock,
            last_row,
        )

    def start(self) -> None:
        super().start()
        self.extend(size=_PADDING)

    def next(self, datamaster: object = None, ticks: bool = True) -> bool:
        market, stock, row = self._market, self.stock, self._shared_clock.row + 1
        if row > self._last_row or market.days_missing.item(row, stock) > LONGEST_BRIDGE:
            return False
        close = market.close.item(row, stock)
        if not len(self):
            self.reset()
        bar = {"open": close, "high": close, "low": close, "volume": 0.0}
        if not market.days_missing.item(row, stock):
            for name in bar.keys() & market.columns.keys():
                if not np.isnan(value := market.columns[name].item(row, stock)):
                    bar[name] = value
        lines = self.lines
        lines.forward()
        lines.datetime[0], lines.close[0] = self._shared_clock[1], close
        lines.open[0], lines.volume[0], lines.openinterest[0] = bar["open"], bar["volume"], 0.0
        lines.high[0] = max(bar["high"], bar["open"], close)
        lines.low[0] = min(bar["low"], bar["open"], close)
        return True

    def _tick_fill(self, force: bool = False) -> None:
        """The broker reads the lines themselves."""


def on_one_calendar(strategy: Any, clock: Clock, first_row: int) -> Any:
    """A subclass that starts on the run's first day, and waits for no stock that lists later."""

    class OnOneCalendar(strategy):  # type: ignore[misc]
        began_at: int | None = None

        def _start(self) -> None:
            _pad(self._lineiterators[bt.LineIterator.IndType])
            super()._start()

        def _getminperstatus(self) -> int:
            """Above 0 calls `prenext`, 0 `nextstart` and below 0 `next`."""
            lacking = min(
                need - len(d) for need, d in zip(self._minperiods, self.datas, strict=True)
            )
            ready = clock.row >= first_row and lacking <= 0
            self._minperstatus = -1 if self.began_at is not None else 0 if ready else 1
            if self._minperstatus == 0:
                self.began_at = clock.row
            return self._minperstatus

        def _next_analyzers(self, minperstatus: int, once: bool = False) -> None:
            if clock.row >= first_row:
                super()._next_analyzers(minperstatus, once)

    OnOneCalendar.__name__ = strategy.__name__
    return OnOneCalendar


def _pad(indicators: list[Any]) -> None:
    for indicator in indicators:
        indicator.extend(size=_PADDING)
        _pad(getattr(indicator, "_lineiterators", {}).get(bt.LineIterator.IndType, []))
