"""Expected returns and covariances, by the year."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plugfolio import Floats, Forecast, History, Mask, listing, record_fallback

_STALE_RUN = 4
"""This many returns of zero in a row, which is five equal closes, are no market's."""


def daily_returns(close: Floats) -> Floats:
    return close[1:] / close[:-1] - 1


def expected_returns(history: History, forecast: Forecast | None) -> Floats:
    """The forecast, scaled from its horizon to a year; without one, the mean of the past.

    A stock that the forecast leaves out is expected to return nothing.
    """
    if forecast is None or forecast.ranks_only:
        return np.asarray(daily_returns(history.array()).mean(axis=0) * history.days_per_year)
    values = np.append(forecast.values, 0.0)[forecast.values.index.get_indexer(history.symbols)]
    return np.asarray(values * history.days_per_year / forecast.horizon)


def moving(history: History) -> Mask:
    """The stocks whose prices are neither constant nor stale. The others would look riskless."""
    close = history.array()
    still = close[1:] == close[:-1]
    if not still.any():
        return np.ones(close.shape[1], dtype=bool)
    stale = still.mean(axis=0) > 0.5
    if len(still) >= _STALE_RUN:
        runs = np.asarray(sliding_window_view(still, _STALE_RUN, axis=0).all(axis=2))
        stale |= runs[-1] | (runs.mean(axis=0) > 0.1)
    if stale.any():
        record_fallback(f"left out for constant or stale prices: {listing(history.symbols[stale])}")
    return np.asarray(~stale)


def sample_covariance(returns: Floats) -> Floats:
    centred = returns - returns.mean(axis=0)
    return np.asarray(centred.T @ centred / (len(returns) - 1))


def ledoit_wolf(returns: Floats) -> Floats:
    """Ledoit and Wolf's (2004) shrinkage towards equal variances, as scikit-learn estimates it.

    Calling scikit-learn would take longer than solving the whole problem.
    """
    days, stocks = returns.shape
    centred = returns - returns.mean(axis=0)
    covariance = centred.T @ centred / days
    mean_variance, size = np.trace(covariance) / stocks, np.vdot(covariance, covariance)
    lengths = np.einsum("ds,ds->d", centred, centred)
    noise = (lengths @ lengths / days - size) / days
    distance = size - stocks * mean_variance**2
    shrinkage = min(noise / distance, 1.0) if distance > 0 else 0.0
    covariance *= 1 - shrinkage
    covariance.flat[:: stocks + 1] += shrinkage * mean_variance
    return np.asarray(covariance)
