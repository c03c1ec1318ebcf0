"""The headline figures, and returns by year and month."""

import calendar

import empyrical
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from pyfolio import plotting

from plugfolio.report.blocks import PALETTE, Chart, Grid, Section
from plugfolio.report.charts import as_percent
from plugfolio.report.sections.curves import colour_of, returns_of_curves
from plugfolio.result import Result


def overview(result: Result) -> Section:
    summary = result.summary()
    growth = result.curves / result.config.backtest.cash
    lowest, highest = growth.to_numpy().min(), growth.to_numpy().max()
    logarithmic = bool(lowest > 0 and highest > 8 * lowest)

    def draw(axes: Axes) -> None:
        for name, curve in growth.items():
            axes.plot(
                curve, color=colour_of(name), label=name, zorder=3 if name == "Strategy" else 2
            )
        if logarithmic:
            axes.set_yscale("log")
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))

    against = result.config.backtest.benchmark or "the equally weighted universe"
    figures = Grid(
        "Headline figures",
        summary.reset_index(names=""),
        dict.fromkeys(summary.columns, "text"),
        f"Ratios use daily returns and no risk-free rate. Alpha and beta are against {against}.",
    )
    caption = "Equal weight is every eligible stock, on the strategy's schedule and with its costs."
    title = f"Growth of 1{', logarithmic scale' if logarithmic else ''}"
    return Section("Overview", [figures, Chart(title, draw, caption)])


def returns(result: Result) -> Section:
    daily = returns_of_curves(result).iloc[1:]
    if daily.empty:
        return Section("Returns", [])
    strategy = daily["Strategy"]
    yearly = daily.apply(empyrical.aggregate_returns, args=("yearly",))
    monthly = (
        empyrical.aggregate_returns(strategy, "monthly").unstack().reindex(columns=range(1, 13))
    )
    monthly.columns = list(calendar.month_abbr)[1:]
    monthly["Whole year"] = yearly["Strategy"]

    def draw_years(axes: Axes) -> None:
        width = 0.8 / len(yearly.columns)
        for place, (name, values) in enumerate(yearly.items()):
            centres = np.asarray(yearly.index) - 0.4 + width * (place + 0.5)
            axes.bar(centres, values, width, color=colour_of(name), label=name)
        axes.xaxis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1))
        axes.ticklabel_format(axis="x", useOffset=False)
        as_percent(axes)

    def draw_distribution(axes: Axes) -> None:
        plotting.plot_monthly_returns_dist(strategy, ax=axes, facecolor=PALETTE[0], rwidth=0.92)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value, 6):zg}%"))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.lines[0].set(color=PALETTE[1], label="Mean")
        axes.set_xlabel("")

    table = pd.DataFrame(monthly).rename_axis("Year").reset_index()
    return Section(
        "Returns",
        [
            Chart("Return by year", draw_years, "The first and last years may be partial."),
            Chart("Distribution of monthly returns", draw_distribution),
            Grid(
                "Monthly returns", table, dict.fromkeys(monthly, "percent"), wide=True, shade=0.12
            ),
        ],
    )
