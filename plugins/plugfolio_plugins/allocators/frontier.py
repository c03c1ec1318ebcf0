"""The tear sheet's efficient frontier."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from plugfolio import PALETTE, Chart, Grid, History, Result, Section, Selection
from plugfolio_plugins.allocators import estimates
from plugfolio_plugins.allocators.program import Program
from plugfolio_plugins.allocators.variance import MeanVariance, VarianceAllocator

_POINTS = 25


def frontier_sections(result: Result) -> list[Section]:
    """The frontier of the last decision that selected several stocks, if there is one."""
    allocator = result.config.allocator
    decisions = [decision for decision in result.decisions if len(decision.selection.sides) > 1]
    if not isinstance(allocator, VarianceAllocator) or not decisions:
        return []
    date, selection = decisions[-1].date, decisions[-1].selection
    history = result.history(date).only(list(selection.sides.index))
    found = frontier(allocator, history, selection)
    return [Section("Efficient frontier", found.blocks())] if found else []


@dataclass(frozen=True, eq=False)
class Frontier:
    """Each table has a `volatility` and an `expected_return`, both yearly."""

    date: pd.Timestamp
    curve: pd.DataFrame
    stocks: pd.DataFrame
    marked: pd.DataFrame
    """The portfolios of least variance and of the highest Sharpe ratio."""
    weights: pd.DataFrame
    """Stocks x marked portfolios."""
    source: str
    """Where the expected returns come from."""

    def blocks(self) -> list[Chart | Grid]:
        """A chart, and a table of weights."""
        most = self.weights.abs().max(axis=1)
        largest = self.weights.loc[most[most > 0].nlargest(12).index].reset_index(names="Symbol")
        caption = (
            f"Expected return a year, from {self.source}; within the caps, whatever the turnover."
        )
        return [
            Chart(f"On {self.date:%Y-%m-%d}", self._draw, caption),
            Grid("Their largest weights", largest, dict.fromkeys(self.weights.columns, "percent")),
        ]

    def _draw(self, axes: Axes) -> None:
        volatility, expected = self.stocks.to_numpy().T
        axes.scatter(volatility, expected, s=10, color=PALETTE[2], label="Stocks")
        axes.plot(*self.curve.to_numpy().T, color=PALETTE[0])
        colours = PALETTE[3], PALETTE[1]
        for (name, point), colour in zip(self.marked.iterrows(), colours, strict=False):
            axes.scatter(point.iloc[0], point.iloc[1], s=45, color=colour, label=name, zorder=3)
        axes.set_xlabel("Volatility a year")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))


def frontier(
    allocator: VarianceAllocator, history: History, selection: Selection
) -> Frontier | None:
    """That of the selected stocks; None if the limits leave no portfolio."""
    history = history.tail(allocator.lookback)
    if (problem := allocator.problem(history, selection)) is None:
        return None
    covariance, program = problem.covariance, Program(problem.limits.without_turnover())
    expected = estimates.expected_returns(history, selection.forecast)[problem.usable]
    rate = (allocator if isinstance(allocator, MeanVariance) else MeanVariance()).risk_free_rate
    safest, boldest = program.least_variance(covariance), program.most(expected)
    if safest is None or boldest is None:
        return None

    def points(portfolios: pd.DataFrame) -> pd.DataFrame:
        variance = (portfolios * (covariance @ portfolios.to_numpy())).sum()
        returns = portfolios.T @ expected
        return pd.DataFrame({"volatility": variance.abs() ** 0.5, "expected_return": returns})

    # Closer together near the least variance, where the curve bends most.
    steps = np.linspace(0, 1 - 1e-6, _POINTS) ** 2
    floors = safest @ expected + steps * ((boldest - safest) @ expected)
    along = (program.least_variance(covariance, floor=(expected, floor)) for floor in floors)
    curve = points(pd.DataFrame([safest, *(one for one in along if one is not None)]).T)
    marked = {"Minimum variance": safest}
    if (expected != rate).any():
        sharpest = program.highest_sharpe(covariance, expected - rate)
        marked |= {} if sharpest is None else {"Maximum Sharpe": sharpest}
    weights = pd.DataFrame(marked, history.symbols[problem.usable])
    stocks = pd.DataFrame({"volatility": np.diag(covariance) ** 0.5, "expected_return": expected})
    ranks_only = selection.forecast is None or selection.forecast.ranks_only
    source = "the past" if ranks_only else "the forecast"
    return Frontier(history.date, curve, stocks, points(weights), weights, source)
