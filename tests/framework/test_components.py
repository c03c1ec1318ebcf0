import gc
import os

import numpy as np
import pandas as pd
import pytest

import plugfolio
from plugfolio import (
    Allocator,
    ComponentError,
    Forecast,
    Graph,
    GraphBuilder,
    InputError,
    Regulariser,
    SignalModel,
)
from plugfolio.forecasting.cache import cache_folder, cache_size
from plugfolio_plugins.signals.dmd.delayed import GEDMD
from tests.support.markets import factor_closes, long_bars, typed, write
from tests.support.plugins import install, restart, signal_plugin

PRICES = typed(A=[10, 11, 12], B=[20, 19, 18])
CONSTANT = "return Forecast(pd.Series(0.125, history.symbols), 5)"


def model(function, days=1):
    class Mine(SignalModel):
        name = "mine"

        @property
        def lookback(self):
            return days

        def predict(self, history):
            return function(history)

    return Mine()


def reachable_arrays(root):
    seen, pending = set(), [root]
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type) or callable(item) or type(item) is type(gc):
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            yield item
            pending.append(item.base)
        pending += gc.get_referents(item)


def test_a_history_holds_no_reference_to_later_data():
    bars = long_bars(0, ragged=False).assign(earnings=3.0)
    later = bars["date"] > "2020-02-03"
    bars.loc[later, ["open", "high", "low", "close", "adj_close", "volume", "earnings"]] = 777.0
    seen = []

    def predict(history):
        seen.append(history)
        return Forecast(history["earnings"].iloc[-1], 1)

    backtest = {"benchmark": "S000"}
    made = plugfolio.forecast(
        data=bars, signal=model(predict, 4), backtest=backtest, date="2020-02-03"
    )
    (history,) = seen
    assert set(made) == {3.0} and len(history) == 4 and history.date == pd.Timestamp("2020-02-03")
    arrays = list(reachable_arrays(history))
    assert sum(array.dtype == float for array in arrays) >= 7
    for array in arrays:
        if array.dtype.kind == "M":
            assert array.max() <= history.date
        elif array.dtype == float:
            assert not (array == 777.0).any()


def test_a_history_is_read_only():
    def predict(history):
        history.array()[0, 0] = 1

    with pytest.raises(ComponentError, match="read-only"):
        plugfolio.forecast(data=PRICES, signal=model(predict))


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda h: 1 / 0, "ZeroDivisionError"),
        (lambda h: h.close.iloc[-1], "returned Series, not a Forecast"),
        (lambda h: Forecast(np.zeros(2), 5), "must be a pandas Series"),
        (lambda h: Forecast(pd.Series({"A": np.nan}), 5), "NaN or infinite for A"),
        (lambda h: Forecast(pd.Series({"Z": 1.0}), 5), "was not given: Z"),
        (lambda h: Forecast(pd.Series([1, 2], ["A", "A"]), 5), "more than one forecast for A"),
        (lambda h: Forecast(pd.Series({"A": 1.0}), 0), "horizon"),
        (lambda h: Forecast(pd.Series({"A": 1.0}), 1, path=pd.DataFrame({"B": [1]})), "path"),
    ],
)
def test_a_bad_forecast_names_the_component_and_the_date(predict, message):
    with pytest.raises(ComponentError, match=f"signal model 'mine' .* on 2024-01-01: .*{message}"):
        plugfolio.run(data=PRICES, signal=model(predict))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"A": 0.7, "B": 0.7}, "add up to 1.4"),
        ({"A": -0.5}, "wrong sign"),
        ({"A": np.inf}, "NaN or infinite"),
        ({"Z": 0.1}, "was not given: Z"),
    ],
)
def test_bad_weights(weights, message):
    class Mine(Allocator):
        def allocate(self, history, selection):
            return pd.Series(weights)

    with pytest.raises(ComponentError, match=f"allocator 'Mine' .* on 2024-01-01: .*{message}"):
        plugfolio.run(data=PRICES, allocator=Mine())


def test_a_nested_component_takes_its_own_blame():
    class Outside(GraphBuilder):
        def build(self, history):
            return Graph.from_positions(history.symbols, np.array([[5], [0]]))

    class Negative(Regulariser):
        def regularise(self, singular_values):
            return -singular_values

    closes = factor_closes(0, 149, 2)
    with pytest.raises(ComponentError, match=r"graph builder 'Outside'.*outside"):
        plugfolio.forecast(data=closes, signal=GEDMD(graph=Outside()))
    with pytest.raises(ComponentError, match="regulariser 'Negative'"):
        plugfolio.forecast(data=closes, signal=GEDMD(regulariser=Negative()))


def test_a_graph_from_names():
    graph = Graph.from_neighbours(pd.Index(["A", "B", "C"]), {"A": ["C", "A", "C"], "C": ["B"]})
    assert [graph.neighbours(symbol) for symbol in "ABC"] == [["A", "C"], ["B"], ["C", "B"]]


def test_random_numbers_follow_the_seed_and_not_the_workers():
    signal = model(lambda h: Forecast(pd.Series(h.rng().random(2), h.symbols), 1))

    def forecasts(seed, jobs):
        config = {"strategy": {"every": 1}, "backtest": {"seed": seed}}
        return list(
            plugfolio.run(config, data=PRICES, signal=signal, jobs=jobs).forecasts.iloc[:, 2]
        )

    assert forecasts(1, 1) == forecasts(1, 2) != forecasts(2, 1)
    assert len(set(forecasts(1, 1))) == 6


def test_an_installed_plugin_is_named_in_a_config(tmp_path, monkeypatch):
    install(signal_plugin("constant", CONSTANT), "acme-signals", tmp_path, monkeypatch)
    result = plugfolio.run(data=PRICES, signal={"name": "constant"}, out="out", report=False)
    assert set(result.forecasts["expected_return"]) == {0.125}
    assert '"acme-signals": "1.2"' in (result.folder / "summary.json").read_text()


def test_a_plugin_that_raises_is_named_with_its_package(tmp_path, monkeypatch, cli):
    install(signal_plugin("fragile", "raise KeyError('x')"), "acme-signals", tmp_path, monkeypatch)
    outcome = cli("run", "momentum", "--set", "signal.name=fragile")
    assert outcome.status == 1
    assert "'fragile' (from acme-signals) failed on 2015-01-01: KeyError" in outcome.err


def test_a_broken_plugin_breaks_only_the_runs_that_need_it(tmp_path, monkeypatch, cli):
    install("import not_installed", "acme-broken", tmp_path, monkeypatch)
    assert plugfolio.run(data=PRICES).metrics["trades"] == 2
    with pytest.raises(InputError, match=r"acme-broken failed to load.*not_installed"):
        plugfolio.run(data=PRICES, signal={"name": "theirs"})
    assert "acme-broken" in cli("plugins").out


def test_two_components_of_one_name(tmp_path, monkeypatch):
    install(signal_plugin("momentum", CONSTANT), "acme-signals", tmp_path, monkeypatch)
    with pytest.raises(InputError, match="both acme-signals and plugfolio"):
        plugfolio.run(data=PRICES, signal={"name": "momentum"})
    assert plugfolio.run(data=PRICES).metrics["trades"] == 2


def test_a_report_section_that_fails_becomes_a_warning(tmp_path, monkeypatch):
    source = """
    @hookimpl
    def plugfolio_report_sections(result):
        return [Section("Mine", [Chart("Broken", lambda axes: 1 / 0)])]
    """
    install(source, "acme-report", tmp_path, monkeypatch)
    assert "of acme-report failed: ZeroDivisionError" in plugfolio.run(data=PRICES).report()


class TestCache:
    BODY = (
        "open('calls', 'a').write('x'); record_fallback('why'); "
        "return Forecast(pd.Series(0.125, history.symbols), 2, False, history.close * 2, "
        "{'note': np.array(['é']), 'one': 1.5})"
    )

    @pytest.fixture(autouse=True)
    def plugin(self, tmp_path, monkeypatch):
        self.path = install(signal_plugin("counted", self.BODY), "acme", tmp_path, monkeypatch)
        self.calls = tmp_path / "calls"

    def computes(self, data=PRICES, **options):
        self.calls.write_text("")
        self.result = plugfolio.run(data=data, signal={"name": "counted"}, **options)
        return bool(self.calls.read_text())

    def test_a_stored_forecast_comes_back_whole(self):
        assert self.computes() and not self.computes(select={"top": 1})
        forecast = self.result.decisions[0].forecast
        assert forecast.path.to_dict() == {"A": {1: 20}, "B": {1: 40}}
        assert forecast.diagnostics == {"note": ["é"], "one": 1.5} and forecast.fallbacks == (
            "why",
        )

    def test_the_key_holds_data_seed_and_universe(self):
        assert self.computes() and self.computes(cache=False)
        assert self.computes(typed(A=[10.01, 11, 12], B=[20, 19, 18]))
        assert self.computes(backtest={"seed": 1}) and self.computes(universe={"exclude": "A"})

    def test_the_key_holds_parameters(self):
        made = [
            plugfolio.forecast(data=PRICES, signal={"name": "momentum", "days": n}) for n in (1, 2)
        ]
        assert made[0]["A"] != made[1]["A"]

    def test_edited_code_is_never_served_or_stored_stale(self, monkeypatch):
        assert self.computes()
        self.path.write_text(self.path.read_text().replace("0.125", "0.5"))
        os.utime(self.path, (0, self.path.stat().st_mtime + 1))
        assert self.computes()  # The old code is still in memory.
        restart(self.path, monkeypatch)
        assert self.computes() and set(self.result.forecasts["expected_return"]) == {0.5}

    @pytest.mark.parametrize("damage", [lambda b: b[:-3], lambda b: b[:-1] + b"x", lambda b: b""])
    def test_a_damaged_entry_is_computed_again(self, damage):
        assert self.computes()
        (entry,) = cache_folder().glob("*/*")
        entry.write_bytes(damage(entry.read_bytes()))
        assert self.computes() and not self.computes()

    def test_a_cache_that_cannot_be_written_is_no_error(self, monkeypatch):
        monkeypatch.setenv("PLUGFOLIO_CACHE_DIR", str(self.path))
        assert self.computes() and self.computes()

    def test_the_limit_and_clearing(self, monkeypatch, cli):
        monkeypatch.setenv("PLUGFOLIO_CACHE_MB", "0")
        assert self.computes() and self.computes(backtest={"seed": 1}) and self.computes()
        assert cache_size() == 0
        monkeypatch.delenv("PLUGFOLIO_CACHE_MB")
        assert self.computes() and not self.computes()
        assert cache_size() > 0 and cli("cache", "--clear").status == 0 and cache_size() == 0


def test_the_cache_key_holds_helper_modules_and_nested_paths(tmp_path, monkeypatch):
    source = """
    import os, cache_helper as helper
    import pandas as pd
    from pathlib import Path

    class Model(SignalModel):
        name = "helped"
        files: dict[str, Path]

        def predict(self, history):
            return Forecast(pd.Series(helper.VALUE * float(self.files["x"].read_text()), history.symbols), 1)

    @hookimpl
    def plugfolio_signal_models():
        return [Model]
    """
    plugin = install(source, "acme", tmp_path, monkeypatch)
    config = write(
        "project/c.toml",
        '[data]\nname = "sample"\n[signal]\nname = "helped"\nfiles = { x = "x.txt" }\n',
    )
    for value, factor in ((1, 1), (2, 1), (2, 3)):
        helper = write(plugin.with_name("cache_helper.py"), f"VALUE = {value}")
        write("project/x.txt", str(factor))
        for path in (plugin, helper):
            restart(path, monkeypatch)
        assert plugfolio.forecast(config)["KO"] == value * factor
    assert len(list(cache_folder().iterdir())) == 3
