"""Predicted price paths beside the real ones."""

import pandas as pd
from matplotlib.axes import Axes

from plugfolio.report.blocks import PALETTE, Block, Chart, Grid, Section
from plugfolio.report.charts import as_percent
from plugfolio.result import Result

_EXAMPLES, _PATHS_SHOWN = 2, 12


def paths(result: Result) -> Section:
    accuracy = result.path_accuracy
    if accuracy is None:
        return Section("Price paths", [])
    names = {"model": "Model", "no_change": "No change"}

    def draw(axes: Axes) -> None:
        for (key, name), colour in zip(names.items(), (PALETTE[0], PALETTE[2]), strict=True):
            axes.plot(accuracy.by_day[key], color=colour, label=name)
        axes.set_xlabel("Trading days ahead")
        as_percent(axes)

    days = len(accuracy.by_day)
    scores = {
        f"MPA, days {days // 2 + 1} to {days}": accuracy.second_half,
        "Trend accuracy": accuracy.trend,
    }
    table = pd.DataFrame(scores).T.rename(columns=names).reset_index(names="")
    blocks: list[Block] = [
        Chart(
            "Mean prediction accuracy (MPA) by day ahead",
            draw,
            "1 less the error as a share of the price.",
        ),
        Grid(
            f"Over {accuracy.paths:,} paths",
            table,
            dict.fromkeys(names.values(), "percent"),
            "A model that does not beat no change has no skill. For the trend, no change says up.",
        ),
    ]
    made = {row: f.path for row, f in result.books.forecasts_by_row().items() if f.path is not None}
    symbols = next(reversed(made.values())).columns
    return Section("Price paths", blocks + [_example(result, made, s) for s in symbols[:_EXAMPLES]])


def _example(result: Result, made: dict[int, pd.DataFrame], symbol: str) -> Chart:
    market = result.experiment.market
    close = pd.Series(market.close[:, list(market.symbols).index(symbol)], market.calendar)
    own = [(row, path[symbol]) for row, path in made.items() if symbol in path][-_PATHS_SHOWN:]

    def draw(axes: Axes) -> None:
        axes.plot(
            close.iloc[own[0][0] : own[-1][0] + len(own[-1][1]) + 1], color=PALETTE[2], label="Real"
        )
        for place, (row, path) in enumerate(own):
            dates = market.calendar[row : row + len(path) + 1]
            prices = [close.iloc[row], *path][: len(dates)]
            axes.plot(dates, prices, color=PALETTE[0], label="_" if place else "Predicted")

    return Chart(f"{symbol}: the last predicted paths", draw)
