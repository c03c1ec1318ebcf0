"""The record of a simulation, and its tables."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from plugfolio.arrays import AnyArray, Floats, Mask
from plugfolio.data.market import Market
from plugfolio.decision import Decision
from plugfolio.engine.rebalancer import ForcedClose


@dataclass(eq=False)
class Books:
    """What happened on each day from `first_row`. Rows and stocks are the market's."""

    market: Market
    first_row: int
    equity: list[float] = field(default_factory=list)
    cash: list[float] = field(default_factory=list)
    fills: Floats = field(default_factory=lambda: np.zeros((0, 6)))
    """A line of row, stock, shares, price, commission and slippage for each fill."""
    decisions: dict[int, Decision] = field(default_factory=dict)
    targets: dict[int, Floats] = field(default_factory=dict)
    forced_closes: list[ForcedClose] = field(default_factory=list)
    fills_without_open: int = 0
    _shares: list[Floats] = field(default_factory=list)

    def record(self, equity: float, cash: float, shares: Floats) -> None:
        """Add the next day's close."""
        self.equity.append(equity)
        self.cash.append(cash)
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

    def costs(self) -> pd.DataFrame:
        """The `commission` and `slippage` paid on each day."""
        days = self.fills[:, 0].astype(np.int64) - self.first_row
        paid = {
            name: np.bincount(days, self.fills[:, column], len(self.equity)).astype(float)
            for name, column in (("commission", 4), ("slippage", 5))
        }
        return pd.DataFrame(paid, self.dates)

    def target_weights(self) -> pd.DataFrame:
        """`date,symbol,weight` for each decision day."""
        weights = np.array(list(self.targets.values())).reshape(-1, len(self.market.symbols))
        days, stocks = np.nonzero(weights)
        return self._table(np.array(list(self.targets))[days], stocks, weight=weights[days, stocks])

    def forecasts(self) -> pd.DataFrame:
        """`date,symbol,expected_return` for each decision day; `score` if it only ranks."""
        made = {row: d.forecast for row, d in self.decisions.items() if d.forecast is not None}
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
