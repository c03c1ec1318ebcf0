"""What a reader must know before trusting a run's figures."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from plugfolio.analysis.data_checks import unlisted_members
from plugfolio.analysis.split_guard import split_warnings
from plugfolio.engine.books import Books
from plugfolio.errors import counted, listing

if TYPE_CHECKING:
    from plugfolio.result import Result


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


def warnings_of(result: "Result") -> Iterator[str]:
    """The warnings, gravest first."""
    books = result.books
    if books.equity[-1] <= 0:
        yield f"The account reached zero on {books.dates[-1]:%Y-%m-%d}, so the run stopped there."
    if not len(books.fills):
        yield "The strategy made no trade, and held cash throughout."
    yield from _about_the_data(result)
    yield from _about_the_fills(result)
    for (component, reason), days in result.fallbacks.groupby(["component", "reason"])["date"]:
        cause = str(reason).rstrip(".")
        yield f"{component} fell back on {counted(days.nunique(), 'day')}: {cause}."


def _about_the_data(result: "Result") -> Iterator[str]:
    experiment, backtest = result.experiment, result.config.backtest
    yield from experiment.data_notes
    yield from experiment.universe.warnings
    if result.coverage is None:
        yield (
            "The universe was chosen with hindsight: without [universe] membership it holds only "
            "stocks known today, which flatters the strategy and the equally weighted universe."
        )
    elif result.coverage.min() < 1:
        yield (
            "The universe was still chosen with hindsight: the run has prices for only "
            f"{result.coverage.min():.1%} of the members on {result.coverage.idxmin():%Y-%m-%d}. "
            "The missing stocks tend to be those that failed or were bought."
        )
    elif unlisted := unlisted_members(experiment):
        yield (
            "The universe was still chosen with hindsight: its list lacks "
            f"{counted(len(unlisted), 'member')} of those years, such as {listing(unlisted[:5])}."
        )
    yield from split_warnings(experiment, experiment.decision_rows.tolist())
    market = experiment.market
    if len(unadjusted := market.symbols[~market.adjusted]) and "all" not in backtest.real_moves:
        yield (
            f"The data has no adjusted close for {listing(unadjusted)}. Unless the closes are "
            "adjusted already, the returns leave out dividends."
        )
    if backtest.benchmark and backtest.benchmark.startswith("^"):
        yield (
            f"The benchmark {backtest.benchmark} is an index. Most indices leave out dividends, "
            "which makes them too easy to beat."
        )
    if len(result.findings):
        kinds = [
            f"{counted(len(symbols), str(kind).replace('stale', 'stale run'))} "
            f"({listing(symbols.unique(), 5)})"
            for kind, symbols in result.findings.groupby("kind")["symbol"]
        ]
        yield f"The prices of holdings, used as they are, have {listing(kinds)}."


def _about_the_fills(result: "Result") -> Iterator[str]:
    if result.config.backtest.fill == "same-close":
        yield "Orders fill at the very close that decides them (same-close), which is optimistic."
    if result.books.fills_without_open:
        orders = counted(result.books.fills_without_open, "order")
        yield f"{orders} filled at the close, because the data has no open for that bar."
    books, rules = result.books, result.config.strategy
    if books.exits_judged_by_closes:
        yield "Where the data has no high and low, stops and profit targets triggered on closes."
    if books.refused_orders:
        yield f"The broker refused {counted(books.refused_orders, 'order')} for lack of funds."
    if books.days_of_warm_up:
        yield (
            f"The strategy held cash for {counted(books.days_of_warm_up, 'day')} while its "
            "indicators warmed up. Give its class a `lookback`, or set a later [backtest] start."
        )
    if rules.hedge and (books.exits or rules.entry_limit is not None):
        lowest = (1 - result.equity["cash"] / result.equity["equity"]).min()
        yield (
            "The hedge is not resized when an exit fires or an entry is missed. "
            f"The lowest net exposure was {lowest:.0%}."
        )
    if not rules.borrow_fee and any((one.targets < 0).any() for one in books.rebalances):
        yield "Short positions paid no fee. Set [strategy] borrow_fee."
    if not rules.financing_rate and min(books.cash) < -0.01 * result.config.backtest.cash:
        yield "Borrowed cash paid no interest. Set [strategy] financing_rate."
    if len(closed := result.forced_closes):
        yield (
            f"{counted(len(closed), 'holding')} had no price for more than five days "
            f"and had to be closed without a market: {listing(closed['symbol'].unique())}."
        )
