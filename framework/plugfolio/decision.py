"""The one decision path: forecast, selection, allocation."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats
from plugfolio.components.allocator import Selection
from plugfolio.components.fallbacks import collecting_fallbacks
from plugfolio.components.signal import Forecast
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster


@dataclass(frozen=True)
class Fallback:
    """A day on which a component could not do what was asked."""

    date: pd.Timestamp
    component: str
    reason: str


@dataclass(frozen=True, eq=False)
class Decision:
    """What was decided at one close."""

    date: pd.Timestamp
    forecast: Forecast | None
    weights: "pd.Series[float]"
    """The target fractions of equity by symbol; the rest is cash."""
    fallbacks: tuple[Fallback, ...]


class Decider:
    """Makes an experiment's decisions. Backtests, forecasts and orders all use it."""

    def __init__(self, experiment: Experiment, forecaster: Forecaster) -> None:
        self.experiment = experiment
        self._forecaster = forecaster

    def prepare(self, rows: Iterable[int]) -> None:
        """Compute these days' forecasts ahead, in parallel."""
        select = self.experiment.config.select
        if select is not None:
            self._forecaster.compute(rows, check=select.check)

    def forecast(self, row: int) -> Forecast | None:
        """The day's forecast; None without a signal or an eligible stock."""
        return self._forecaster.at(row)

    def decide(self, row: int, held: Floats) -> Decision:
        """The day's target weights, given the weight held in each of the market's symbols."""
        experiment, config = self.experiment, self.experiment.config
        symbols, date = experiment.market.symbols, experiment.market.calendar[row]
        forecast = self.forecast(row)
        fallbacks = []
        if forecast is None:
            sides = pd.Series(1.0, index=symbols[experiment.eligible(row)])
        else:
            assert config.signal is not None and config.select is not None
            sides = config.select.sides(forecast)
            name = config.signal.display_name
            fallbacks += [Fallback(date, name, reason) for reason in forecast.fallbacks]
        weights = sides
        if len(sides):
            stocks = symbols.get_indexer(sides.index)
            history = experiment.history(row, stocks, config.allocator.lookback)
            holding = np.flatnonzero(held)
            selection = Selection(sides, forecast, pd.Series(held[holding], symbols[holding]))
            with collecting_fallbacks() as reasons:
                weights = config.allocator.weights(history, selection)
            name = config.allocator.display_name
            fallbacks += [Fallback(date, name, reason) for reason in reasons]
        return Decision(date, forecast, weights, tuple(fallbacks))
