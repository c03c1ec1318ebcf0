"""The commands about price files."""

from pathlib import Path
from typing import Annotated

import typer

from plugfolio.cli.options import Decimal, Order
from plugfolio.cli.terminal import emit_csv, print_table, print_warnings
from plugfolio.data.prices import BAR_COLUMNS
from plugfolio.data_api import data_check, data_convert
from plugfolio.errors import InputError, counted, suggestion
from plugfolio.formatting import shown
from plugfolio.tables.table import TableOptions

_FINDINGS_A_SYMBOL = 4

Paths = Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders or globs.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=HEADING", help="Such as close=Settle. Repeatable."),
]
LotSize = Annotated[float | None, typer.Option(min=1e-9, help="Shares in one unit of volume.")]


def add_commands(app: typer.Typer) -> None:
    data = typer.Typer(help="Check, convert and download prices.", no_args_is_help=True)
    data.command()(check)
    data.command()(convert)
    app.add_typer(data, name="data")


def check(
    paths: Paths,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every finding as CSV.")
    ] = None,
    columns: Columns = None,
    date_order: Order = None,
    decimal: Decimal = None,
    lot_size: LotSize = None,
) -> None:
    """Show each symbol's span, gaps, stale runs, suspect jumps and dividends."""
    report = data_check(paths, TableOptions(_headings(columns), date_order, decimal), lot_size)
    symbols, findings = report.symbols.reset_index(), report.findings
    if out is not None:
        emit_csv(findings, out)
    for column in ("first", "last"):
        symbols[column] = [shown(date, "date") for date in symbols[column]]
    print_table(symbols.rename(columns=lambda name: name.replace("_", " ")), numbers_from=3)
    typer.echo(f"\n{counted(len(symbols), 'symbol')}, {counted(len(findings), 'finding')}.")
    print_warnings(report.notes)
    latest = findings.groupby(["symbol", "kind"]).tail(_FINDINGS_A_SYMBOL)
    for symbol, kind, first, last, detail in latest.itertuples(index=False):
        until = "" if first == last else f" to {last:%Y-%m-%d}"
        typer.echo(f"{symbol} {first:%Y-%m-%d}{until}, {kind}: {detail}")
    if len(latest) < len(findings):
        typer.echo(f"{len(findings) - len(latest):,} earlier ones are not shown. --out has all.")


def convert(
    paths: Paths,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or .parquet file.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")] = False,
    extra_columns: Annotated[
        bool, typer.Option("--extra-columns", help="Keep other numeric columns too.")
    ] = False,
    columns: Columns = None,
    date_order: Order = None,
    decimal: Decimal = None,
    lot_size: LotSize = None,
) -> None:
    """Write prices as one long table: date,symbol,open,high,low,close,adj_close,volume."""
    options = TableOptions(_headings(columns), date_order, decimal)
    frame = data_convert(paths, out, options, lot_size, overwrite, extra_columns)
    print_warnings(frame.attrs["warnings"], err=True)
    symbols = counted(frame["symbol"].nunique(), "symbol")
    typer.echo(f"Wrote {counted(len(frame), 'row')} of {symbols} to {out}.")


def _headings(columns: list[str] | None) -> dict[str, str]:
    roles = ("date", "symbol", *BAR_COLUMNS)
    headings = {role: name for role, _, name in (text.partition("=") for text in columns or ())}
    for role, name in headings.items():
        if role not in roles or not name:
            raise InputError(
                f"--column takes ROLE=HEADING, not '{role}'. {suggestion(role, roles)}"
            )
    return headings
