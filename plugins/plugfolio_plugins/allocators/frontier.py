"""The tear sheet's efficient frontier."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from plugfolio import PALETTE, Chart, Floats, Grid, History, Result, Section, Selection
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
    blocks = frontier(allocator, history, selection)
    return [Section("Efficient frontier", blocks)] if blocks else []


def frontier(
    allocator: VarianceAllocator, history: History, selection: Selection
) -> list[Chart | Grid]:
    """A chart and a table for the selected stocks; none if the limits leave no portfolio."""
    history = history.tail(allocator.lookback)
    if (problem := allocator.problem(history, selection)) is None:
        return []
    covariance, program = problem.covariance, Program(problem.limits.without_turnover())
    expected = estimates.expected_returns(history, selection.forecast)[problem.usable]
    rate = (allocator if isinstance(allocator, MeanVariance) else MeanVariance()).risk_free_rate
    safest, boldest = program.least_variance(covariance), program.most(expected)
    if safest is None or boldest is None:
        return []

    def point(weights: Floats) -> tuple[float, float]:
        return float(np.sqrt(np.abs(weights @ covariance @ weights))), float(weights @ expected)

    # Closer together near the least variance, where the curve bends most.
    steps = np.linspace(0, 1 - 1e-6, _POINTS) ** 2
    floors = safest @ expected + steps * ((boldest - safest) @ expected)
    along = (program.least_variance(covariance, floor=(expected, floor)) for floor in floors)
    curve = np.array([point(safest), *(point(one) for one in along if one is not None)])
    marked = {"Minimum variance": safest}
    if (expected != rate).any():
        sharpest = program.highest_sharpe(covariance, expected - rate)
        marked |= {} if sharpest is None else {"Maximum Sharpe": sharpest}

    def draw(axes: Axes) -> None:
        axes.scatter(np.sqrt(np.diag(covariance)), expected, s=10, color=PALETTE[2], label="Stocks")
        axes.plot(curve[:, 0], curve[:, 1], color=PALETTE[0])
        for (name, weights), colour in zip(marked.items(), (PALETTE[3], PALETTE[1]), strict=False):
            axes.scatter(*point(weights), s=45, color=colour, label=name, zorder=3)
        axes.set_xlabel("Volatility a year")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))

    table = pd.DataFrame(marked, history.symbols[problem.usable])
    table = table.loc[table.abs().max(axis=1).loc[lambda most: most > 0].nlargest(12).index]
    source = (
        "the past"
        if selection.forecast is None or selection.forecast.ranks_only
        else "the forecast"
    )
    caption = f"Expected return a year, from {source}; within the caps, whatever the turnover."
    weights = Grid(
        "Their largest weights", table.reset_index(names="Symbol"), dict.fromkeys(marked, "percent")
    )
    return [Chart(f"On {history.date:%Y-%m-%d}", draw, caption), weights]
