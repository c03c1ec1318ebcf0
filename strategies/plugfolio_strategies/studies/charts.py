"""The one kind of chart that the studies draw."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from plugfolio import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def line_chart(
    title: str, lines: Mapping[str, "pd.Series[float]"], caption: str = "", **settings: Any
) -> Chart:
    """`settings` are those of matplotlib's axes, such as `yscale`."""

    def draw(axes: "Axes") -> None:
        for label, line in lines.items():
            axes.plot(line, label=label, linewidth=1.1)
        axes.set(**settings)

    return Chart(title, draw, caption)
