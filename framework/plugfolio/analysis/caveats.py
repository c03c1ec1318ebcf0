"""What a reader must know before trusting a run's figures."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from plugfolio.engine.books import Books
from plugfolio.errors import counted, listing
from plugfolio.experiment import Experiment


def forced_closes(books: Books) -> pd.DataFrame:
    """Each holding that was closed for lack of prices, with its next real price if it has one."""
    market, lines = books.market, []
    for close in books.forced_closes:
        later = np.flatnonzero(market.days_missing[close.row :, close.stock] == 0) + close.row
        returned = (
            (market.calendar[later[0]], market.close[later[0], close.stock])
            if len(later)
            else (pd.NaT, np.nan)
        )
        lines.append(
            (market.calendar[close.row], market.symbols[close.stock], close.price, *returned)
        )
    return pd.DataFrame(lines, columns=["date", "symbol", "price", "next_date", "next_price"])


def fallbacks(books: Books) -> pd.DataFrame:
    """`date,component,reason` for each fallback."""
    lines = [asdict(fallback) for day in books.decisions.values() for fallback in day.fallbacks]
    return pd.DataFrame(lines, columns=["date", "component", "reason"])


def warnings_of(experiment: Experiment, books: Books) -> Iterator[str]:
    """The warnings, gravest first."""
    backtest = experiment.config.backtest
    if books.equity[-1] <= 0:
        yield f"The account reached zero on {books.dates[-1]:%Y-%m-%d}, so the run stopped there."
    if not len(books.fills):
        yield "The strategy made no trade, and held cash throughout."
    yield from experiment.data_notes
    yield from experiment.universe.warnings
    if experiment.universe.membership is None:
        yield (
            "The universe was chosen with hindsight: without [universe] membership it holds only "
            "stocks known today, which flatters the strategy and the equally weighted universe."
        )
    if backtest.fill == "same-close":
        yield "Orders fill at the very close that decides them (same-close), which is optimistic."
    if books.fills_without_open:
        orders = counted(books.fills_without_open, "order")
        yield f"{orders} filled at the close, because the data has no open for that bar."
    if books.forced_closes:
        symbols = dict.fromkeys(books.market.symbols[c.stock] for c in books.forced_closes)
        yield (
            f"{counted(len(books.forced_closes), 'holding')} had no price for more than five days "
            f"and had to be closed without a market: {listing(symbols)}."
        )
    for (component, reason), days in fallbacks(books).groupby(["component", "reason"])["date"]:
        yield f"{component} fell back on {counted(days.nunique(), 'day')}: {str(reason).rstrip('.')}."
    if backtest.benchmark and backtest.benchmark.startswith("^"):
        yield (
            f"The benchmark {backtest.benchmark} is an index. Most indices leave out dividends, "
            "which makes them too easy to beat."
        )
