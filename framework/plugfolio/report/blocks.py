"""What a report is made of. All text in it is escaped when the page is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from plugfolio.formatting import Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PALETTE = ("#1f5fa8", "#d9822b", "#8a94a1", "#2e8b6e", "#b8433a", "#7b5ea7", "#a68a1f", "#3aa3b8")
"""The colours that charts cycle through."""


@dataclass(frozen=True)
class Text:
    """A paragraph across the page."""

    text: str


@dataclass(frozen=True)
class Chart:
    """A plot. `draw` gets matplotlib axes."""

    title: str
    draw: "Callable[[Axes], object]"
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Grid:
    """A table of the frame's columns; the index is not shown."""

    title: str
    frame: pd.DataFrame
    styles: Mapping[str, Style] = field(default_factory=dict)
    """By column: percent, ratio, money, count, price or date. Others are text, aligned left."""
    caption: str = ""
    wide: bool = False
    """Whether it needs the page's whole width."""
    folded: bool = False
    """Whether it stays closed until its title is clicked."""
    shade: float | None = None
    """Colour the percent cells by sign, at full strength from this size."""


Block = Text | Chart | Grid


@dataclass(frozen=True)
class Section:
    """A heading and what stands under it."""

    title: str
    blocks: Sequence[Block]
