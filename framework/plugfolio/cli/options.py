"""The arguments that commands share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from plugfolio.config.loading import parse_assignment
from plugfolio.tables.dates import DateOrder

ConfigArgument = Annotated[
    str, typer.Argument(metavar="CONFIG", help="A TOML file, or the name of a bundled config.")
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a dotted config key. Repeatable."),
]
Jobs = Annotated[int | None, typer.Option(help="Workers. By default, every core where it helps.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor store forecasts.")]
Day = Annotated[str | None, typer.Option(help="Such as 2024-01-31. By default, the data's last.")]
OutFolder = Annotated[
    Path | None, typer.Option(metavar="DIR", help="By default, a new folder under runs/.")
]
OutFile = Annotated[Path | None, typer.Option(metavar="FILE", help="By default, standard output.")]
Order = Annotated[DateOrder | None, typer.Option(help="If the files leave it open.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="If the files leave it open.")]


def overrides(assignments: list[str] | None) -> dict[str, Any]:
    """The values of `--set` by key."""
    return dict(map(parse_assignment, assignments or ()))
