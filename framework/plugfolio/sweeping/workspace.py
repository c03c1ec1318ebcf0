"""Loads the data of many configs, each source and market once."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import replace

from plugfolio.config.model import Config, GivenPrices
from plugfolio.data.prices import Prices
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment, load_prices
from plugfolio.registry import Registry


def market_key(config: Config) -> tuple[str, str]:
    """Configs with one key have one market. The first part stands for the source alone."""
    source = (
        id(config.data.given) if isinstance(config.data, GivenPrices) else config.data.as_table()
    )
    return repr(source), repr((config.universe.as_table(), config.backtest.benchmark))


class Workspace:
    """Keeps the latest prices and market, so configs should come in order of `market_key`."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._key: tuple[str, str] | None = None
        self._prices: Prices | None = None
        self._request: object = None
        self._latest: Experiment | None = None

    def experiment(self, config: Config) -> Experiment:
        key = market_key(config)
        if self._latest is not None and key == self._key:
            return replace(self._latest, config=config).checked()
        # A source may load by name, so other names may give other prices.
        request = (key[0], {*config.universe.named_symbols(), config.backtest.benchmark})
        self._key, self._latest = None, None
        if request != self._request:
            self._prices, self._request = load_prices(config), request
        self._key = key
        self._latest = Experiment.load(config, self._registry, self._prices)
        return self._latest


def shared_span(spans: Sequence[tuple[dt.date, dt.date]]) -> dict[str, dt.date]:
    """The `start` and `end` that all the runs cover."""
    start, end = max(first for first, _ in spans), min(last for _, last in spans)
    if start > end:
        raise InputError(
            f"The runs share no day: one ends on {end}, and another starts on {start}."
        )
    return {"start": start, "end": end}


def span_of(experiment: Experiment) -> tuple[dt.date, dt.date]:
    return experiment.dates[0].date(), experiment.dates[-1].date()


def with_span(config: Config, span: dict[str, dt.date]) -> Config:
    return config.model_copy(update={"backtest": config.backtest.model_copy(update=span)})
