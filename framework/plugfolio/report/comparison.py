"""The report of `compare`."""

import pandas as pd
from matplotlib.axes import Axes

from plugfolio.formatting import Style
from plugfolio.report.blocks import Chart, Grid, Section
from plugfolio.report.charts import as_percent
from plugfolio.report.page import drawing, page, rendered
from plugfolio.sweeping.comparison import Comparison


def comparison_page(comparison: Comparison) -> str:
    growth, summary = comparison.growth, comparison.summary()
    year_ends = growth.groupby(pd.DatetimeIndex(growth.index).year.rename(None)).last()
    years = year_ends / year_ends.shift(fill_value=1.0) - 1
    correlations = growth.pct_change().corr()

    def chart(title: str, curves: pd.DataFrame, percent: bool) -> Chart:
        def draw(axes: Axes) -> None:
            for name, curve in curves.items():
                axes.plot(curve, label=f" {str(name)[:18]}", linewidth=1.1)
            if percent:
                as_percent(axes)

        return Chart(title, draw)

    def grid(title: str, frame: pd.DataFrame, style: Style, wide: bool = False) -> Grid:
        return Grid(
            title, frame.reset_index(names=" "), dict.fromkeys(frame.columns, style), wide=wide
        )

    blocks: list[Chart | Grid] = [
        grid("Headline figures", summary, "text", wide=True),
        chart("Growth of 1", growth, percent=False),
        chart("Fall from the last peak", growth / growth.cummax().clip(lower=1) - 1, percent=True),
        grid("Return by year", years, "percent"),
        grid("Correlation of daily returns", correlations, "ratio"),
    ]
    with drawing():
        drawn = [rendered(Section("Side by side", blocks))]
    warned = {name: result.warnings for name, result in comparison.results.items()}
    cautions = dict.fromkeys(
        warning if all(warning in others for others in warned.values()) else f"{name}: {warning}"
        for name, warnings in warned.items()
        for warning in warnings
    )
    dates = f"{growth.index[0]:%Y-%m-%d} to {growth.index[-1]:%Y-%m-%d}"
    lead = "Each config runs on the shared dates. Alpha and beta are against its own benchmark."
    return page(", ".join(comparison.results), dates, lead, list(cautions), drawn)
