"""Daily prices as a source supplies them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats
from plugfolio.errors import InputError
from plugfolio.tables.symbols import require_symbols

PRICE_COLUMNS = ("open", "high", "low", "close", "adj_close")
BAR_COLUMNS = (*PRICE_COLUMNS, "volume")


@dataclass(frozen=True, eq=False)
class Prices:
    """Arrays of dates x symbols, NaN where there is no value.

    `close` is required. `open`, `high` and `low` are on its basis. `adj_close` is NaN
    throughout for a symbol whose closes are not known to be adjusted. Other columns are free.
    """

    dates: pd.DatetimeIndex
    symbols: pd.Index
    columns: Mapping[str, Floats]
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Text about each symbol that does not change, such as its sector; a row for each symbol."""
    notes: tuple[str, ...] = ()
    """What a reader of the results should know about this data."""

    def __post_init__(self) -> None:
        if not (self.dates.is_monotonic_increasing and self.dates.is_unique):
            raise ValueError("the dates of Prices must rise")
        if self.dates.tz is not None or not self.dates.is_normalized:
            raise ValueError("the dates of Prices must have no time of day and no time zone")
        if not self.symbols.is_unique:
            raise ValueError("the symbols of Prices must differ")
        shape = (len(self.dates), len(self.symbols))
        if "close" not in self.columns or any(a.shape != shape for a in self.columns.values()):
            raise ValueError(
                "Prices needs a close column, and every column must be dates x symbols"
            )
        require_symbols(self.symbols)
        for name in PRICE_COLUMNS:
            if name in self.columns:
                values = self.columns[name]
                self._refuse((values <= 0) | np.isinf(values), f"its {name} is not a price above 0")
        if "adj_close" in self.columns:
            has_adjusted = ~np.isnan(self.columns["adj_close"])
            self._refuse(
                ~np.isnan(self.columns["close"]) & ~has_adjusted & has_adjusted.any(axis=0),
                "it has a close but no adjusted close, unlike its other days. "
                "Adjusted and unadjusted prices cannot be mixed",
            )

    def _refuse(self, wrong: np.ndarray, problem: str) -> None:
        if wrong.any():
            row, column = divmod(int(wrong.argmax()), wrong.shape[1])
            raise InputError(f"{self.symbols[column]} on {self.dates[row]:%Y-%m-%d}: {problem}.")

    def only(self, symbols: Sequence[str]) -> Self:
        """These symbols, in this order."""
        if list(symbols) == list(self.symbols):
            return self
        kept = self.symbols.get_indexer(pd.Index(symbols, dtype=object))
        columns = {name: values.take(kept, axis=1) for name, values in self.columns.items()}
        return replace(self, symbols=self.symbols[kept], columns=columns)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the closes."""
        return hashlib.sha256(np.ascontiguousarray(self.columns["close"]).data).hexdigest()

    def until(self, date: pd.Timestamp | None) -> Self:
        """The days up to and including `date`; all of them if it is None."""
        return self if date is None else self.rows(slice(self.dates.searchsorted(date, "right")))

    def rows(self, days: slice) -> Self:
        """Some of the days, by position."""
        columns = {name: values[days] for name, values in self.columns.items()}
        return replace(self, dates=self.dates[days], columns=columns)

    def to_frame(self, extra_columns: bool = True) -> pd.DataFrame:
        """The long form: a row for each date and symbol that has a price."""
        rows, columns = np.nonzero(~np.isnan(self.columns["close"]))
        absent = np.full(len(rows), np.nan)
        names = dict.fromkeys([*BAR_COLUMNS, *(self.columns if extra_columns else ())])
        values = {n: self.columns[n][rows, columns] if n in self.columns else absent for n in names}
        symbols = pd.Index(self.symbols, dtype=str)[columns]
        return pd.DataFrame({"date": self.dates[rows], "symbol": symbols, **values}, copy=False)
