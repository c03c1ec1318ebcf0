"""Chooses stocks from a forecast."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt, model_validator

from plugfolio.components.signal import Forecast
from plugfolio.errors import InputError
from plugfolio.settings import Settings


class Select(Settings):
    """Which forecasts become positions. By default, those above zero. Ties go by symbol."""

    threshold: float | None = None
    """Buy the stocks whose expected return is above this fraction."""
    top: PositiveInt | None = None
    """Buy at most this many, best first."""
    bottom: PositiveInt | None = None
    """Sell short this many of the rest, worst first."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.threshold is None and self.top is None and self.bottom is None:
            raise ValueError("give threshold, top or bottom.")
        return self

    def check(self, forecast: Forecast) -> None:
        """Refuse a forecast that this rule cannot use."""
        if forecast.ranks_only and self.threshold is not None:
            raise InputError(
                "The signal gives a score that only ranks, so a threshold means nothing "
                "(without a [select] table the threshold is 0). Use [select] top = N alone."
            )

    def sides(self, forecast: Forecast) -> "pd.Series[float]":
        """By selected symbol: 1 to buy, -1 to sell short."""
        self.check(forecast)
        values = forecast.values.to_numpy()
        sides = np.zeros(len(values))
        if self.threshold is not None or self.top is not None:
            best = np.argsort(-values, kind="stable")[: self.top]
            sides[best if self.threshold is None else best[values[best] > self.threshold]] = 1.0
        if self.bottom is not None:
            worst = np.argsort(values, kind="stable")
            sides[worst[sides[worst] == 0][: self.bottom]] = -1.0
        return pd.Series(sides[sides != 0], index=forecast.values.index[sides != 0])
