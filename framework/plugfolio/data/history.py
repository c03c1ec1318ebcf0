"""The past, as a component sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats
from plugfolio.data.calendar import days_per_year
from plugfolio.errors import InputError, suggestion


@dataclass(frozen=True, eq=False)
class History:
    """Read-only data that ends on the decision day and holds no reference to any later day.

    Each table has a row for each day and a column for each eligible stock, sorted by symbol.
    Prices are adjusted. `close` is complete; other columns are NaN where the data has no value.
    """

    calendar: pd.DatetimeIndex
    """Every trading day so far."""
    symbols: pd.Index
    _columns: Mapping[str, Floats] = field(repr=False)
    _index: Floats = field(repr=False)
    _index_is_benchmark: bool = field(repr=False)
    _attributes: pd.DataFrame = field(repr=False)
    seed: int
    fits: Mapping[str, object] = field(default_factory=dict, repr=False)
    """What trained models learned up to the decision day. `TrainedModel.fitted` reads it."""

    def __len__(self) -> int:
        return len(self._columns["close"])

    @property
    def date(self) -> pd.Timestamp:
        """The decision day."""
        return self.calendar[-1]

    @property
    def dates(self) -> pd.DatetimeIndex:
        """The days that the tables hold."""
        return self.calendar[-len(self) :]

    @property
    def columns(self) -> tuple[str, ...]:
        """The names that `history[name]` takes."""
        return tuple(self._columns)

    def array(self, column: str = "close") -> Floats:
        """A column as a read-only array of days x symbols."""
        if column not in self._columns:
            hint = suggestion(column, self._columns)
            raise InputError(f"The data has no column '{column}'. {hint}")
        return _read_only(self._columns[column])

    def __getitem__(self, column: str) -> pd.DataFrame:
        return pd.DataFrame(self.array(column), self.dates, self.symbols, copy=False)

    @property
    def close(self) -> pd.DataFrame:
        """Adjusted closes."""
        return self["close"]

    @property
    def returns(self) -> pd.DataFrame:
        """Daily simple returns; one row fewer than `close`."""
        close = self.array()
        return pd.DataFrame(close[1:] / close[:-1] - 1, self.dates[1:], self.symbols, copy=False)

    @property
    def benchmark(self) -> "pd.Series[float] | None":
        """The benchmark's adjusted closes, if the config names one."""
        return self.index if self._index_is_benchmark else None

    @property
    def index(self) -> "pd.Series[float]":
        """The benchmark, or without one an index of the universe, equally weighted each day."""
        return pd.Series(_read_only(self._index), self.dates, copy=False)

    @property
    def attributes(self) -> pd.DataFrame:
        """Text about each stock, such as its sector, from the universe's table or the source."""
        return self._attributes.reindex(self.symbols)

    @property
    def days_per_year(self) -> int:
        """The number of trading days by which to annualise."""
        return days_per_year(self.calendar)

    def rng(self, key: str = "") -> np.random.Generator:
        """A new generator whose numbers depend only on the run's seed, the day and `key`."""
        return np.random.default_rng([self.seed, self.date.toordinal(), *key.encode()])

    def tail(self, days: int) -> Self:
        """The last `days` days."""
        if days > len(self):
            raise ValueError(f"{days} days were asked of a history of {len(self)}; raise lookback")
        if days == len(self):
            return self
        columns = {name: values[-days:] for name, values in self._columns.items()}
        return replace(self, _columns=columns, _index=self._index[-days:])

    def only(self, symbols: Sequence[str]) -> Self:
        """Some of the stocks."""
        kept = np.flatnonzero(self.symbols.isin(symbols))
        columns = {name: values[:, kept] for name, values in self._columns.items()}
        return replace(self, symbols=self.symbols[kept], _columns=columns)


def _read_only(values: Floats) -> Floats:
    view = values.view()
    view.flags.writeable = False
    return view
