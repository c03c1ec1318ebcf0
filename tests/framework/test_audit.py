from pathlib import Path

import backtrader as bt
import pandas as pd
import pytest

import plugfolio
from plugfolio import DataSource, Graph, GraphBuilder
from tests.framework.test_component_checks import Normalises, Peeks, PeeksOneDay, remembers, signal
from tests.support.markets import factor_closes, long_bars, write

SMALL_GEDMD = {"name": "gedmd", "horizon": 2, "delays": 2, "snapshots": 8, "graph": {"days": 8}}


def first_failure(**tables):
    checks = plugfolio.audit({"data": long_bars(1), "strategy": {"every": 5}}, **tables)
    failed = checks[~checks["passed"]].sort_values("date", kind="stable")
    return None if failed.empty else (failed["step"].iloc[0], f"{failed['date'].iloc[0]:%m-%d}")


@pytest.mark.parametrize(
    "tables",
    [
        {},
        {"signal": SMALL_GEDMD, "strategy": {"every": 6, "tranches": 2, "stop_loss": 0.02}},
        {
            "signal": {
                "name": "linear",
                "window": 4,
                "horizon": 3,
                "min_training_days": 12,
                "refit": "month",
            }
        },
        {
            "allocator": {"name": "min-variance", "days": 9},
            "backtest": {"benchmark": "S000", "end": "2020-03-20"},
        },
    ],
)
def test_honest_configs_pass(tables):
    assert first_failure(**tables) is None


def test_an_honest_file_of_forecasts_passes():
    scores = factor_closes(0, 70, 3).melt(var_name="symbol", value_name="score", ignore_index=False)
    scores.to_csv("scores.csv", sep=";")
    assert (
        first_failure(signal={"name": "precomputed", "path": "scores.csv"}, select={"top": 1})
        is None
    )


def test_a_strategy_that_reaches_the_future():
    assert first_failure(strategy=Peeks) == ("target", "01-01")


def test_a_strategy_that_orders_on_tomorrows_price():
    assert first_failure(strategy=PeeksOneDay)[0] == "order"


@pytest.mark.parametrize("kind", [Path, str])
def test_a_strategy_that_reads_a_whole_file(kind):
    class Counts(bt.Strategy):
        params = (("path", kind("all.csv")),)

        def next(self):
            self.order_target_percent(target=len(pd.read_csv(self.p.path)) / 100)

    factor_closes(0, 70, 2).to_csv("all.csv")
    assert first_failure(strategy=Counts) == ("order", "01-01")


def test_a_file_that_cannot_be_cut_is_named():
    class Weights(bt.Strategy):
        params = (("path", "w.json"),)

    Path("w.json").write_text("{}")
    checks = plugfolio.audit(data=long_bars(1), strategy=Weights)
    assert "were not checked: w.json" in checks.attrs["warnings"][0]


def test_a_benchmark_that_ends_after_the_run_but_before_the_stocks():
    closes = factor_closes(0, 90, 4)
    closes.iloc[60:, 0] = None
    universe = {"most_correlated": 2, "correlation_days": 10}
    backtest = {"benchmark": "S000", "end": closes.index[55].date()}
    assert first_failure(data=closes, universe=universe, backtest=backtest) is None


def test_a_model_that_remembers_a_later_call():
    assert first_failure(signal=signal(remembers)(), data=factor_closes(0, 70, 2)) == (
        "forecast",
        "01-15",
    )


def test_a_graph_that_reads_the_whole_file():
    class Hindsight(GraphBuilder):
        path: Path

        def build(self, history):
            count = len(pd.read_csv(self.path))
            return Graph.from_groups(
                history.symbols, [n % (1 + count // 70) for n in range(len(history.symbols))]
            )

    factor_closes(0, 70, 2).to_csv("all.csv")
    assert first_failure(signal=SMALL_GEDMD | {"graph": Hindsight(path="all.csv")}) == (
        "graph",
        "01-13",
    )


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_source_that_normalises_over_its_whole_span(suffix):
    class FromFile(DataSource):
        path: Path

        def load(self, symbols, end):
            closes = getattr(pd, f"read_{suffix}")(self.path).set_index("date")
            return closes / closes.mean()

    getattr(factor_closes(0, 30, 2).reset_index(), f"to_{suffix}")(f"p.{suffix}", index=False)
    assert (
        first_failure(data=FromFile(path=f"p.{suffix}"))
        == first_failure(data=Normalises())
        == ("source", "01-01")
    )


def test_a_source_that_cannot_be_cut_is_named():
    class Whole(DataSource):
        def load(self, symbols, end):
            return factor_closes(0, 30, 2)

    assert "ignores `end`" in plugfolio.audit(data=Whole()).attrs["warnings"][0]


def test_the_command(cli):
    assert cli("audit", "momentum", "--set", "data.days=300").status == 0
    source = """import plugfolio, backtrader as bt
class Ahead(bt.Strategy):
    def next(self):
        self.buy(size=self.data.close[1] > self.data.close[0])
class Counting(plugfolio.SignalModel):
    name = "counting"
    def predict(self, history, calls=[]):
        calls.append(1)
        return plugfolio.Forecast(history.close.iloc[-1] * len(calls), 1)
plugfolio_strategies = plugfolio.hookimpl(lambda: [Ahead])
plugfolio_signal_models = plugfolio.hookimpl(lambda: [Counting])
"""
    arguments = (
        "audit",
        "momentum",
        "--set",
        "data.days=200",
        "--set",
        f"plugins={write('bad.py', source)}",
        "--set",
    )
    ahead, counting = (
        cli(*arguments, "strategy.name=ahead"),
        cli(*arguments, "signal.name=counting"),
    )
    assert (ahead.status, counting.status) == (1, 1)
    assert (
        "is the future" in ahead.err and "the forecast differs first, on 2015-01-01" in counting.out
    )
