"""The prices of a run: on one calendar, on one basis, with short gaps bridged."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plugfolio.arrays import Floats, Ints, Mask
from plugfolio.data.calendar import trading_days
from plugfolio.data.history import History
from plugfolio.data.prices import Prices
from plugfolio.data.universe import ResolvedUniverse
from plugfolio.errors import InputError

LONGEST_BRIDGE = 5
_NEVER_QUOTED = 1 << 30


@dataclass(frozen=True, eq=False)
class Market:
    """Arrays of trading days x symbols: the universe's stocks and the benchmark, sorted.

    It holds the future, so components get a `History` cut from it, never the market itself.
    """

    calendar: pd.DatetimeIndex
    symbols: pd.Index
    columns: Mapping[str, Floats]
    """Adjusted. `close` is the last price so far, and 0 before the first; the rest may be NaN."""
    quoted_close: Floats
    """The close as the source gave it, NaN on a day without one."""
    days_missing: NDArray[np.int32]
    """Trading days since the last price; 0 on a day that has one."""
    days_of_history: NDArray[np.int32]
    """Trading days since the listing, or since the last gap that was too long to bridge."""
    member: Mask
    adjusted: Mask
    """By symbol: whether the source gave an adjusted close."""
    benchmark: int | None
    attributes: pd.DataFrame

    @property
    def close(self) -> Floats:
        return self.columns["close"]

    def by_symbol(self, values: Floats) -> "pd.Series[float]":
        """The values of the columns that are not zero."""
        stocks = np.flatnonzero(values)
        return pd.Series(values[stocks], self.symbols[stocks], copy=False)

    def by_column(self, values: "pd.Series[float]") -> Floats:
        """A value for each column; zero for the symbols that are not given."""
        spread = np.zeros(len(self.symbols))
        spread[self.symbols.get_indexer(values.index)] = values.to_numpy()
        return spread

    def open_of(self, row: int, stock: int) -> float:
        """NaN if the bar has no open."""
        return float(self.columns["open"][row, stock]) if "open" in self.columns else np.nan

    def has_range(self, row: int) -> Mask:
        """Whether each symbol's bar has a high and a low."""
        if "high" not in self.columns or "low" not in self.columns:
            return np.zeros(len(self.symbols), dtype=bool)
        return np.asarray(~np.isnan(self.columns["high"][row] + self.columns["low"][row]))

    def high_and_low(self, row: int, stocks: Ints) -> tuple[Floats, Floats]:
        """The extremes of all the prices in these bars, since vendors' ranges can miss some."""
        names = [name for name in ("open", "high", "low", "close") if name in self.columns]
        prices = [self.columns[name][row, stocks] for name in names]
        return np.fmax.reduce(prices), np.fmin.reduce(prices)

    def adjusted_volume(self, row: int) -> Floats:
        """The day's volume in shares of the adjusted price; 0 where it is not known."""
        with np.errstate(invalid="ignore"):
            volume = self.columns["volume"][row] * self.quoted_close[row] / self.close[row]
        return np.asarray(np.nan_to_num(volume))

    def history(self, row: int, stocks: Ints, days: int, seed: int) -> History:
        """The last `days` days up to `row`, copied, since a view would keep the future in reach."""
        rows = slice(row + 1 - days, row + 1)
        columns = {name: values[rows].take(stocks, axis=1) for name, values in self.columns.items()}
        # Only a training window can reach back beyond a stock's unbroken history.
        if (lengths := self.days_of_history[row, stocks]).min(initial=days) < days:
            for values in columns.values():
                values[np.arange(days)[:, None] < days - lengths] = np.nan
        calendar = pd.DatetimeIndex(self.calendar.to_numpy()[: row + 1].copy(), name="date")
        # Rows for stocks that are not eligible yet would tell of later listings.
        attributes = (
            self.attributes.take(stocks) if len(self.attributes.columns) else _NO_ATTRIBUTES
        )
        return History(
            calendar,
            self.symbols[stocks],
            columns,
            self._index[rows].copy(),
            self.benchmark is not None,
            attributes,
            seed,
        )

    @cached_property
    def ends_by_row(self) -> dict[int, Ints]:
        """For each day, the stocks whose gap has just become too long to bridge."""
        ended = self.days_missing == LONGEST_BRIDGE + 1
        return {int(row): np.flatnonzero(ended[row]) for row in np.flatnonzero(ended.any(axis=1))}

    @cached_property
    def _index(self) -> Floats:
        if self.benchmark is not None:
            priced = self.days_missing[:, self.benchmark] <= LONGEST_BRIDGE
            return np.where(priced, self.close[:, self.benchmark], np.nan)
        counts = self.member & (self.days_of_history > 1)
        # Summed in order, so that stocks which list later do not even change the rounding.
        gains = np.zeros(len(self.calendar))
        for rows in np.array_split(np.arange(1, len(gains)), len(gains) // 256 + 1):
            with np.errstate(invalid="ignore", divide="ignore"):
                returns = np.where(counts[rows], self.close[rows] / self.close[rows - 1] - 1, 0.0)
            gains[rows] = returns.cumsum(axis=1)[:, -1]
        return np.asarray(np.cumprod(1 + gains / np.maximum(counts.sum(axis=1), 1)))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of everything that a component or the simulation can read."""
        digest = hashlib.sha256()
        labels = (list(self.symbols), list(self.columns), self.benchmark)
        digest.update(repr((labels, self.attributes.to_dict("list"))).encode())
        digest.update(self.calendar.to_numpy().astype("M8[D]").tobytes())
        facts = (self.quoted_close, self.adjusted, self.days_missing == 0, self.member)
        for array in (*self.columns.values(), *facts):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()


_NO_ATTRIBUTES = pd.DataFrame()


def build_market(prices: Prices, universe: ResolvedUniverse, benchmark: str | None) -> Market:
    """Put the universe and the benchmark on the universe's trading days."""
    prices = prices.only(sorted({*universe.symbols, *([benchmark] if benchmark else [])}))
    symbols = pd.Index(prices.symbols, dtype=object, name="symbol")
    is_stock = symbols.isin(universe.symbols)
    trading = trading_days(prices.dates, ~np.isnan(prices.columns["close"])[:, is_stock])
    if not trading.any():
        raise InputError("The data has no price for any stock of the universe.")
    calendar = prices.dates[trading].as_unit("us").rename("date")
    given = {
        name: np.asarray(values if trading.all() else values[trading], dtype=np.float64)
        for name, values in prices.columns.items()
    }

    quoted_close = given.pop("close")
    quoted = ~np.isnan(quoted_close)
    adjusted_close = given.pop("adj_close", np.full_like(quoted_close, np.nan))
    close = np.where(np.isnan(adjusted_close) | ~quoted, quoted_close, adjusted_close)
    scale = close / quoted_close
    for name in ("open", "high", "low"):
        if name in given:
            given[name] = given[name] * scale

    rows = np.arange(len(calendar), dtype=np.int32)[:, None]
    last_quoted = np.maximum.accumulate(np.where(quoted, rows, np.int32(-_NEVER_QUOTED)), axis=0)
    days_missing = rows - last_quoted
    last_break = np.where(days_missing > LONGEST_BRIDGE, rows, np.int32(-1))
    np.maximum.accumulate(last_break, axis=0, out=last_break)
    gap_rows, gap_columns = np.nonzero(~quoted)
    source_rows = last_quoted[gap_rows, gap_columns]
    close[gap_rows, gap_columns] = np.where(
        source_rows >= 0, close[np.maximum(source_rows, 0), gap_columns], 0.0
    )
    return Market(
        calendar=calendar,
        symbols=symbols,
        columns={"close": close, **given},
        quoted_close=quoted_close,
        days_missing=days_missing,
        days_of_history=rows - last_break,
        member=universe.members_on(calendar, symbols) & is_stock,
        adjusted=np.asarray(~np.isnan(adjusted_close).all(axis=0)),
        benchmark=list(symbols).index(benchmark) if benchmark else None,
        attributes=universe.attributes.reindex(symbols),
    )
