import threading
from functools import cached_property

import backtrader as bt
import numpy as np
import pandas as pd
import pytest

from plugfolio import (
    Allocator,
    DataSource,
    Forecast,
    PortfolioStrategy,
    Regulariser,
    SignalModel,
    TrainedModel,
)
from plugfolio.registry import Registry
from plugfolio.testing import ComponentCheckFailed, check_component, made_up_prices
from tests.support.markets import factor_closes, write

TINY = {"window": 4, "horizon": 3, "min_training_days": 10}


def parameters_of(component):
    """Those without a default, and sizes that keep training quick."""
    if issubclass(component, TrainedModel):
        sizes = {"hidden": 3, "trees": 2}
        return TINY | {key: size for key, size in sizes.items() if key in component.model_fields}
    made_up_prices(30).to_frame().to_csv("prices.csv")
    return {
        "precomputed": {
            "path": write("s.csv", "date,symbol,score\n2020-11-16,S001,1\n2020-12-01,S002,2\n")
        },
        "files": {"path": "prices.csv"},
        "splice": {
            "days": 1,
            "first": {"name": "linear", **TINY},
            "second": {"name": "ridge", **TINY},
        },
        "skfolio": {"days": 30},
    }.get(component.name, {})


# yahoo needs its stand-in, and is checked beside it.
BUILT_IN = [
    e.component
    for e in Registry().entries
    if e.package.name == "plugfolio" and e.component.name != "yahoo"
]


@pytest.mark.parametrize("component", BUILT_IN, ids=lambda component: component.name)
def test_every_built_in_passes(component):
    assert check_component(component(**parameters_of(component))) is None


def signal(values):
    class Broken(SignalModel):
        @property
        def lookback(self):
            return 11

        @cached_property
        def memory(self):
            return {}

        def predict(self, history):
            return Forecast(values(self, history), 5)

    return Broken


def remembers(self, history):
    self.memory[history.date] = history.close.iloc[-1]
    return self.memory[max(self.memory)] / history.close.iloc[-1] - 1


def writes(self, history):
    history.array()[-1] *= 2


def keeps_a_lock(self, history):
    self.memory["lock"] = threading.Lock()
    return history.returns.mean()


class ChangesTheForecast(Allocator):
    def allocate(self, history, selection):
        selection.forecast.values.iloc[0] = 0
        return selection.sides / len(selection.sides)


class Peeks(PortfolioStrategy):
    def next(self):
        closes = self.broker.experiment.market.close[:, 0]
        self.rebalance({self.data._name: closes[len(self) - 1] / closes.sum()})


class PeeksOneDay(bt.Strategy):
    def next(self):
        closes = self.broker.experiment.market.close[len(self) - 1 : len(self) + 1, 0]
        self.order_target_percent(target=0.5 + closes[-1] / closes[0] - 1)


class IgnoresEnd(DataSource):
    def load(self, symbols, end):
        return factor_closes(0, 30, 2)


class RandomPath(SignalModel):
    def predict(self, history):
        path = pd.DataFrame(1 + np.random.default_rng().random(), [1], history.symbols)
        return Forecast(history.close.iloc[-1] * 0, 1, path=path)


class Normalises(DataSource):
    def load(self, symbols, end):
        closes = factor_closes(0, 30, 2).loc[:end]
        return closes / closes.mean()


class FalseRidge(Regulariser):
    @property
    def ridge(self):
        return 1.0

    def regularise(self, singular_values):
        return singular_values + 1


@pytest.mark.parametrize(
    ("component", "check", "advice"),
    [
        (
            signal(lambda _, h: h.returns.mean() + np.random.default_rng().random()),
            "determinism",
            "history.rng()",
        ),
        (signal(remembers), "future", "Keep nothing between calls"),
        (Peeks, "future", "later day"),
        (PeeksOneDay, "future", "later day"),
        (IgnoresEnd, "future", "after `end`"),
        (RandomPath, "determinism", "history.rng()"),
        (Normalises, "future", "whole span"),
        (signal(writes), "input", "Work on a copy"),
        (ChangesTheForecast, "input", "Work on a copy"),
        (
            signal(lambda _, h: h.returns.mean() - h.returns.iloc[:, 0].mean()),
            "symbol order",
            "by label",
        ),
        (signal(keeps_a_lock), "pickling", "inside its methods"),
        (signal(lambda _, h: h.returns.tail(60).mean()), "lookback", "Raise `lookback`"),
        (signal(lambda _, h: h.close.pct_change(11).iloc[-1]), "lookback", "N \\+ 1 days"),
        (
            signal(lambda _, h: h.returns.mean() / h.returns.std()),
            "awkward markets",
            "On flat prices",
        ),
        (
            signal(lambda _, h: h.returns.mean() * 0 + h.returns.mean().std()),
            "awkward markets",
            "On one stock",
        ),
        (FalseRidge, "ridge", "return None"),
        (signal(lambda _, h: pd.Series({"X": 1})), "contract", "not given: X"),
    ],
)
def test_a_broken_component_fails_its_check_with_advice(component, check, advice):
    with pytest.raises(ComponentCheckFailed, match=advice) as failure:
        check_component(component)
    assert failure.value.check == check
