"""The base of Backtrader strategies that use the config's components."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import backtrader as bt
import pandas as pd

from plugfolio.decision import Decision

if TYPE_CHECKING:
    from plugfolio.engine.simulation import Simulation


class PortfolioStrategy(bt.Strategy):  # type: ignore[misc]
    """A Backtrader strategy with access to the config's schedule and components."""

    @property
    def _simulation(self) -> "Simulation":
        simulation: Simulation = self.cerebro.simulation
        return simulation

    @property
    def is_decision_day(self) -> bool:
        """Whether the schedule decides at this close."""
        return self._simulation.is_decision_day

    @property
    def eligible(self) -> list[Any]:
        """The feeds of the stocks that may be selected today."""
        return self._simulation.eligible_feeds()

    def decide(self) -> Decision:
        """Today's forecast and target weights, from the config's components."""
        return self._simulation.decide()

    def rebalance(self, weights: "pd.Series[float] | Mapping[str, float]") -> None:
        """Trade to these fractions of equity by symbol, and close every other holding."""
        given = pd.Series(weights, dtype=float) if isinstance(weights, Mapping) else weights
        self._simulation.retarget(given)
