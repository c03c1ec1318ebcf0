"""Minimum variance and mean-variance portfolios, after Markowitz (1952)."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, model_validator

from plugfolio import Floats, Forecast, History, InputError, Mask, Selection, record_fallback
from plugfolio_plugins.allocators import estimates
from plugfolio_plugins.allocators.constraints import Constrained
from plugfolio_plugins.allocators.program import Limits, Program

# With predicted paths, the past serves only to find stale prices.
_DAYS_TO_FIND_STALE_PRICES = 20


@dataclass(frozen=True, eq=False)
class Problem:
    """One day's inputs, for the stocks of the history that are `usable`."""

    usable: Mask
    covariance: Floats
    limits: Limits


class VarianceAllocator(Constrained):
    """What the two share: the covariance, and holding cash when there is nothing to solve."""

    covariance: Literal["ledoit-wolf", "sample", "forecast"] = "ledoit-wolf"
    """How it is estimated. `forecast` uses the daily log returns of the predicted paths."""
    days: Annotated[int, Field(ge=3)] = 252
    """The number of daily returns."""

    @property
    def lookback(self) -> int:
        from_paths = self.covariance == "forecast"
        return (min(self.days, _DAYS_TO_FIND_STALE_PRICES) if from_paths else self.days) + 1

    def check(self, forecast: Forecast | None) -> None:
        if self.covariance == "forecast" and (
            forecast is None or forecast.path is None or len(forecast.path) < 4
        ):
            raise InputError(
                '[allocator] covariance = "forecast" needs a signal that predicts price paths of '
                "four days or more."
            )

    def allocate(self, history: History, selection: Selection) -> "pd.Series[float]":
        weights = np.zeros(len(history.symbols))
        if problem := self.problem(history, selection):
            solved = self.solve(problem, history, selection)
            if solved is None:
                record_fallback("no portfolio met the limits, so it held cash")
            else:
                weights[problem.usable] = solved
        return pd.Series(weights, history.symbols, copy=False)

    @abstractmethod
    def solve(self, problem: Problem, history: History, selection: Selection) -> Floats | None:
        """The weights of the usable stocks, or None if the limits cannot be met."""

    def problem(self, history: History, selection: Selection) -> Problem | None:
        """None if no selected stock can be used."""
        usable = estimates.moving(history)
        if self.covariance == "forecast":
            assert selection.forecast is not None and selection.forecast.path is not None
            path = selection.forecast.path.reindex(columns=history.symbols).to_numpy()
            returns = np.diff(np.log(np.where(path > 0, path, np.nan)), axis=0)
            if (flat := usable & ~(returns.std(axis=0) > 1e-12)).any():
                record_fallback("stocks whose predicted paths are flat or reach zero were left out")
                usable &= ~flat
        else:
            returns = estimates.daily_returns(history.array())
        if not usable.any():
            return None
        limits = self.limits(history, selection, usable)
        if not (limits.highest - limits.lowest).any() or limits.gross[1] == 0:
            return None
        returns = returns if usable.all() else returns[:, usable]
        shrink = self.covariance == "ledoit-wolf"
        if not shrink and returns.shape[1] >= len(returns):
            record_fallback("there were more stocks than days, so the covariance was shrunk")
            shrink = True
        covariance = (estimates.ledoit_wolf if shrink else estimates.sample_covariance)(returns)
        covariance *= history.days_per_year
        return Problem(usable, covariance, limits)


class MinVariance(VarianceAllocator):
    """The portfolio of least variance."""

    name = "min-variance"

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.long_short and (net := self._net_range) and net[0] <= 0 <= net[1]:
            raise ValueError("with a net of 0, the portfolio of least variance holds nothing.")
        return self

    def solve(self, problem: Problem, history: History, selection: Selection) -> Floats | None:
        return Program(problem.limits).least_variance(problem.covariance)


class MeanVariance(VarianceAllocator):
    """The portfolio with the highest Sharpe ratio, or the best for a given risk aversion."""

    name = "mean-variance"
    risk_free_rate: Annotated[float, Field(gt=-1, lt=1)] = 0.015
    """The yearly return of cash."""
    risk_aversion: PositiveFloat | None = None
    """Maximise the expected return less this times the variance, and not the Sharpe ratio."""
    fallback: Literal["cash", "min-variance", "equal-weight"] = "cash"
    """What to hold when nothing is expected to beat the risk-free rate."""

    @model_validator(mode="after")
    def _sharpe_has_a_scale(self) -> Self:
        net = self._net_range
        if self.long_short and self.risk_aversion is None and net and not net[0] == net[1] != 0:
            raise ValueError(
                "the Sharpe ratio does not fix a portfolio's size when net is 0 or a range. "
                "Give a risk_aversion."
            )
        return self

    def check(self, forecast: Forecast | None) -> None:
        super().check(forecast)
        if forecast is not None and forecast.ranks_only:
            raise InputError(
                "mean-variance needs expected returns, and the signal gives a score that only "
                "ranks. Use equal-weight or min-variance."
            )

    def solve(self, problem: Problem, history: History, selection: Selection) -> Floats | None:
        expected = estimates.expected_returns(history, selection.forecast)[problem.usable]
        excess, limits = expected - self.risk_free_rate, problem.limits
        program = Program(limits)
        if np.maximum(excess * limits.highest, excess * limits.lowest).max() > 0:
            if self.risk_aversion is not None:
                return program.least_variance(self.risk_aversion * problem.covariance, excess)
            weights = program.highest_sharpe(problem.covariance, excess)
            if weights is not None or (highest := program.most(excess)) is None:
                return weights
            free = Program(limits.without_turnover())
            if (
                limits.held is not None
                and free.highest_sharpe(problem.covariance, excess) is not None
            ):
                record_fallback(
                    "no portfolio within the turnover beat the risk-free rate, so it took the best"
                )
                return highest
        record_fallback(
            f"nothing was expected to beat the risk-free rate, so it held {self.fallback}"
        )
        if self.fallback == "cash":
            return np.zeros(len(excess))
        # The least sum of squares is the nearest to equal weights that the limits allow.
        equal = self.fallback == "equal-weight"
        return program.least_variance(np.eye(len(excess)) if equal else problem.covariance)
