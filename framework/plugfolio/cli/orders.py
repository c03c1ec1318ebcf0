"""The `orders` command."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from plugfolio import api
from plugfolio.cli.options import (
    Assignments,
    ConfigArgument,
    Day,
    Decimal,
    Jobs,
    NoCache,
    Order,
    OutFile,
    overrides,
)
from plugfolio.cli.terminal import emit_csv, print_warnings
from plugfolio.errors import counted
from plugfolio.tables.table import TableOptions


def add_commands(app: typer.Typer) -> None:
    app.command()(orders)


def orders(
    config: ConfigArgument,
    cash: Annotated[float, typer.Option(help="The account's cash; negative if borrowed.")],
    holdings: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="symbol,shares and optionally entry_date,entry_price."),
    ] = None,
    quotes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="symbol,price: today's, not yet final.")
    ] = None,
    date: Day = None,
    out: OutFile = None,
    date_order: Order = None,
    decimal: Decimal = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Write the whole-share orders that take your holdings to today's targets, as CSV."""
    table = api.orders(
        config,
        cash=cash,
        holdings=holdings,
        quotes=quotes,
        date=date,
        options=TableOptions({}, date_order, decimal),
        set=overrides(assignments),
        jobs=jobs,
        cache=not no_cache,
    )
    emit_csv(table, out)
    facts = table.attrs
    age = "today" if facts["days_old"] <= 0 else f"{counted(facts['days_old'], 'day')} old"
    schedule = (
        "a decision day"
        if facts["is_decision_day"]
        else "not a decision day, on which the backtest would not trade"
    )
    source = "The data is" if quotes is None else "The quotes count as the closes"
    typer.echo(f"{source} of {facts['date']:%Y-%m-%d} ({age}). That is {schedule}.", err=True)
    typer.echo(f"Capital: {facts['equity']:,.2f}", err=True)
    print_warnings(facts["warnings"], err=True)
    limits = {symbol: {"limit": price} for symbol, price in facts["limits"].items()}
    for title, by_symbol in (
        ("Exit levels of the holdings", facts["levels"]),
        ("Entry limits", limits),
    ):
        if by_symbol:
            lines = pd.DataFrame.from_dict(by_symbol, orient="index")
            typer.echo(f"\n{title}:\n{lines.to_string(float_format='{:.4f}'.format)}", err=True)
