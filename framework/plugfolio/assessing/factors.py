"""Daily factor returns: the universe's own, or a file's."""

from pathlib import Path

import numpy as np
import pandas as pd

from plugfolio.assessing.verdict import over_cash, regress
from plugfolio.data.calendar import period_starts
from plugfolio.data.layout import date_column, is_nameless
from plugfolio.data.splits import daily_growth
from plugfolio.errors import InputError
from plugfolio.result import Result
from plugfolio.tables.reading import read_table

_FORMATION_DAYS = 120


def factor_model(result: Result, given: pd.DataFrame | None) -> pd.DataFrame:
    """The yearly alpha, and the betas on the given factors, or else on the market's own."""
    returns = over_cash(result, result.equity["equity"])
    if given is None:
        factors = universe_factors(result).assign(
            benchmark=over_cash(result, result.equity["benchmark"])
        )
        factors = factors.iloc[:, ::-1].loc[:, lambda frame: frame.std() > 0]
    else:
        factors = given.reindex(result.returns.index).dropna()
        if len(factors) < 0.9 * len(returns):
            raise InputError(
                f"The factors cover only {len(factors):,} of the run's {len(returns):,} days."
            )
        rates = [name for name in factors.columns if name.casefold() == "rf"]
        returns = (result.returns - factors[rates[0]]).dropna() if rates else returns[factors.index]
        factors = factors.drop(columns=rates)
    fit = regress(returns, factors)
    fit.loc["alpha", ["estimate", "error"]] *= result.days_per_year
    return fit


def universe_factors(result: Result) -> pd.DataFrame:
    """The top third less the bottom third of the eligible stocks, sorted monthly on the past."""
    experiment, market, rows = result.experiment, result.experiment.market, result.books.rows
    returns = daily_growth(market.close[: rows.stop]) - 1
    starts = period_starts(market.calendar[: rows.stop], "month", 0)
    sorted_on: list[int] = [rows.start, *starts[starts > rows.start].tolist()]
    factors = np.zeros((rows.stop, 2))
    for row, last in zip(sorted_on, [*sorted_on[1:], rows.stop - 1], strict=True):
        days = min(_FORMATION_DAYS, row)
        stocks = experiment.eligible(row)
        stocks = stocks[market.days_of_history[row, stocks] > days]
        if days > 1 and (third := len(stocks) // 3):
            past, ahead = (
                returns[row + 1 - days : row + 1, stocks],
                returns[row + 1 : last + 1, stocks],
            )
            for place, trait in enumerate((past.std(axis=0), (1 + past).prod(axis=0))):
                ranked = ahead[:, np.argsort(trait, kind="stable")]
                factors[row + 1 : last + 1, place] = (ranked[:, -third:] - ranked[:, :third]).mean(
                    axis=1
                )
    return pd.DataFrame(factors[rows.start + 1 :], result.returns.index, ["volatility", "momentum"])


def read_factors(source: Path | pd.DataFrame) -> pd.DataFrame:
    """A table of dates and daily returns, as fractions."""
    table = read_table(source)
    dates = date_column(table)
    named = [c for c, name in enumerate(table.names) if c != dates and not is_nameless(name)]
    columns = [column for column in named if not table.is_words(column)]
    values = dict(zip((table.names[c] for c in columns), table.numbers(*columns), strict=True))
    factors = pd.DataFrame(
        values, pd.DatetimeIndex(table.dates(dates, daily=True)[0]).as_unit("us")
    ).dropna(axis=1, how="all")
    if factors.index.has_duplicates or factors.empty:
        raise InputError(
            f"{table.source} needs one row for each date, and a column for each factor."
        )
    # No factor moves by a tenth on a usual day, so such a file is in percent, as French's are.
    return factors / 100 if factors.std().max() > 0.1 else factors
