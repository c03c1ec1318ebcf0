"""How predicted price paths compare with the real ones, and with assuming no change."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.components.signal import Forecast
from plugfolio.data.market import Market


@dataclass(frozen=True, eq=False)
class PathAccuracy:
    """Each has `model` and `no_change`."""

    by_day: pd.DataFrame
    """The mean prediction accuracy, 1 - |real - predicted| / real, by day ahead."""
    trend: "pd.Series[float]"
    """The share of paths whose last day less their first has the real sign. No change says up."""
    paths: int

    @property
    def second_half(self) -> "pd.Series[float]":
        """The Mid-LSTM paper's MPA: days 31 to 60 of 60."""
        return self.by_day.iloc[len(self.by_day) // 2 :].mean()


def path_accuracy(market: Market, forecasts: Mapping[int, Forecast]) -> PathAccuracy | None:
    """Over the paths that the data covers to their end; None if there are none."""
    days = []
    for row, forecast in forecasts.items():
        path = forecast.path
        if path is not None and path.size and row + len(path) < len(market.calendar):
            real = market.close[row : row + len(path) + 1, market.symbols.get_indexer(path.columns)]
            days.append([real[1:], path.to_numpy(), np.broadcast_to(real[0], path.shape)])
    if not days:
        return None
    shortest = min(len(real) for real, _, _ in days)
    real, *others = np.concatenate([np.array(day)[:, :shortest] for day in days], axis=2)
    predicted = dict(zip(("model", "no_change"), others, strict=True))
    by_day = {
        name: 1 - (np.abs(path - real) / real).mean(axis=1) for name, path in predicted.items()
    }
    trend = {
        name: np.mean((p[-1] >= p[0]) == (real[-1] >= real[0])) for name, p in predicted.items()
    }
    return PathAccuracy(
        pd.DataFrame(by_day, range(1, shortest + 1)), pd.Series(trend), real.shape[1]
    )
