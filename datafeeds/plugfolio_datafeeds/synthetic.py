"""A made-up market."""

import datetime as dt
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from plugfolio import DataSource, Date, Floats, Prices

INDEX = "^MKT"
_DAYS_A_YEAR = 252
_MARKET_VOLATILITY, _SECTOR_VOLATILITY = 0.16, 0.10
_OVERNIGHT_SHARE = 0.2


class Synthetic(DataSource):
    """A seeded factor market with open, high, low, close, volume and sectors; its index is ^MKT.

    Without `planted`, a stock's expected return is its beta times `drift`, and nothing more.
    More days extend the same market.
    """

    name = "synthetic"
    stocks: Annotated[int, Field(ge=1, le=10_000)] = 50
    """The number of stocks, named S001 and so on."""
    days: Annotated[int, Field(ge=2, le=9_999)] = 1512
    """The number of weekdays."""
    start: Date = dt.date(2015, 1, 1)
    """The first day."""
    sectors: PositiveInt = 5
    """The number of sectors, each with a factor of its own."""
    drift: float = 0.07
    """The market's expected return a year, continuously compounded."""
    planted: NonNegativeFloat = 0.0
    """The spread of a hidden, slowly changing return a year, by which momentum works."""
    half_life: PositiveFloat = 120.0
    """The trading days in which the hidden return fades by half."""
    seed: NonNegativeInt = 0
    """Which market."""

    def load(self, symbols: Sequence[str], end: pd.Timestamp | None) -> Prices:
        # Each quantity has a stream of its own, so a longer market begins as the shorter one.
        traits, night, day, hidden, upper, lower, activity = np.random.default_rng(self.seed).spawn(
            7
        )
        beta = np.append(traits.uniform(0.6, 1.4, self.stocks), 1.0)
        own_volatility = np.append(traits.uniform(0.15, 0.35, self.stocks), 0.0)
        in_sector = np.append(np.ones(self.stocks), 0.0)
        sector = np.arange(self.stocks + 1) % self.sectors
        variance = (beta * _MARKET_VOLATILITY) ** 2 + in_sector * _SECTOR_VOLATILITY**2
        variance += own_volatility**2
        expected = self.drift * beta + in_sector * self._hidden_returns(hidden)

        def log_returns(rng: np.random.Generator, share_of_day: float) -> Floats:
            draws = rng.standard_normal((self.days, 1 + self.sectors + self.stocks + 1))
            shocks = draws[:, :1] * (beta * _MARKET_VOLATILITY)
            shocks += draws[:, 1 + sector] * (in_sector * _SECTOR_VOLATILITY)
            shocks += draws[:, 1 + self.sectors :] * own_volatility
            years = share_of_day / _DAYS_A_YEAR
            return np.asarray((expected - variance / 2) * years + shocks * np.sqrt(years))

        intraday = log_returns(day, 1 - _OVERNIGHT_SHARE)
        whole_day = log_returns(night, _OVERNIGHT_SHARE) + intraday
        close = traits.uniform(20, 200, self.stocks + 1) * np.exp(whole_day.cumsum(axis=0))
        opening = close * np.exp(-intraday)
        daily = np.sqrt(variance / _DAYS_A_YEAR)
        busy = 0.3 * (activity.standard_normal(close.shape) + np.abs(whole_day) / daily)
        columns = {
            "open": opening,
            "high": np.maximum(opening, close) * np.exp(upper.random(close.shape) * daily / 2),
            "low": np.minimum(opening, close) * np.exp(-lower.random(close.shape) * daily / 2),
            "close": close,
            "adj_close": close,
            "volume": np.round(traits.uniform(1e6, 5e6, self.stocks + 1) * np.exp(busy)),
        }
        digits = max(len(str(self.stocks)), 3)
        names = [f"S{number:0{digits}}" for number in range(1, self.stocks + 1)]
        return Prices(
            pd.bdate_range(self.start, periods=self.days),
            pd.Index([*names, INDEX], dtype=object),
            columns,
            pd.DataFrame({"sector": [f"Sector {number + 1}" for number in sector[:-1]]}, names),
            notes=("The prices are synthetic, and say nothing about any real market.",),
        ).until(end)

    def _hidden_returns(self, rng: np.random.Generator) -> Floats | float:
        """Days x symbols: an AR(1) process with the spread `planted`."""
        if not self.planted:
            return 0.0
        kept = 0.5 ** (1 / self.half_life)
        hidden = rng.standard_normal((self.days, self.stocks + 1)) * self.planted
        for row in range(1, self.days):
            hidden[row] = kept * hidden[row - 1] + np.sqrt(1 - kept**2) * hidden[row]
        return hidden
