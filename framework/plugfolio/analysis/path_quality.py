"""How predicted price paths compare with the real ones, and with assuming no change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats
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

    @classmethod
    def of(cls, real: Floats, predicted: Floats) -> Self:
        """Both are days ahead x paths, and `real` has the day of the forecast in front."""
        paths = {"model": predicted, "no_change": np.broadcast_to(real[0], predicted.shape)}
        real = real[1:]
        by_day = {name: 1 - (np.abs(p - real) / real).mean(axis=1) for name, p in paths.items()}
        trend = {
            name: np.mean((p[-1] >= p[0]) == (real[-1] >= real[0])) for name, p in paths.items()
        }
        return cls(pd.DataFrame(by_day, range(1, len(real) + 1)), pd.Series(trend), real.shape[1])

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
            days.append((real, path.to_numpy()))
    if not days:
        return None
    shortest = min(len(path) for _, path in days)
    return PathAccuracy.of(
        np.hstack([real[: shortest + 1] for real, _ in days]),
        np.hstack([path[:shortest] for _, path in days]),
    )
