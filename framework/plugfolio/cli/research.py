"""The commands that ask whether an edge is real."""

from pathlib import Path
from typing import Annotated, Any

import typer

from plugfolio import research_api
from plugfolio.cli.options import Assignments, ConfigArgument, Jobs, NoCache, OutFolder, overrides
from plugfolio.cli.terminal import print_table, print_warnings
from plugfolio.config.loading import parse_value
from plugfolio.errors import InputError, counted
from plugfolio.formatting import shown
from plugfolio.output import trials as records
from plugfolio.output.folders import require_replaceable


def add_commands(app: typer.Typer) -> None:
    for command in (assess, compare, sweep, study, runs):
        app.command()(command)


def assess(
    config: ConfigArgument,
    trials: Annotated[
        int | None, typer.Option(help="By default, the variants under runs/.")
    ] = None,
    factors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Daily factor returns.")
    ] = None,
    out: OutFolder = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Say whether the edge is real."""
    require_replaceable(out)
    assessment = research_api.assess(
        config,
        trials=trials,
        factors=factors,
        set=overrides(assignments),
        jobs=jobs,
        cache=not no_cache,
        progress=True,
    )
    folder = assessment.save(out)
    typer.echo(f"Verdict: {assessment.verdict}\n{assessment.in_words()}\n")
    print_warnings(assessment.result.warnings)
    typer.echo(f"\nReport: {folder / 'report.html'}")


def compare(
    configs: Annotated[list[str], typer.Argument(metavar="CONFIG...")],
    out: OutFolder = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Backtest several configs on the same dates, in one report."""
    require_replaceable(out)
    comparison = research_api.compare(
        *configs, set=overrides(assignments), jobs=jobs, cache=not no_cache, progress=True
    )
    folder = comparison.save(out)
    print_table(comparison.summary().reset_index(names=" "), numbers_from=1)
    typer.echo(f"\nReport: {folder / 'report.html'}")


def sweep(
    config: ConfigArgument,
    vary: Annotated[list[str], typer.Option(metavar="KEY=A,B", help="A key's values. Repeatable.")],
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler.")
    ] = None,
    out: OutFolder = None,
    assignments: Assignments = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Backtest a grid of variants. Running it again resumes."""
    require_replaceable(out)
    grid: dict[str, list[Any]] = {}
    for key, values in map(_key_and_values, vary):
        grid.setdefault(key, []).extend(values)
    swept = research_api.sweep(
        config,
        vary=grid,
        scheduler=scheduler,
        set=overrides(assignments),
        jobs=jobs,
        cache=not no_cache,
        progress=True,
    )
    folder = swept.save(out)
    best = swept.table.dropna(subset="sharpe_ratio").nlargest(10, "sharpe_ratio")
    figures = {
        "total return": [shown(v, "percent") for v in best["total_return"]],
        "Sharpe": [shown(v, "ratio") for v in best["sharpe_ratio"]],
    }
    print_table(best[swept.keys].assign(**figures), numbers_from=0)
    typer.echo(f"\n{counted(len(swept.points), 'variant')}, of which {len(swept.errors):,} failed.")
    typer.echo(f"Probability of overfitting: {shown(swept.overfitting_probability, 'percent')}")
    typer.echo(f"Table: {folder / 'sweep.csv'}\nReport: {folder / 'report.html'}")


def study(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Such as gedmd or mid-lstm.")],
    data: Annotated[Path, typer.Option(metavar="DIR", help="The folder with the paper's data.")],
    tables_only: Annotated[
        bool, typer.Option("--tables-only", help="Only the CSV tables of the paper's experiment.")
    ] = False,
    stocks: Annotated[
        int | None, typer.Option(metavar="N", help="A quick run on a seeded subset.")
    ] = None,
    out: OutFolder = None,
    jobs: Jobs = None,
    no_cache: NoCache = False,
) -> None:
    """Rebuild a paper's tables and figures. Running it again resumes."""
    require_replaceable(out)
    made = research_api.study(
        name,
        data=data,
        tables_only=tables_only,
        stocks=stocks,
        jobs=jobs,
        cache=not no_cache,
        progress=True,
    )
    folder = made.save(out)
    typer.echo(f"{made.title}\n\n{made.lead}\n")
    print_warnings(made.warnings)
    typer.echo(f"\nTables: {folder}")
    if made.sections:
        typer.echo(f"Report: {folder / 'report.html'}")


def runs() -> None:
    """List the runs, sweeps, comparisons and assessments under runs/."""
    table = records.runs()
    table["best_total_return"] = [shown(value, "percent") for value in table["best_total_return"]]
    print_table(table.rename(columns=lambda name: name.replace("_", " ")), numbers_from=4)


def _key_and_values(text: str) -> tuple[str, list[Any]]:
    key, _, values = text.partition("=")
    if not key.strip() or not values.strip():
        raise InputError(f"--vary takes KEY=A,B, as in select.top=5,10, not '{text}'.")
    whole = parse_value(f"[{values}]")
    return key.strip(), whole if isinstance(whole, list) else [
        parse_value(v) for v in values.split(",")
    ]
