"""What is doubtful about the data that a run's result rests on."""

import numpy as np
import pandas as pd

from plugfolio.data.market import LONGEST_BRIDGE
from plugfolio.data.quality import price_findings
from plugfolio.engine.books import Books
from plugfolio.experiment import Experiment


def held_findings(books: Books) -> pd.DataFrame:
    """`symbol,kind,first,last,detail` for each data finding on days that a stock was held."""
    market, held = books.market, books.held()
    some = np.flatnonzero(held.any(axis=0))
    # Copying the columns would take longer than checking a few too many.
    stocks = slice(None) if 2 * len(some) > len(market.symbols) else some
    quoted = market.days_missing[books.rows, stocks] == 0
    names = [name for name in ("open", "high", "low") if name in market.columns]
    bars = {name: market.columns[name][books.rows, stocks] for name in names}
    bars["close"] = np.where(quoted, market.close[books.rows, stocks], np.nan)
    found = price_findings(books.dates, market.symbols[stocks], bars["close"], bars)
    spans = zip(
        market.symbols.get_indexer(pd.Index(found["symbol"], dtype=object)),
        books.dates.searchsorted(found["first"].to_numpy()),
        books.dates.searchsorted(found["last"].to_numpy()),
        strict=True,
    )
    touches = [held[max(first - 1, 0) : last + 1, stock].any() for stock, first, last in spans]
    return found.iloc[np.flatnonzero(touches)].sort_values(["first", "symbol"], ignore_index=True)


def unlisted_members(experiment: Experiment) -> list[str]:
    """Members during the run that `symbols` does not name, or that `where` knows nothing about."""
    universe, settings = experiment.universe, experiment.config.universe
    if universe.membership is None or not (settings.symbols or settings.where):
        return []
    accounted = {*universe.symbols, *universe.unpriced, *universe.left_out}
    others = pd.Index(sorted(set(universe.membership.symbols) - accounted), dtype=object)
    return list(
        others[np.flatnonzero(universe.membership.on(experiment.dates, others).any(axis=0))]
    )


def member_coverage(experiment: Experiment, rows: list[int]) -> "pd.Series[float] | None":
    """On each of these days, the share of the members that the run has prices for."""
    universe, market = experiment.universe, experiment.market
    if universe.membership is None:
        return None
    dates = market.calendar[rows]
    members = (
        set(universe.membership.symbols) - universe.left_out - set(unlisted_members(experiment))
    )
    total = universe.membership.on(dates, pd.Index(sorted(members), dtype=object)).sum(axis=1)
    priced = (market.member[rows] & (market.days_missing[rows] <= LONGEST_BRIDGE)).sum(axis=1)
    return pd.Series(np.where(total > 0, priced / np.maximum(total, 1), 1.0), dates)
