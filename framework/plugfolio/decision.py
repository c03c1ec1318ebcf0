"""The one decision path: forecast, selection, allocation, leverage and hedge."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats
from plugfolio.components.allocator import Selection
from plugfolio.components.base import blaming
from plugfolio.components.fallbacks import collecting_fallbacks
from plugfolio.components.signal import Forecast
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.hedging import hedge_weight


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
    selection: Selection
    weights: "pd.Series[float]"
    """The target fractions of equity by symbol, leverage and hedge included; the rest is cash."""
    fallbacks: tuple[Fallback, ...]

    @property
    def forecast(self) -> Forecast | None:
        return self.selection.forecast


class Decider:
    """Makes an experiment's decisions. Backtests and orders both use it."""

    def __init__(self, experiment: Experiment, forecaster: Forecaster) -> None:
        self.experiment = experiment
        self._forecaster = forecaster

    def prepare(self, rows: Iterable[int]) -> None:
        """Compute these days' forecasts ahead, in parallel. One that cannot be used stops it."""
        if self.experiment.config.signal is None:
            self._check(None)
        self._forecaster.compute(rows, check=self._check)

    def _check(self, forecast: Forecast | None) -> None:
        config = self.experiment.config
        with blaming(config.allocator):
            config.allocator.check(forecast)
        if config.select is not None and forecast is not None:
            config.select.check(forecast)

    def decide(self, row: int, held: Floats) -> Decision:
        """The day's target weights, given the weight held in each of the market's symbols."""
        experiment, config = self.experiment, self.experiment.config
        market, date = experiment.market, experiment.market.calendar[row]
        selection = self._select(row, held)
        with collecting_fallbacks() as reasons:
            weights = self._allocate(row, selection) * config.strategy.leverage
        if config.strategy.hedge:
            weights[market.benchmark] += hedge_weight(experiment, row, weights)
        fallbacks = [Fallback(date, config.allocator.display_name, reason) for reason in reasons]
        if config.signal is not None and selection.forecast is not None:
            name = config.signal.display_name
            fallbacks += [Fallback(date, name, reason) for reason in selection.forecast.fallbacks]
        return Decision(date, selection, market.by_symbol(weights), tuple(fallbacks))

    def _select(self, row: int, held: Floats) -> Selection:
        experiment, config = self.experiment, self.experiment.config
        # A copy, since other runs may share the forecast and an allocator could change it.
        forecast = (made := self._forecaster.at(row)) and replace(made, values=made.values.copy())
        if forecast is None or config.select is None:
            sides = pd.Series(1.0, index=experiment.market.symbols[experiment.eligible(row)])
        else:
            sides = config.select.sides(forecast)
        # The allocator thinks in its own weights, which leverage and the hedge come on top of.
        own = held / config.strategy.leverage
        if config.strategy.hedge:
            own[experiment.market.benchmark] = 0
        return Selection(sides, forecast, experiment.market.by_symbol(own))

    def _allocate(self, row: int, selection: Selection) -> Floats:
        experiment, allocator = self.experiment, self.experiment.config.allocator
        symbols = experiment.market.symbols
        if selection.sides.empty:
            return np.zeros(len(symbols))
        stocks = symbols.get_indexer(selection.sides.index)
        if allocator.may_keep_holdings:
            held = symbols.get_indexer(selection.held.index)
            stocks = np.union1d(stocks, np.intersect1d(held, experiment.eligible(row)))
        history = experiment.history(row, stocks, allocator.lookback)
        return experiment.market.by_column(allocator.weights(history, selection))
