"""The hooks that a plugin may implement. Each registers named things and does no work."""

from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from typer import Typer

    from plugfolio.components.allocator import Allocator
    from plugfolio.components.graph import GraphBuilder
    from plugfolio.components.regulariser import Regulariser
    from plugfolio.components.signal import SignalModel
    from plugfolio.components.source import DataSource
    from plugfolio.report.blocks import Section
    from plugfolio.result import Result
    from plugfolio.studies import StudyFunction

PROJECT = "plugfolio"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def plugfolio_signal_models() -> "list[type[SignalModel]]":
    """Return the classes that `[signal]` can name."""


@hookspec
def plugfolio_graph_builders() -> "list[type[GraphBuilder]]":
    """Return the classes that a signal model's `graph` can name."""


@hookspec
def plugfolio_regularisers() -> "list[type[Regulariser]]":
    """Return the classes that a signal model's `regulariser` can name."""


@hookspec
def plugfolio_allocators() -> "list[type[Allocator]]":
    """Return the classes that `[allocator]` can name."""


@hookspec
def plugfolio_strategies() -> list[type]:
    """Return the classes that `[strategy]` can name: components, or `bt.Strategy` subclasses."""


@hookspec
def plugfolio_data_sources() -> "list[type[DataSource]]":
    """Return the classes that `[data]` can name."""


@hookspec
def plugfolio_configs() -> list[Path]:
    """Return TOML files that commands accept by their name, without the extension."""


@hookspec
def plugfolio_studies() -> "dict[str, StudyFunction]":
    """Return what `plugfolio study` can name: functions from `StudyOptions` to a `Study`."""


@hookspec
def plugfolio_commands(app: "Typer") -> None:
    """Add commands to the Typer application."""


@hookspec
def plugfolio_report_sections(result: "Result") -> "list[Section]":
    """Return sections for this run's tear sheet, or none if the run does not concern the plugin."""
