"""Forecasts that were made elsewhere."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import NonNegativeInt, PositiveInt

from plugfolio import (
    DateOrder,
    DecimalMark,
    Floats,
    Forecast,
    History,
    InputError,
    SignalModel,
    TableOptions,
    read_table,
    record_fallback,
)


@dataclass(frozen=True, eq=False)
class _Rows:
    """The file's rows, oldest first."""

    days: NDArray[np.datetime64]
    symbols: pd.Index
    values: Floats
    ranks_only: bool


class Precomputed(SignalModel):
    """Read forecasts from a file of `date,symbol,expected_return` or `date,symbol,score`.

    The date is the day by whose close the value was known. A decision uses each stock's
    latest value that has not expired.
    """

    name = "precomputed"
    may_use_scipy = False
    path: Path
    """The file."""
    horizon: PositiveInt = 20
    """The trading days ahead that the values are about."""
    lag: NonNegativeInt = 0
    """Use a value only this many trading days after its date."""
    max_age: NonNegativeInt | None = None
    """The trading days for which a value stays usable after that. By default, `horizon`."""
    date_order: DateOrder | None = None
    """How to read the dates, if the file leaves it open."""
    decimal: DecimalMark | None = None
    """The decimal mark, if the file leaves it open."""

    def predict(self, history: History) -> Forecast:
        rows = self._rows
        calendar = history.calendar.to_numpy().astype("M8[D]")
        newest = len(calendar) - 1 - self.lag
        oldest = newest - (self.horizon if self.max_age is None else self.max_age)
        # A value dated on a holiday counts from the next trading day, so the window opens
        # just after the trading day before the oldest.
        edges = [_trading_day(calendar, row) for row in (oldest - 1, newest)]
        usable = slice(*rows.days.searchsorted(np.array(edges), side="right"))
        values = pd.Series(rows.values[usable], rows.symbols[usable])
        values = values[~values.index.duplicated(keep="last") & values.index.isin(history.symbols)]
        if values.empty:
            record_fallback("the file had no current value for any eligible stock")
        return Forecast(values, self.horizon, rows.ranks_only)

    @cached_property
    def _rows(self) -> _Rows:
        table = read_table(self.path, TableOptions({}, self.date_order, self.decimal))
        expected, score = table.find("expected_return"), table.find("score")
        column = score if expected is None else expected
        if column is None:
            raise InputError(f"{self.path} needs a column named expected_return or score.")
        (days,), (values,) = table.dates(table.need("date")), table.numbers(column)
        codes, stamps = table.labels(table.need("date"))
        days = days + np.array([_is_after_close(stamp) for stamp in stamps], dtype="m8[D]")[codes]
        given = pd.DataFrame({"day": days, "symbol": table.symbols(), "value": values})
        given = given.dropna().drop_duplicates()
        if (conflicts := given.duplicated(["day", "symbol"])).any():
            problem = "conflicts with an earlier value for the same date and symbol"
            raise table.error(int(given.index[conflicts][0]), problem, column)
        given = given.sort_values("day", kind="stable")
        return _Rows(
            given["day"].to_numpy().astype("M8[D]"),
            pd.Index(given["symbol"], dtype=object),
            given["value"].to_numpy(),
            ranks_only=expected is None,
        )


def _is_after_close(stamp: str) -> bool:
    """Whether it has a time after 16:00, so that the value is first usable at the next close."""
    time = re.search(r"[ T](\d\d?):(\d\d)(?::[\d.]+)? ?([ap]m)?", stamp, re.IGNORECASE)
    if time is None:
        return False
    hour = int(time[1]) % 12 + 12 * (time[3].lower() == "pm") if time[3] else int(time[1])
    return (hour, int(time[2])) > (16, 0)


def _trading_day(calendar: NDArray[np.datetime64], row: int) -> np.datetime64:
    """Before the data begins, weekdays stand in for trading days."""
    day: np.datetime64 = (
        calendar[row] if row >= 0 else np.busday_offset(calendar[0], row, "forward")
    )
    return day
