"""Prints results."""

import io
import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import typer

from plugfolio.errors import InputError
from plugfolio.output.csv_files import write_csv
from plugfolio.output.folders import replacing_file


def print_table(frame: pd.DataFrame, numbers_from: int | None = None) -> None:
    """Print the columns; those from position `numbers_from` on are aligned right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(frame.columns):
        right = numbers_from is not None and position >= numbers_from
        table.add_column(Text(str(name)), justify="right" if right else "left", overflow="fold")
    for line in frame.itertuples(index=False):
        table.add_row(*(Text(str(cell)) for cell in line))  # Text is not read as markup.
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def print_warnings(warnings: Iterable[str], err: bool = False) -> None:
    """Print each on a line of its own."""
    for warning in warnings:
        typer.echo(f"Warning: {warning}", err=err)


def emit_csv(frame: pd.DataFrame, out: Path | None) -> None:
    """Write to standard output, or to a file that is new or holds an earlier such table."""
    if out is None:
        buffer = io.BytesIO()
        write_csv(frame, buffer)
        typer.echo(buffer.getvalue(), nl=False)
        return
    if out.is_file():
        with out.open("rb") as file:
            first_line = file.readline(1000).strip()
        if out.stat().st_size and first_line != ",".join(frame.columns).encode():
            raise InputError(f"{out} holds something else, which would be lost. Name another file.")
    with replacing_file(out) as draft:
        write_csv(frame, draft)
