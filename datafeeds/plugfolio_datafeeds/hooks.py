"""Registers this package's data sources, as any plugin package does."""

from typing import TYPE_CHECKING

from plugfolio import DataSource, hookimpl
from plugfolio_datafeeds.files import Files
from plugfolio_datafeeds.sample import Sample
from plugfolio_datafeeds.synthetic import Synthetic
from plugfolio_datafeeds.yahoo.source import Yahoo

if TYPE_CHECKING:
    from typer import Typer


@hookimpl
def plugfolio_data_sources() -> list[type[DataSource]]:
    return [Files, Yahoo, Sample, Synthetic]


@hookimpl
def plugfolio_commands(app: "Typer") -> None:
    from plugfolio_datafeeds.yahoo.command import fetch

    for group in app.registered_groups:
        if group.name == "data" and group.typer_instance is not None:
            group.typer_instance.command()(fetch)
