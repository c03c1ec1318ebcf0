"""Any of skfolio's optimisers as an allocator."""

from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, model_validator

from plugfolio import Allocator, Forecast, History, InputError, Selection, record_fallback
from plugfolio_plugins.allocators import estimates


class Skfolio(Allocator):
    """Weigh with one of skfolio's optimisers, such as hierarchical risk parity or least CVaR."""

    name = "skfolio"
    optimiser: str = "HierarchicalRiskParity"
    """A class of `skfolio.optimization`, in any letter case, with or without hyphens."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Its arguments. Give an enum by name, and an estimator as a table with its class's `name`."""
    days: Annotated[int, Field(ge=3)] = 252
    """The number of daily returns."""
    gross: PositiveFloat = 1.0
    """The most that the absolute weights may add up to. Raise it to let the optimiser short."""
    fallback: Literal["cash", "equal-weight"] = "cash"
    """What to hold when the optimiser finds no solution."""

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        from plugfolio_plugins.allocators.skfolio_models import optimiser_from

        optimiser_from(self.optimiser, self.parameters)
        lowest = self.parameters.get("min_weights")
        if self._budget > self.gross or (
            isinstance(lowest, int | float) and lowest < 0 and self._budget == self.gross
        ):
            raise ValueError(
                "raise gross, which leaves no room for that budget or for short sales."
            )
        return self

    @property
    def _budget(self) -> float:
        return float(self.parameters.get("budget", 1.0))

    @property
    def lookback(self) -> int:
        return self.days + 1

    @property
    def gross_limit(self) -> float:
        return self.gross

    @property
    def chooses_sides(self) -> bool:
        return "min_weights" in self.parameters

    def check(self, forecast: Forecast | None) -> None:
        objective = str(self.parameters.get("objective_function", "")).lower()
        if forecast is not None and forecast.ranks_only and objective.startswith("max"):
            raise InputError(
                f"The objective {objective} needs expected returns, and the signal gives a score "
                "that only ranks."
            )

    def allocate(self, history: History, selection: Selection) -> "pd.Series[float]":
        from plugfolio_plugins.allocators.skfolio_models import fitted_weights, optimiser_from

        usable = estimates.moving(history)
        sides = selection.sides.iloc[np.flatnonzero(usable)]
        cap, budget = self.parameters.get("max_weights", np.inf), self._budget
        caps = np.array([cap.get(s, np.inf) if isinstance(cap, dict) else cap for s in sides.index])
        if caps.sum() <= budget:
            if len(sides) and caps.sum() < budget:
                record_fallback("the caps left no room for all the capital, so the rest is cash")
            return sides.mul(pd.Series(caps, sides.index))
        if len(sides) < 2:
            return sides * budget
        # A short position in a stock is a long one in its negative.
        returns = history.returns.loc[:, usable] * sides
        expected = None
        if selection.forecast is not None and not selection.forecast.ranks_only:
            yearly = estimates.expected_returns(history, selection.forecast)[usable]
            expected = yearly / history.days_per_year * sides.to_numpy()
        benchmark = None if history.benchmark is None else history.benchmark.pct_change().iloc[1:]
        model = optimiser_from(self.optimiser, self.parameters)
        settings = model.get_params(deep=False)
        if "previous_weights" in settings:
            held = selection.held.reindex(sides.index, fill_value=0.0) * sides
            model.set_params(previous_weights=held.to_numpy())
            if "max_turnover" in settings and selection.held.empty:
                model.set_params(max_turnover=None)
        if self.chooses_sides and settings.get("max_short", "absent") is None:
            model.set_params(max_short=(self.gross - budget) / 2)
        weights = fitted_weights(model, returns, expected, benchmark, history.rng())
        if weights is None:
            record_fallback(f"{self.optimiser} found no solution, so it held {self.fallback}")
            return sides * (budget / len(sides) if self.fallback == "equal-weight" else 0.0)
        weights[np.abs(weights) < 1e-6] = 0
        gross = np.abs(weights).sum()
        # Its solvers meet a limit only to their own tolerance.
        return sides * weights * (self.gross / gross if 0 < gross - self.gross < 1e-4 else 1.0)
