"""Registers this package's data sources, as any plugin package does."""

from plugfolio import DataSource, hookimpl
from plugfolio_datafeeds.files import Files
from plugfolio_datafeeds.sample import Sample
from plugfolio_datafeeds.synthetic import Synthetic


@hookimpl
def plugfolio_data_sources() -> list[type[DataSource]]:
    return [Files, Sample, Synthetic]
