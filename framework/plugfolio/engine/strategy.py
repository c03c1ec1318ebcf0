"""The base of every Backtrader strategy that plugfolio runs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import backtrader as bt
import numpy as np
import pandas as pd

from plugfolio.components.checks import checked_values
from plugfolio.decision import Decision

if TYPE_CHECKING:
    from plugfolio.engine.simulation import Simulation


class PortfolioStrategy(bt.Strategy):  # type: ignore[misc]
    """A Backtrader strategy with access to the config's schedule and components."""

    params = (("simulation", None),)

    @property
    def _simulation(self) -> "Simulation":
        simulation: Simulation = self.p.simulation
        return simulation

    @property
    def is_decision_day(self) -> bool:
        """Whether the schedule decides at this close."""
        return self._simulation.is_decision_day

    def decide(self) -> Decision:
        """Today's forecast and target weights, from the config's components."""
        return self._simulation.decide()

    def rebalance(self, weights: "pd.Series[float] | Mapping[str, float]") -> None:
        """Trade to these fractions of equity by symbol, and close every other holding."""
        symbols = self._simulation.experiment.market.symbols
        given = pd.Series(weights, dtype=float) if isinstance(weights, Mapping) else weights
        checked = checked_values(given, symbols, "target weight")
        targets = np.zeros(len(symbols))
        targets[symbols.get_indexer(checked.index)] = checked.to_numpy()
        self._simulation.retarget(self, targets)
