"""How the forecasts compare with what then happened."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from plugfolio.components.signal import Forecast
from plugfolio.data.market import Market


def outcomes(market: Market, forecasts: Mapping[int, Forecast]) -> pd.DataFrame:
    """`date,symbol,forecast,realised`, for the forecasts whose horizon the data covers.

    A stock whose prices end inside the horizon counts at its last price.
    """
    days = []
    for row, forecast in forecasts.items():
        if row + forecast.horizon < len(market.calendar):
            stocks = market.symbols.get_indexer(forecast.values.index)
            realised = market.close[row + forecast.horizon, stocks] / market.close[row, stocks] - 1
            columns = {"forecast": forecast.values.to_numpy(), "realised": realised}
            symbols = forecast.values.index
            days.append(pd.DataFrame({"date": market.calendar[row], "symbol": symbols, **columns}))
    empty = pd.DataFrame(columns=["date", "symbol", "forecast", "realised"])
    return pd.concat(days, ignore_index=True) if days else empty


def precision_and_recall(outcomes: pd.DataFrame, thresholds: Iterable[float]) -> pd.DataFrame:
    """A stock is 'up' above the threshold. The baseline calls every stock up."""
    rows = {}
    for threshold in thresholds:
        called, rose = outcomes["forecast"] > threshold, outcomes["realised"] > threshold
        rows[threshold] = {
            "calls": called.sum(),
            "precision": rose[called].mean(),
            "baseline": rose.mean(),
            "recall": called[rose].mean(),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def rank_ic(outcomes: pd.DataFrame) -> "pd.Series[float]":
    """By date: Spearman's correlation of forecast and outcome, where it is defined."""
    dates = outcomes["date"]
    ranks = outcomes[["forecast", "realised"]].groupby(dates).rank()
    centred = ranks - ranks.groupby(dates).transform("mean")
    spread = (centred**2).groupby(dates).sum().prod(axis=1) ** 0.5
    return (centred.prod(axis=1).groupby(dates).sum() / spread)[spread > 0]


def return_by_quintile(outcomes: pd.DataFrame) -> "pd.Series[float]":
    """The mean outcome of each fifth of the forecasts (5: highest), averaged over dates.

    Dates with fewer than five stocks are left out. Equal forecasts share a quintile.
    """
    by_date = outcomes.groupby("date")["forecast"]
    count = by_date.transform("size")
    quintile = np.ceil(5 * (by_date.rank() - 0.5) / count)
    scored = outcomes.assign(quintile=quintile)[count >= 5].astype({"quintile": int})
    return scored.groupby(["quintile", "date"])["realised"].mean().groupby("quintile").mean()
