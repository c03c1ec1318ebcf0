"""The tables of a config."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import (
    Field,
    InstanceOf,
    NonNegativeInt,
    PositiveFloat,
    model_validator,
)

from plugfolio.components.allocator import Allocator
from plugfolio.components.backtrader_class import component_of, is_backtrader_class
from plugfolio.components.base import Component
from plugfolio.components.signal import SignalModel
from plugfolio.components.source import DataSource
from plugfolio.components.strategy import Strategy
from plugfolio.config.requirements import Requirements
from plugfolio.data.prices import Prices
from plugfolio.data.reading import prices_from_frame
from plugfolio.data.universe import Universe
from plugfolio.selection import Select
from plugfolio.settings import Date, OneOrMany, Settings

Fill = Literal["next-open", "next-close", "same-close"]
BasisPoints = Annotated[float, Field(ge=0, le=1000)]
SAVED_PRICES = "prices.parquet"
_DEFAULT_COMPONENTS = {"data": "files", "allocator": "equal-weight", "strategy": "rebalance"}


class Backtest(Settings):
    """The dates, the account and the costs."""

    start: Date | None = None
    """The first day. By default, as soon as the components have their history."""
    end: Date | None = None
    """The last day. By default, the universe's last."""
    benchmark: str | None = None
    """A symbol in the data. By default, the universe, equally weighted."""
    cash: PositiveFloat = 1_000_000.0
    """The starting capital."""
    fill: Fill = "next-open"
    """The price at which a decision's orders fill."""
    commission_bps: BasisPoints = 1.0
    """The fee on each trade, in hundredths of a percent of its value."""
    slippage_bps: BasisPoints = 4.0
    """How much worse than the quoted price each trade fills, in hundredths of a percent."""
    delisting_haircut: Annotated[float, Field(ge=0, le=1)] = 0.0
    """The fraction of its last price that a long holding loses when its prices end."""
    real_moves: OneOrMany[str] = ()
    """Jumps in unadjusted closes that are no splits: "JCI 2007-07-02", a symbol, or "all"."""
    seed: NonNegativeInt = 0
    """The seed of every random choice."""

    @model_validator(mode="after")
    def _start_before_end(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError(f"start ({self.start}) is after end ({self.end}).")
        return self


class GivenPrices(DataSource):
    """Prices handed over in Python. A run folder keeps a copy, so that its config repeats it."""

    name = "dataframe"
    given: InstanceOf[Prices] = Field(repr=False)

    def load(self, symbols: Sequence[str], end: pd.Timestamp | None) -> Prices:
        return self.given.until(end)

    def as_table(self) -> dict[str, Any]:
        return {"name": _DEFAULT_COMPONENTS["data"], "path": SAVED_PRICES}


def _default(key: str) -> Any:
    return Field(default={"name": _DEFAULT_COMPONENTS[key]}, validate_default=True)


class Config(Requirements):
    """Everything that decides a run's result."""

    name: str = "backtest"
    """The title of the report. By default, the config file's name."""
    data: DataSource
    """A data source. Without a `name` it is `files`."""
    universe: Universe = Field(default_factory=Universe)
    """The stocks to choose from."""
    signal: SignalModel | None = None
    """A signal model. Without one, every eligible stock is selected."""
    select: Select | None = None
    """Which forecasts become positions. By default, `threshold = 0`."""
    allocator: Allocator = _default("allocator")
    """How the selected stocks are weighed."""
    strategy: Strategy = _default("strategy")
    """When to decide, and how to trade."""
    backtest: Backtest = Field(default_factory=Backtest)
    """The dates, the account and the costs."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_components(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        tables = dict(given)
        for key, name in _DEFAULT_COMPONENTS.items():
            if isinstance(table := tables.get(key), Mapping):
                tables[key] = {"name": name, **table}
        if is_backtrader_class(tables.get("strategy")):
            tables["strategy"] = component_of(tables["strategy"])()
        if isinstance(data := tables.get("data"), pd.DataFrame | Prices):
            prices = data if isinstance(data, Prices) else prices_from_frame(data)
            tables["data"] = GivenPrices(given=prices)
        if tables.get("signal") is not None and not tables.get("select"):
            tables["select"] = {"threshold": 0.0}
        return tables

    @model_validator(mode="after")
    def _tables_fit_together(self) -> Self:
        if self.select is not None and self.signal is None:
            raise ValueError("[select] needs a [signal] to select by.")
        if self.universe.most_correlated and not self.backtest.benchmark:
            raise ValueError("[universe] most_correlated needs a [backtest] benchmark.")
        if self.strategy.hedge and not self.backtest.benchmark:
            raise ValueError("[strategy] hedge needs a [backtest] benchmark to sell short.")
        return self

    def components(self) -> list[Component]:
        """Every component in the config, nested ones included."""
        return [value for value in self.nested_values() if isinstance(value, Component)]

    def fresh(self) -> Self:
        """A copy whose components remember nothing from an earlier run."""
        return self.model_copy(
            update={key: value.fresh() for key, value in self if isinstance(value, Component)}
        )
