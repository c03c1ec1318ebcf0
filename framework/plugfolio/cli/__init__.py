"""The command line. Each command is a thin layer over its Python twin."""

import atexit
import gc
import os
import sys
import traceback

import typer

from plugfolio.cli import backtests, data, housekeeping, orders, research
from plugfolio.errors import PlugfolioError
from plugfolio.garbage import fewer_collections
from plugfolio.registry import Registry


def build_app() -> typer.Typer:
    """The built-in commands and those that plugins add."""
    app = typer.Typer(
        help="From a short config to a realistic backtest and a tear sheet.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    backtests.add_commands(app)
    orders.add_commands(app)
    research.add_commands(app)
    data.add_commands(app)
    housekeeping.add_commands(app)
    _, errors = Registry().call("plugfolio_commands", app=app)
    for error in errors:
        typer.echo(f"Warning: {error}", err=True)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A failure is one message, and a traceback only with PLUGFOLIO_DEBUG=1."""
    atexit.register(gc.freeze)  # Or Python would search every library for garbage as it ends.
    try:
        with fewer_collections():
            build_app()(arguments, prog_name="plugfolio")
    except (PlugfolioError, OSError, MemoryError) as error:
        if os.environ.get("PLUGFOLIO_DEBUG"):
            traceback.print_exc()
        typer.echo(f"Error: {str(error) or type(error).__name__}", err=True)
        sys.exit(error.exit_status if isinstance(error, PlugfolioError) else 1)
