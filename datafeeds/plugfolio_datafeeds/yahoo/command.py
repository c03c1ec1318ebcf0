"""The `data fetch` command."""

from pathlib import Path
from typing import Annotated

import typer

from plugfolio import InputError, read_table
from plugfolio_datafeeds.yahoo import fetching
from plugfolio_datafeeds.yahoo.store import default_folder


def fetch(
    symbols: Annotated[list[str] | None, typer.Argument(metavar="[SYMBOL]...")] = None,
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also the symbols in this file.")
    ] = None,
    store: Annotated[
        Path | None,
        typer.Option("--store", "--out", metavar="DIR", help="By default, the yahoo source's."),
    ] = None,
    missing_only: Annotated[
        bool, typer.Option("--missing-only", help="Leave stored symbols as they are.")
    ] = False,
) -> None:
    """Download daily prices from Yahoo Finance, or bring them up to date."""
    wanted = [*(symbols or ()), *(read_table(table).symbols() if table else ())]
    if not wanted:
        raise InputError("Name the symbols to download, or give --table FILE.")
    stored = fetching.fetch(wanted, store, refresh=not missing_only, progress=True)
    typer.echo(stored[["first", "last", "days"]].reset_index().to_string(index=False))
    typer.echo(f"\nStored in {store or default_folder()}")
