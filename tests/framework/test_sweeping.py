import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import distributed
import pandas as pd
import pytest

import plugfolio
from plugfolio import PlugfolioError
from plugfolio.sweeping import executors, tasks
from plugfolio.sweeping.sweep import Sweep
from plugfolio_plugins.signals.momentum import Momentum
from tests.support.markets import factor_closes, long_bars
from tests.support.plugins import install, signal_plugin

CONFIG = {
    "data": {"name": "synthetic", "stocks": 8, "days": 220},
    "signal": {"name": "momentum", "days": 20},
    "select": {"top": 3},
    "backtest": {"start": "2015-03-02"},
}
GRID = {"signal.days": [10, 20], "select.top": [1, 2, 3], "strategy.every": [7, "month"]}


def counting(monkeypatch, owner, name, stop_at=None):
    calls, original = [], getattr(owner, name)

    def counted(*arguments, **options):
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        calls.append(arguments)
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, counted)
    return calls


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_variant_equals_its_own_run(jobs):
    swept = plugfolio.sweep(CONFIG, vary=GRID, jobs=jobs, cache=False)
    for number, point in enumerate(swept.points):
        metrics = plugfolio.run(CONFIG, set=point, cache=False).metrics
        assert swept.table.loc[number, list(metrics)].to_dict() == metrics


def test_data_and_forecasts_are_shared(monkeypatch):
    days = counting(monkeypatch, Momentum, "predict")
    loads = counting(monkeypatch, plugfolio.DataSource, "prices")
    plugfolio.sweep(CONFIG, vary={"select.top": [1, 2, 3, 4]}, jobs=1, cache=False)
    assert (len(loads), len(days)) == (1, 9)  # The months from March to November.


def test_a_stopped_sweep_resumes(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        counting(patch, tasks, "simulate", stop_at=6)
        plugfolio.sweep(CONFIG, vary=GRID, jobs=1)
    simulated = counting(monkeypatch, tasks, "simulate")
    resumed = plugfolio.sweep(CONFIG, vary=GRID, jobs=1)
    assert len(simulated) == 6
    assert resumed.table.equals(plugfolio.sweep(CONFIG, vary=GRID, cache=False).table)


def test_a_failed_variant_is_a_row_and_text_stays_text(cli):
    options = ["--set", "data.days=300", "--vary", "select.top=2,3,=1+<i>", "--out", "s"]
    assert "3 variants, of which 1 failed" in cli("sweep", "momentum", *options).out
    table = pd.read_csv("s/sweep.csv")
    assert table["select.top"].tolist() == ["2", "3", "'=1+<i>"]
    assert "select.top" in table["error"][2]
    assert "<i>" not in Path("s/report.html").read_text()


def test_variants_and_compared_configs_share_their_dates():
    config = CONFIG | {"backtest": {}}
    slow = config | {"signal": {"name": "momentum", "days": 60}}
    compared = plugfolio.compare(config, slow, out="c")
    swept = plugfolio.sweep(config, vary={"signal.days": [20, 60]})
    assert {result.equity.index[0] for result in compared.results.values()} == {
        plugfolio.run(slow).equity.index[0]
    }
    saved = pd.read_csv("c/compare.csv")["total_return"]
    assert saved.tolist() == pytest.approx(swept.table["total_return"].tolist())


def test_a_variant_that_a_run_refuses_fails():
    class Ranks(plugfolio.SignalModel):
        def predict(self, history):
            return plugfolio.Forecast(history.close.iloc[-1], 1, ranks_only=True)

    vary = {"allocator": [{"name": "equal-weight"}, {"name": "mean-variance", "days": 20}]}
    errors = plugfolio.sweep(CONFIG | {"backtest": {}}, vary=vary, signal=Ranks()).errors
    assert list(errors) == [1]
    assert "needs expected returns" in errors[1]


def test_only_the_variants_that_need_a_bad_day_fail():
    signal = {"name": "linear", "window": 4, "min_training_days": 20, "horizon": 2}
    vary = {"backtest.start": ["2015-03-02", "2015-05-01"]}
    errors = plugfolio.sweep(CONFIG, vary=vary, signal=signal | {"refit": "2015-04-01"}).errors
    assert list(errors) == [0]


def test_one_variants_symbols_stay_out_of_anothers_universe():
    class ByName(plugfolio.DataSource):
        def load(self, symbols, end):
            return factor_closes(0, 60, 3)[["S000", "S001", *symbols]]

    table = plugfolio.sweep(data=ByName(), vary={"backtest.benchmark": ["S002", None]}).table
    assert table["final_equity"][1] == plugfolio.run(data=ByName()).metrics["final_equity"]


def test_universes_from_one_frame_are_trials_on_the_same_data():
    closes = factor_closes(0, 70, 4)
    plugfolio.sweep(data=closes, vary={"universe.exclude": ["S000", "S001"]}).save()
    assert plugfolio.assess(data=closes, strategy={"every": 2}).judgement.trials == 3


def test_the_cache_sees_the_quoted_close():
    bars = long_bars(0)[["date", "symbol", "close", "adj_close", "volume"]]
    options = {"vary": {"strategy.max_volume_share": [1e-4]}}
    before = plugfolio.sweep(data=bars, **options).table
    after = plugfolio.sweep(data=bars.assign(close=bars["close"] * 10), **options).table
    assert after["final_equity"][0] != before["final_equity"][0]


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address, and two workers that start in a folder of their own."""
    folder = tmp_path_factory.mktemp("workers")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with ExitStack() as stack:
        scheduler = stack.enter_context(distributed.LocalCluster(n_workers=0, **options))
        command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        workers = [stack.enter_context(subprocess.Popen(command, cwd=folder)) for _ in range(2)]
        for worker in workers:
            stack.callback(worker.kill)
        with distributed.Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield scheduler.scheduler_address, workers


def test_a_cluster(cluster, monkeypatch, tmp_path):
    address, workers = cluster
    closes = factor_closes(0, 120, 5)
    closes.to_csv("p.csv")
    closes.melt(var_name="symbol", value_name="score", ignore_index=False).to_csv("scores.csv")
    from_files = {
        "data": {"name": "files", "path": "p.csv"},
        "signal": {"name": "precomputed", "path": "scores.csv"},
    }
    tops = {"select.top": [1, 2]}
    remote = plugfolio.sweep(from_files, vary=tops, scheduler=address, cache=False)
    assert remote.table.equals(plugfolio.sweep(from_files, vary=tops).table)

    plugin = signal_plugin("only-here", "return Forecast(history.close.iloc[-1], 1)")
    install(plugin, "only-here", tmp_path, monkeypatch)
    with pytest.raises(PlugfolioError, match="A worker lacks a plugin"):
        plugfolio.sweep(CONFIG, vary=tops, signal={"name": "only-here"}, scheduler=address)

    with monkeypatch.context() as patch, pytest.raises(PlugfolioError, match="has other code"):
        patch.setattr(executors, "source_digest", lambda package: "edited")
        plugfolio.sweep(CONFIG, vary=tops, scheduler=address, cache=False)

    grid = GRID | {"backtest.slippage_bps": [0, 5, 10, 20]}
    local, add = plugfolio.sweep(CONFIG, vary=grid, cache=False), Sweep.add
    monkeypatch.setattr(Sweep, "add", lambda *given: (workers[0].kill(), add(*given)))
    remote = plugfolio.sweep(CONFIG, vary=grid, scheduler=address, cache=False)
    assert workers[0].wait(5) != 0
    assert remote.table.equals(local.table)
