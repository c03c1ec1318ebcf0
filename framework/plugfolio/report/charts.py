"""Draws a chart as an SVG image in the page's style."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogFormatter, NullFormatter

from plugfolio.report.blocks import PALETTE, Chart

_INK = "#4a5360"
_LEGEND_COLUMNS = 4
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.edgecolor": "#c5cbd3",
    "axes.grid": True,
    "axes.labelcolor": _INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 9.5,
    "grid.color": "#e9ecf0",
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "plugfolio",
    "text.parse_math": False,  # A symbol may hold dollar signs.
    "xtick.color": _INK,
    "ytick.color": _INK,
}


@contextmanager
def chart_style() -> Iterator[None]:
    """The page's style, whatever the user's own matplotlib settings are."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_STYLE)
        yield


def image_of(chart: Chart) -> str:
    """The chart as a data URI."""
    figure = Figure(figsize=(5.6, 3.3))
    axes = figure.add_axes((0.125, 0.14, 0.85, 0.76))
    chart.draw(axes)
    _tidy(axes)
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def as_percent(axes: Axes) -> None:
    """Label the vertical axis in percent."""
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(value * 100, 6):zg}%"))


def _tidy(axes: Axes) -> None:
    """The title is the page's job, dates are brief, and the legend stands above the plot."""
    axes.set_title("")
    if "Date" in type(axes.xaxis.get_converter()).__name__:
        locator = AutoDateLocator(minticks=3, maxticks=8)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        axes.set_xlabel("")
        axes.margins(x=0.01)
        for label in axes.get_xticklabels():
            label.set(rotation=0, horizontalalignment="center")
    if axes.get_yscale() == "log" and isinstance(axes.yaxis.get_major_formatter(), LogFormatter):
        # Its own labels are written as mathematics, which the style turns off.
        low, high = np.log10(axes.get_ylim())
        axes.set_ylim(10 ** np.floor(low), 10 ** np.ceil(high))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    if legend := axes.get_legend():
        legend.remove()
    if entries := len(axes.get_legend_handles_labels()[0]):
        left, bottom, width, height = axes.get_position().bounds
        further_rows = min((entries - 1) // _LEGEND_COLUMNS, 6)
        axes.set_position((left, bottom, width, height - 0.06 * further_rows))
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=_LEGEND_COLUMNS,
            frameon=False,
            borderaxespad=0.1,
            handlelength=1.2,
            columnspacing=1.2,
        )
