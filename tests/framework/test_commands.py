import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import plugfolio
from tests.support.markets import factor_closes, long_bars, write

CONFIG = """
[data]
name = "files"
path = "prices.csv"

[signal]
name = "gedmd"
horizon = 5
delays = 4
snapshots = 20
graph = { name = "correlation", days = 20 }
"""
HEADERS = {
    "equity": "date,equity,cash,benchmark",
    "positions": "date,symbol,value",
    "transactions": "date,symbol,shares,price,commission",
    "targets": "date,symbol,weight",
    "forecasts": "date,symbol,expected_return",
}


@pytest.fixture
def config():
    path = write("project/mine.toml", CONFIG)
    long_bars(1, days=220).to_csv("project/prices.csv", index=False)
    return path


def test_run_writes_a_folder_whose_figures_agree(cli, config):
    outcome = cli("run", config)
    (folder,) = Path("runs").iterdir()
    assert outcome.status == 0 and str(folder / "report.html") in outcome.out
    for name, header in HEADERS.items():
        assert (folder / f"{name}.csv").read_text().splitlines()[0] == header
    summary = json.loads((folder / "summary.json").read_text())
    equity = pd.read_csv(folder / "equity.csv")["equity"]
    assert summary["format"] == 1
    assert summary["metrics"]["total_return"] == pytest.approx(equity.iloc[-1] / 1e6 - 1, abs=1e-14)
    page = (folder / "report.html").read_text("utf-8")
    for text in (f"{summary['metrics'][key]:.2%}" for key in ("total_return", "max_drawdown")):
        assert text in outcome.out and text in page
    for title in ("Condition number", "The graph on", "Rank IC", "Monthly returns", "Exposure"):
        assert title in page
    assert not re.search(r"https?:|<script|<link|url\(", page)
    assert str(Path.cwd()) not in page


def test_the_saved_config_repeats_the_run(cli, config):
    cli("run", config, "--out", "first", "--no-report", "--set", "select.top=2")
    saved = tomllib.loads(Path("first/config.toml").read_text())
    assert saved["signal"]["regulariser"] == {"name": "tikhonov", "strength": 1.0}
    assert saved["select"] == {"top": 2} and {"start", "end", "fill"} < saved["backtest"].keys()
    cli("run", "first/config.toml", "--out", "second", "--no-report", "--no-cache", "--jobs", "1")
    assert not Path("second/report.html").exists()
    for name in (*(f"{name}.csv" for name in HEADERS), "summary.json", "config.toml"):
        assert Path("first", name).read_bytes() == Path("second", name).read_bytes()


def test_a_run_from_a_dataframe_repeats_from_its_folder():
    first = plugfolio.run(data=long_bars(2), out="saved", report=False)
    pd.testing.assert_frame_equal(plugfolio.run("saved/config.toml").equity, first.equity)


def test_forecast_equals_the_backtests(cli, config):
    forecasts = plugfolio.run(config).forecasts
    expected = forecasts[forecasts["date"] == "2020-05-01"]
    assert cli("forecast", config, "--date", "2020-05-03", "--out", "f.csv").status == 0
    written = pd.read_csv("f.csv")
    expected = expected.drop(columns="date").reset_index(drop=True)
    pd.testing.assert_frame_equal(written, expected, rtol=1e-12)
    assert cli("forecast", config, "--date", "2020-05-01").out == Path("f.csv").read_text()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("signal.horizn=3", "unknown key 'horizn'. Did you mean 'horizon'?"),
        ("bakctest.cash=3", "Did you mean 'backtest'?"),
        ("signal.name=gedmb", "no signal model is named 'gedmb'. Did you mean 'gedmd'?"),
        ("signal.graph.name=corelation", "Did you mean 'correlation'?"),
        (
            "signal.graph.neighbors=3",
            "signal.graph: unknown key 'neighbors'. Did you mean 'neighbours'?",
        ),
        ("signal.horizon=0", "signal.horizon should be greater than 0, but is 0."),
        ("signal.horizon=true", "cannot be true or false"),
        ("signal.snapshots=5", "snapshots (5) must be above the horizon (5)"),
        ("signal.snapshots=300", "needs 303 trading days"),
        ("data.path=nowhere.csv", "nowhere.csv does not exist"),
        ('universe.symbols=["S001", "S0O2"]', "no prices for S0O2. Did you mean 'S002'?"),
        ("universe.exclude=ZZZ", "no prices for ZZZ"),
        ("universe.where.sector=x", "Nothing gives each stock's 'sector'"),
        ("backtest.benchmark=SPY", "no prices for SPY"),
        (
            "backtest.start=2020-01-10",
            "needs 23 trading days of prices, and no stock of the universe has them before 2020-01-31",
        ),
        ("backtest.start=2030-01-01", "outside the data, which runs from 2020-01-01 to 2020-11-03"),
        ("backtest.end=2030-01-01", "outside the data"),
        ("backtest.end=2019-01-01", "outside the data"),
        ("backtest.end=2020-01-10", "Too little history"),
        ("backtest.start=01/02/2020", "not a date such as 2024-01-31"),
        ("backtest.fill=open", "'next-open', 'next-close' or 'same-close'"),
        ("backtest.cash=nan", "backtest.cash"),
        ("strategy.every=monthly", '"week", "month", "quarter" or a number'),
        ("signal", "not KEY=VALUE"),
        ("name.deeper.still=1", "name"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, config, setting, message):
    outcome = cli("run", config, "--set", setting)
    assert outcome.status == 2 and message in outcome.err
    assert len(outcome.err.splitlines()) == 1 and not outcome.out and not Path("runs").exists()


def test_a_config_that_is_missing_or_broken(cli):
    assert "Did you mean 'gedmd'?" in cli("run", "gedm").err
    outcome = cli("run", write("broken.toml", "[data\n"))
    assert outcome.status == 2 and "line 1" in outcome.err
    assert "data is required" in cli("run", write("empty.toml", "")).err


def test_a_config_saved_on_windows_and_tickers_that_look_like_other_things():
    factor_closes(0, 9, 3).set_axis(["ON", "NO", "0700"], axis=1).to_csv("p.csv")
    text = '[data]\r\npath = "p.csv"\r\n[universe]\r\nsymbols = ["ON", "NO", "0700"]\r\n'
    result = plugfolio.run(write("c.toml", text, "utf-8-sig"))
    assert list(result.targets["symbol"]) == ["0700", "NO", "ON"]


AWKWARD = {
    "one stock": lambda closes: closes[["S000"]],
    "constant price": lambda closes: closes[["S000"]] * 0 + 5,
    "identical stocks": lambda closes: closes[["S000"]].assign(TWIN=closes["S000"]),
    "one day": lambda closes: closes.iloc[:149],
    "two days": lambda closes: closes.iloc[:150],
}


@pytest.mark.parametrize(
    ("market", "signal"),
    [
        *((name, "gedmd") for name in AWKWARD),
        ("constant price", "classic-dmd"),
        ("one stock", "dmd"),
    ],
)
def test_awkward_markets_give_a_proper_result(market, signal):
    closes = AWKWARD[market](factor_closes(3, 300, 2))
    result = plugfolio.run(data=closes, signal={"name": signal}, select={"top": 2}, out="out")
    assert np.isfinite(result.equity).all(axis=None)
    assert json.loads(Path("out/summary.json").read_text())["metrics"]["final_equity"] > 0
    page = re.sub(r'src="[^"]*"', "", Path("out/report.html").read_text("utf-8"))
    assert "Inside the model" in page and not re.search(r"\b(nan|inf|None)\b|is missing", page)


def test_a_run_with_no_trades(cli, config):
    outcome = cli("run", config, "--set", "select.threshold=9", "--out", "out")
    assert outcome.status == 0 and "made no trade" in outcome.out
    assert set(pd.read_csv("out/equity.csv")["equity"]) == {1e6}
    assert json.loads(Path("out/summary.json").read_text())["metrics"]["sharpe_ratio"] is None
    assert Path("out/transactions.csv").read_text() == HEADERS["transactions"] + "\n"


def test_users_text_stays_text(cli, config):
    symbols = ["<script>alert(1)</script>", 'a,"b"', "$x^$", "[bold]", "_under"]
    factor_closes(0, 90, 5).set_axis(symbols, axis=1).to_csv("project/prices.csv")
    name = "../<img src=x>{{ 7*7 }}"
    outcome = cli(
        "run",
        config,
        "--set",
        f"name={name}",
        "--set",
        "backtest.benchmark=[bold]",
        "--set",
        "select.top=9",
    )
    (folder,) = Path("runs").iterdir()
    page = (folder / "report.html").read_text("utf-8")
    assert "<script" not in page and "<img src=x" not in page and "is missing" not in page
    assert "&lt;script&gt;alert(1)" in page and "&lt;img src=x&gt;{{ 7*7 }}" in page
    assert "Benchmark ([bold])" in outcome.out
    assert set(pd.read_csv(folder / "targets.csv")["symbol"]) == set(symbols) - {"[bold]"}


def test_new_config_runs_and_replaces_nothing(cli):
    assert cli("new", "config", "--out", "mine.toml").status == 0
    assert cli("new", "config").out == Path("mine.toml").read_text()
    assert cli("new", "config", "mine.toml").status == 2
    assert plugfolio.run("mine.toml").metrics["trades"] > 0


def test_plugins_lists_components_and_parameters(cli):
    assert re.search(r"graph builder +correlation +plugfolio", cli("plugins").out)
    assert re.search(r"horizon +20 +τ: the trading days ahead", cli("plugins", "gedmd").out)
    assert "Did you mean 'tikhonov'?" in cli("plugins", "tikonov").err
    assert list(plugfolio.plugins("momentum")["parameter"]) == ["days", "horizon"]


def test_registering_imports_nothing_heavy():
    heavy = {
        "backtrader",
        "matplotlib",
        "numba",
        "pyfolio",
        "scipy",
        "skfolio",
        "torch",
        "yfinance",
    }
    code = f"import sys, plugfolio.cli as c; c.build_app(); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_installed_command_prints_no_library_warning(config):
    command = Path(sys.executable).with_name("plugfolio")
    done = subprocess.run([command, "run", config], capture_output=True, text=True, check=True)
    assert done.stderr == "" and "Tear sheet: runs" in done.stdout
