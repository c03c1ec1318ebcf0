"""The commands that run a config."""

from typing import Annotated

import typer

from plugfolio import api
from plugfolio.cli.options import (
    Assignments,
    ConfigArgument,
    Day,
    Jobs,
    NoCache,
    OutFile,
    OutFolder,
    overrides,
)
from plugfolio.cli.terminal import emit_csv, print_table, print_warnings
from plugfolio.output.folders import require_replaceable
from plugfolio.progress import progress_bar


def add_commands(app: typer.Typer) -> None:
    app.command()(run)
    app.command()(forecast)
    app.command()(audit)


def run(
    config: ConfigArgument,
    out: OutFolder = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Skip the tear sheet.")] = False,
    assignments: Assignments = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Backtest a config, and write a run folder with its tear sheet."""
    require_replaceable(out)
    result = api.run(
        config, set=overrides(assignments), jobs=jobs, cache=not no_cache, progress=True
    )
    with progress_bar("Writing", None, show=True):
        folder = result.save(out, report=not no_report)
    dates = result.equity.index
    typer.echo(f"{result.config.name}: {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}\n")
    print_table(result.summary().reset_index(names=""), numbers_from=1)
    typer.echo()
    print_warnings(result.warnings)
    typer.echo(f"\nRun folder: {folder}")
    if not no_report:
        typer.echo(f"Tear sheet: {folder / 'report.html'}")


def forecast(
    config: ConfigArgument,
    date: Day = None,
    out: OutFile = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Write one day's forecast as CSV."""
    values = api.forecast(
        config, date=date, set=overrides(assignments), jobs=jobs, cache=not no_cache
    )
    emit_csv(values.reset_index(), out)
    print_warnings(values.attrs["warnings"], err=True)
    day, horizon = values.attrs["date"], values.attrs["horizon"]
    typer.echo(f"Forecast at the close of {day:%Y-%m-%d}, {horizon} trading days ahead.", err=True)


def audit(
    config: ConfigArgument,
    assignments: Assignments = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Look for use of the future, and exit with status 1 if there is any. It uses no cache."""
    checks = api.audit(config, set=overrides(assignments), jobs=jobs, progress=True)
    for check, passed, step, date in checks.itertuples(index=False):
        typer.echo(
            f"{check}: " + ("the same" if passed else f"the {step} differs on {date:%Y-%m-%d}")
        )
    print_warnings(checks.attrs["warnings"])
    if checks["passed"].all():
        typer.echo("\nNo use of the future was found.")
        return
    first = checks[~checks["passed"]].sort_values("date", kind="stable").iloc[0]
    typer.echo(
        f"\nThe config uses the future, or is not repeatable: the {first['step']} differs first, "
        f"on {first['date']:%Y-%m-%d}."
    )
    raise typer.Exit(1)
