"""Calls a component of any kind as a run would, and gives what came out as numbers by label."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.components.allocator import Allocator, Selection
from plugfolio.components.base import Component
from plugfolio.components.graph import GraphBuilder
from plugfolio.components.signal import Forecast, SignalModel
from plugfolio.components.strategy import Strategy
from plugfolio.config.model import Config
from plugfolio.data.history import History
from plugfolio.data.prices import Prices
from plugfolio.decision import Decider
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution
from plugfolio.registry import Registry

SERIAL = Execution(jobs=1, cache=False)
_TABLE_OF_KIND = {SignalModel: "signal", Allocator: "allocator", Strategy: "strategy"}


def experiment_with(component: Component, prices: Prices, registry: Registry) -> Experiment:
    """A default config on these prices, with the component itself and no copy in its place."""
    tables: dict[str, Any] = {
        key: component for kind, key in _TABLE_OF_KIND.items() if isinstance(component, kind)
    }
    if isinstance(component, Strategy) and component.hedge:
        tables["backtest"] = {"benchmark": prices.symbols[0]}
        tables["universe"] = {"symbols": list(prices.symbols)}
    config = Config.model_validate({"data": prices, **tables}, context={"registry": registry})
    return Experiment.load(config, registry)


def reversed_symbols(experiment: Experiment) -> Experiment:
    """The same market with its columns the other way round, which no real run produces."""
    market = experiment.market
    arrays = ("quoted_close", "days_missing", "days_of_history", "member", "adjusted")
    flipped: dict[str, Any] = {name: getattr(market, name)[..., ::-1] for name in arrays}
    market = replace(
        market,
        symbols=market.symbols[::-1],
        columns={name: values[:, ::-1] for name, values in market.columns.items()},
        attributes=market.attributes[::-1],
        benchmark=None if market.benchmark is None else len(market.symbols) - 1 - market.benchmark,
        **flipped,
    )
    universe = replace(experiment.universe, symbols=experiment.universe.symbols[::-1])
    return replace(experiment, market=market, universe=universe)


def inputs_on(experiment: Experiment, row: int, days: int) -> tuple[History, Selection]:
    """A history, and a selection of all its stocks with a forecast that follows their returns."""
    stocks = experiment.eligible(row)
    history = experiment.history(
        row, stocks[experiment.market.days_of_history[row, stocks] >= days], days
    )
    last = history.close.iloc[-1]
    forecast = Forecast(0.02 + last % 1 / 50, 20)
    return history, Selection(last * 0 + 1, forecast, last.iloc[:1] * 0 + 0.5)


def call(
    component: Component, history: History, selection: Selection, raw: bool = False
) -> pd.Series:
    """One call with these inputs. `raw` hands the history over without cutting it to `lookback`."""
    if isinstance(component, SignalModel):
        return _numbers((component.predict if raw else component.forecast)(history))
    if isinstance(component, Allocator):
        return (component.allocate if raw else component.weights)(history, selection)
    assert isinstance(component, GraphBuilder)
    graph = (component.build if raw else component.graph)(history)
    return pd.Series(
        {f"{s} {other}": 1.0 for s in history.symbols for other in graph.neighbours(s)}
    )


def _numbers(forecast: Forecast) -> pd.Series:
    if forecast.path is None:
        return forecast.values
    path = {f"{day} {s}": price for s, own in forecast.path.items() for day, price in own.items()}
    return pd.Series(forecast.values.to_dict() | path, dtype=float)


def output_on(component: Component, experiment: Experiment, row: int) -> pd.Series:
    """What the component gives on one day; for a strategy, what it did up to that day."""
    if isinstance(component, Strategy):
        from plugfolio.engine.simulation import Simulation

        books = Simulation(Decider(experiment, Forecaster(experiment, SERIAL))).run()
        tables = [books.transactions(), books.orders(), books.target_weights()]
        acts = pd.concat(tables, keys=range(3), names=["table", None]).reset_index(level=0)
        acts = acts[acts["date"] <= experiment.market.calendar[row]]
        sizes = acts["shares"].fillna(acts["weight"])
        return sizes.groupby([acts["table"], acts["date"], acts["symbol"]]).sum()
    if isinstance(component, SignalModel):
        forecast = Forecaster(experiment, SERIAL).at(row)
        return pd.Series(dtype=float) if forecast is None else _numbers(forecast)
    return call(component, *inputs_on(experiment, row, component.lookback))


def agree(one: pd.Series, other: pd.Series, tolerance: float = 1e-9) -> bool:
    """Whether they are the same but for order and rounding. A missing label counts as 0."""
    if one.empty or other.empty:
        return not (one.any() or other.any())
    one, other = one.align(other, fill_value=0.0)
    return np.allclose(one, other, tolerance, tolerance, equal_nan=True)
