"""Stop-losses, trailing stops and profit targets.

No order rests in the broker. The levels are kept in arrays, and a Backtrader order is placed
when a bar reaches one, for the position as it then is. So none can be left over.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from plugfolio.arrays import Floats, Ints
from plugfolio.components.rules import TradingRules
from plugfolio.data.market import Market
from plugfolio.engine.sizing import exit_levels

if TYPE_CHECKING:
    from plugfolio.engine.broker import Broker


@dataclass(frozen=True)
class Exit:
    """A position that an exit rule closed."""

    row: int
    stock: int
    rule: str
    level: float
    price: float


class Exits:
    """Watches the broker's positions through each bar."""

    def __init__(self, market: Market, rules: TradingRules, broker: "Broker") -> None:
        self._market, self._rules, self._broker = market, rules, broker
        self._sides = np.zeros(len(market.symbols))
        self._best_closes = np.full(len(market.symbols), np.nan)
        self.fired: list[Exit] = []
        self.judged_by_closes = False

    def at_open(self, row: int) -> None:
        """A gap past a level fills at the open."""
        self.note_positions()
        sides = self._sides
        self._best_closes = sides * np.fmax(
            sides * self._best_closes, sides * self._market.close[row - 1]
        )
        stocks = self._watched(row)
        if (opens := self._market.columns.get("open")) is not None:
            stocks = stocks[~np.isnan(opens[row, stocks])]
            self._check(row, stocks, *[opens[row, stocks]] * 3)

    def during_day(self, row: int) -> None:
        """A level inside the day's range fills at the level; without a range, at the close."""
        market, stocks = self._market, self._watched(row)
        ranged = market.has_range(row)[stocks]
        self.judged_by_closes |= not ranged.all()
        self._check(row, stocks[~ranged], *[market.close[row, stocks[~ranged]]] * 3)
        stocks = stocks[ranged]
        high, low = market.high_and_low(row, stocks)
        start = np.clip(market.close[row - 1, stocks], low, high)
        if (opens := market.columns.get("open")) is not None:
            start = np.where(np.isnan(opens[row, stocks]), start, opens[row, stocks])
        # After an entry during the day only later prices count: the close, and the extreme
        # beyond the entry as seen from the open.
        entries, close = self._broker.late_entries[stocks], market.close[row, stocks]
        late = ~np.isnan(entries)
        high = np.where(late & (entries <= start), np.fmax(entries, close), high)
        low = np.where(late & (entries >= start), np.fmin(entries, close), low)
        self._check(row, stocks, np.where(late, entries, start), high, low)

    def note_positions(self) -> None:
        """Forget the best close of each position that was closed or turned."""
        sides = np.sign(self._broker.shares)
        self._best_closes[sides != self._sides] = np.nan
        self._sides = sides

    def _watched(self, row: int) -> Ints:
        self.note_positions()
        watched = (self._sides != 0) & (self._market.days_missing[row] == 0)
        if self._rules.hedge:
            watched[self._market.benchmark] = False
        return np.flatnonzero(watched)

    def _check(self, row: int, stocks: Ints, start: Floats, high: Floats, low: Floats) -> None:
        broker, sides = self._broker, self._sides[stocks]
        entries, best = broker.entry_prices[stocks], self._best_closes[stocks]
        stops, targets = exit_levels(sides, entries, best, self._rules)
        stopped = sides * np.where(sides > 0, low, high) <= sides * stops
        reached = sides * np.where(sides > 0, high, low) >= sides * targets
        for at in np.flatnonzero(stopped | reached).tolist():
            stock, level = int(stocks[at]), float((stops if stopped[at] else targets)[at])
            size = min(abs(broker.shares[stock]), broker.rebalancer.room[stock])
            if size > 0:
                bar = (float(start[at]), float(high[at]), float(low[at]))
                price = broker.exit(stock, float(-sides[at] * size), level, bool(stopped[at]), bar)
                rule = "stop" if stopped[at] else "take-profit"
                self.fired.append(Exit(row, stock, rule, level, price))
                broker.rebalancer.room[stock] -= size
            broker.rebalancer.abandon(stock, sides[at])
        self.note_positions()
