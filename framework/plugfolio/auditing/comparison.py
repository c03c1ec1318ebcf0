"""Finds the first place where two runs differ."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.arrays import AnyArray
from plugfolio.components.graph import Graph
from plugfolio.components.signal import Forecast
from plugfolio.data.prices import Prices
from plugfolio.engine.books import Books

STEPS = ("source", "graph", "forecast", "target", "order", "fill", "equity")


@dataclass(frozen=True)
class Difference:
    """One of `STEPS` that came out differently."""

    date: pd.Timestamp
    step: str


def same(one: AnyArray, other: AnyArray) -> bool:
    """Whether the arrays are equal but for rounding."""
    if one.shape != other.shape or one.dtype.kind not in "fc":
        return np.array_equal(one, other)
    return np.allclose(one, other, 1e-9, 1e-12, equal_nan=True)


def prices_differ(whole: Prices, cut: Prices, until: pd.Timestamp) -> Difference | None:
    """The first day up to `until` on which a value is not the same."""
    frames = [prices.until(until).to_frame() for prices in (whole, cut)]
    return _first(_tables_differ(frames[0], frames[1], "source", until))


def books_differ(one: Books, other: Books, until: pd.Timestamp) -> Difference | None:
    """The first step on the first day up to `until` that is not the same."""

    def differences() -> Iterator[Difference]:
        theirs = other.forecasts_by_row()
        for row, forecast in one.forecasts_by_row().items():
            date = one.market.calendar[row]
            if (
                date <= until
                and row in theirs
                and (step := _forecasts_differ(forecast, theirs[row]))
            ):
                yield Difference(date, step)
        yield from _tables_differ(one.target_weights(), other.target_weights(), "target", until)
        yield from _tables_differ(one.orders(), other.orders(), "order", until)
        yield from _tables_differ(one.transactions(), other.transactions(), "fill", until)
        equities = [pd.DataFrame({"date": b.dates, "equity": b.equity}) for b in (one, other)]
        yield from _tables_differ(equities[0], equities[1], "equity", until)

    return _first(differences())


def _first(differences: Iterator[Difference]) -> Difference | None:
    return min(differences, key=lambda found: (found.date, STEPS.index(found.step)), default=None)


def _forecasts_differ(one: Forecast, other: Forecast) -> str | None:
    changed = {
        name
        for name in one.diagnostics.keys() | other.diagnostics.keys()
        if not same(*(f.diagnostics.get(name, np.zeros(0)) for f in (one, other)))
    }
    if changed & set(Graph.ARRAYS):
        return "graph"
    equal = one.values.index.equals(other.values.index) and not changed
    equal = equal and same(np.asarray(one.values), np.asarray(other.values))
    paths = [np.zeros(0) if f.path is None else np.asarray(f.path) for f in (one, other)]
    return None if equal and same(paths[0], paths[1]) else "forecast"


def _tables_differ(
    one: pd.DataFrame, other: pd.DataFrame, step: str, until: pd.Timestamp
) -> Iterator[Difference]:
    """Both are in order of date."""
    one, other = one[one["date"] <= until], other[other["date"] <= until]
    shared = min(len(one), len(other))
    equal = np.ones(shared, dtype=bool)
    for name in one.columns.union(other.columns):
        a, b = (frame.reindex(columns=[name])[name].to_numpy()[:shared] for frame in (one, other))
        equal &= np.isclose(a, b, 1e-9, 1e-9, equal_nan=True) if a.dtype.kind == "f" else a == b
    line = shared if equal.all() else int(equal.argmin())
    if dates := [frame["date"].iloc[line] for frame in (one, other) if line < len(frame)]:
        yield Difference(min(dates), step)
