"""The report of `sweep`."""

from itertools import combinations, islice

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from plugfolio.analysis.metrics import METRICS
from plugfolio.errors import counted
from plugfolio.formatting import shown
from plugfolio.report.blocks import PALETTE, Block, Chart, Grid, Section
from plugfolio.report.page import drawing, page, rendered
from plugfolio.sweeping.sweep import Sweep

_SHOWN = ("total_return", "annual_return", "sharpe_ratio", "max_drawdown", "annual_turnover")
_MOST_ROWS, _MOST_PAIRS = 200, 3


def sweep_page(sweep: Sweep) -> str:
    table = sweep.table
    labels = {key: METRICS[key].label for key in _SHOWN}
    ranked = table.sort_values("sharpe_ratio", ascending=False, kind="stable").head(_MOST_ROWS)
    columns = [*sweep.keys, *_SHOWN, *(["error"] if sweep.errors else [])]
    variants = Grid(
        f"{len(ranked):,} of {counted(len(table), 'variant')}, by Sharpe ratio",
        ranked[columns].rename(columns=labels),
        {label: METRICS[key].style for key, label in labels.items()},
        wide=True,
    )
    pairs: list[tuple[str | None, str]] = list(islice(combinations(sweep.keys, 2), _MOST_PAIRS))
    maps = [
        _heat_map(table, *pair, metric)
        for pair in pairs or [(None, sweep.keys[0])]
        for metric in ("sharpe_ratio", "annual_return")
    ]
    sections = [
        Section("Picking the best", _picking(sweep)),
        Section("Heat maps", maps),
        Section("Variants", [variants]),
    ]
    with drawing():
        drawn = [rendered(section) for section in sections]
    lead = (
        f"The probability of backtest overfitting is "
        f"{shown(sweep.overfitting_probability, 'percent')}: "
        "that often, the best variant in half of the days is in the worse half in the other days. "
        "Picking by luck gives about 50%."
    )
    cautions = [
        "The best variant's figures are flattered by having been picked. Run `assess` on it."
    ]
    cautions += [f"{counted(len(sweep.errors), 'variant')} failed."] if sweep.errors else []
    return page(f"{sweep.config.name}: sweep", ", ".join(sweep.keys), lead, cautions, drawn)


def _picking(sweep: Sweep) -> list[Block]:
    held = sweep.walk_forward
    if held.empty:
        return []
    returns = sweep.returns.loc[held.index]
    best = sweep.table["sharpe_ratio"][returns.columns].fillna(0).idxmax()
    choices = {
        "Best so far": held,
        "Best in hindsight": returns[best],
        "Mean of all": returns.mean(axis=1),
    }
    growth = (1 + pd.DataFrame(choices)).cumprod()

    def draw(axes: Axes) -> None:
        for (name, curve), colour in zip(growth.items(), PALETTE, strict=False):
            axes.plot(curve, color=colour, label=name)

    caption = (
        "After 126 days, the best Sharpe ratio so far is picked every 21 days. Switching is free."
    )
    totals = (growth.iloc[-1] - 1).rename("Total return").rename_axis("Choice").reset_index()
    return [
        Chart("Growth of 1", draw, caption),
        Grid("Over those days", totals, {"Total return": "percent"}),
    ]


def _heat_map(table: pd.DataFrame, rows: str | None, columns: str, metric: str) -> Chart:
    keyed = table.assign(**{"": ""})
    grid = keyed.groupby([rows or "", columns], sort=False)[metric].mean().unstack(sort=False)

    def draw(axes: Axes) -> None:
        axes.imshow(np.ma.masked_invalid(grid.to_numpy(float)), "Blues", aspect="auto", alpha=0.7)
        axes.grid(False)
        for axis, labels in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
            step = len(labels) // 11 + 1
            axis.set_ticks(
                range(0, len(labels), step), [str(label)[:12] for label in labels[::step]]
            )
        axes.set(xlabel=columns, ylabel=rows or "")
        for (row, column), value in (
            np.ndenumerate(grid.to_numpy(float)) if max(grid.shape) <= 10 else ()
        ):
            axes.text(
                column, row, shown(value, METRICS[metric].style), ha="center", va="center", size=7.5
            )

    return Chart(METRICS[metric].label, draw, "Darker is higher; the mean over any other keys.")
