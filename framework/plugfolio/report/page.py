"""Writes sections as an HTML page."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import jinja2
import pandas as pd

from plugfolio.formatting import shown
from plugfolio.garbage import fewer_collections
from plugfolio.parallel import one_blas_thread
from plugfolio.report.blocks import Block, Chart, Grid, Section
from plugfolio.report.charts import chart_style, image_of


@contextmanager
def drawing() -> Iterator[None]:
    """The chart style, without the deprecation notices of pyfolio and its libraries."""
    with (
        warnings.catch_warnings(action="ignore"),
        fewer_collections(),
        chart_style(),
        one_blas_thread(),
    ):
        yield


def rendered(section: Section) -> dict[str, Any]:
    """The section with its charts drawn and its cells written out. Call it inside `drawing`."""
    return {"title": section.title, "blocks": [_rendered(block) for block in section.blocks]}


def page(
    title: str,
    subtitle: str,
    lead: str,
    cautions: Sequence[str],
    sections: Sequence[dict[str, Any]],
) -> str:
    """The page around rendered sections. The cautions follow the first of them."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        lead=lead,
        cautions=cautions,
        sections=[section for section in sections if section["blocks"]],
        version=version("plugfolio"),
    )


def _rendered(block: Block) -> dict[str, Any]:
    if isinstance(block, Chart):
        return {"kind": "chart", "block": block, "image": image_of(block)}
    if isinstance(block, Grid):
        columns = [_cells(block, str(name), values) for name, values in block.frame.items()]
        heads = [(str(name), str(name) in block.styles) for name in block.frame.columns]
        return {
            "kind": "grid",
            "block": block,
            "heads": heads,
            "rows": list(zip(*columns, strict=True)),
        }
    return {"kind": "text", "block": block}


def _cells(grid: Grid, name: str, values: pd.Series) -> list[tuple[str, bool, str]]:
    """The text of each cell, whether it is a number, and its colour."""
    style = grid.styles.get(name, "text")
    if grid.shade is None or style != "percent":
        return [(shown(value, style), name in grid.styles, "") for value in values]
    return [
        ("", True, "") if pd.isna(value) else (f"{value:z.1%}", True, _colour(value / grid.shade))
        for value in values
    ]


def _colour(strength: float) -> str:
    hue = "46,139,110" if strength > 0 else "184,67,58"
    return f"rgba({hue},{0.55 * min(abs(strength), 1):.2f})"
