"""The record of a simulation, and its tables."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.arrays import AnyArray, Floats, Mask
from plugfolio.components.signal import Forecast
from plugfolio.data.market import Market
from plugfolio.decision import Decision
from plugfolio.engine.exits import Exit
from plugfolio.engine.outcome import Rebalance, in_words
from plugfolio.engine.rebalancer import ForcedClose


@dataclass(eq=False)
class Books:
    """What happened on each day from `first_row`. Rows and stocks are the market's."""

    market: Market
    first_row: int
    equity: list[float] = field(default_factory=list)
    cash: list[float] = field(default_factory=list)
    interest: list[float] = field(default_factory=list)
    fills: Floats = field(default_factory=lambda: np.zeros((0, 6)))
    """A line of row, stock, shares, price, commission and slippage for each fill."""
    own_orders: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    """A line of row, stock, shares and price, or 0, for each order that a strategy placed."""
    decisions: dict[int, Decision] = field(default_factory=dict)
    rebalances: list[Rebalance] = field(default_factory=list)
    exits: list[Exit] = field(default_factory=list)
    exits_judged_by_closes: bool = False
    refused_orders: int = 0
    days_of_warm_up: int = 0
    analyses: dict[str, Any] = field(default_factory=dict)
    forced_closes: list[ForcedClose] = field(default_factory=list)
    fills_without_open: int = 0
    _shares: list[Floats] = field(default_factory=list)

    def record(self, equity: float, cash: float, shares: Floats, interest: float = 0.0) -> None:
        """Add the next day's close."""
        self.equity.append(equity)
        self.cash.append(cash)
        self.interest.append(interest)
        unchanged = self._shares and (self._shares[-1] == shares).all()
        self._shares.append(self._shares[-1] if unchanged else shares.copy())

    @property
    def rows(self) -> slice:
        return slice(self.first_row, self.first_row + len(self.equity))

    @property
    def dates(self) -> pd.DatetimeIndex:
        return self.market.calendar[self.rows]

    def shares(self) -> Floats:
        """Days x symbols: the shares held at each close."""
        return np.array(self._shares)

    def shares_at(self, row: int) -> Floats:
        """The shares held at one close."""
        return self._shares[row - self.first_row]

    def held(self) -> Mask:
        """Days x symbols: whether there is a position at the close."""
        return np.array([shares != 0 for shares in self._shares])

    def positions(self) -> pd.DataFrame:
        """`date,symbol,value` for each open position at each close."""
        shares = self.shares()
        days, stocks = np.nonzero(shares)
        rows = days + self.first_row
        return self._table(
            rows, stocks, value=shares[days, stocks] * self.market.close[rows, stocks]
        )

    def transactions(self) -> pd.DataFrame:
        """`date,symbol,shares,price,commission` for each fill, in the order of filling."""
        rows, stocks, shares, price, commission, _ = self.fills.T
        return self._table(rows, stocks, shares=shares, price=price, commission=commission)

    def orders(self) -> pd.DataFrame:
        """`date,symbol,shares,price` for each order that the strategy placed itself."""
        rows, stocks, shares, price = self.own_orders.T
        return self._table(rows, stocks, shares=shares, price=price)

    def costs(self) -> pd.DataFrame:
        """The `commission`, `slippage` and net `interest` paid on each day."""
        days = self.fills[:, 0].astype(np.int64) - self.first_row
        paid = {
            name: np.bincount(days, self.fills[:, column], len(self.equity)).astype(float)
            for name, column in (("commission", 4), ("slippage", 5))
        }
        return pd.DataFrame(paid, self.dates).assign(interest=self.interest)

    def target_weights(self) -> pd.DataFrame:
        """`date,symbol,weight` for each decision day."""
        rows, (targets,) = self._rebalance_arrays("targets")
        days, stocks = np.nonzero(targets)
        return self._table(rows[days], stocks, weight=targets[days, stocks])

    def rebalance_account(self) -> pd.DataFrame:
        """`date,symbol,forecast,before,target,filled,reason` for each stock of each rebalance."""
        names = ("before", "targets", "reached", "hindrances")
        rows, (before, targets, reached, hindrances) = self._rebalance_arrays(*names)
        forecasts = np.full(targets.shape, np.nan)
        for day, row in enumerate(rows.tolist()):
            if row in self.decisions and (made := self.decisions[row].forecast) is not None:
                forecasts[day, self.market.symbols.get_indexer(made.values.index)] = made.values
        lines = np.nonzero((before != 0) | (targets != 0))
        flags, codes = np.unique(hindrances[lines], return_inverse=True)
        reasons = pd.Index([in_words(int(flag)) for flag in flags], dtype=str).take(codes)
        weights = {"before": before[lines], "target": targets[lines], "filled": reached[lines]}
        table = self._table(rows[lines[0]], lines[1], forecast=forecasts[lines], **weights)
        return table.assign(reason=reasons)

    def exit_fills(self) -> pd.DataFrame:
        """`date,symbol,rule,level,price` for each position that an exit rule closed."""
        columns = {
            name: np.array([getattr(one, name) for one in self.exits])
            for name in ("row", "stock", "rule", "level", "price")
        }
        return self._table(columns.pop("row"), columns.pop("stock"), **columns)

    def _rebalance_arrays(self, *names: str) -> tuple[AnyArray, list[AnyArray]]:
        """The decision rows, and decisions x symbols for each name. A day's last targets count."""
        by_row = {rebalance.row: rebalance for rebalance in self.rebalances}
        shape = (len(by_row), len(self.market.symbols))
        arrays = [
            np.reshape([getattr(one, name) for one in by_row.values()], shape) for name in names
        ]
        return np.array(list(by_row), dtype=np.int64), arrays

    def forecasts_by_row(self) -> dict[int, Forecast]:
        return {row: d.forecast for row, d in self.decisions.items() if d.forecast is not None}

    def forecasts(self) -> pd.DataFrame:
        """`date,symbol,expected_return` for each decision day; `score` if it only ranks."""
        made = self.forecasts_by_row()
        values = [forecast.values for forecast in made.values()]
        rows = np.repeat(list(made), [len(day) for day in values]) if made else np.zeros(0)
        joined = pd.concat(values) if values else pd.Series(dtype=float)
        column = next((forecast.column for forecast in made.values()), "expected_return")
        stocks = self.market.symbols.get_indexer(joined.index)
        return self._table(rows, stocks, **{column: joined.to_numpy()})

    def _table(self, rows: AnyArray, stocks: AnyArray, **columns: AnyArray) -> pd.DataFrame:
        dates = self.market.calendar.take(rows.astype(np.int64, copy=False))
        symbols = self.market.symbols.astype(str).take(stocks.astype(np.int64, copy=False))
        return pd.DataFrame({"date": dates, "symbol": symbols, **columns}, copy=False)
