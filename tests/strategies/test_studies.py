import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import plugfolio
from examples import study_data
from plugfolio import InputError, StudyOptions
from plugfolio_plugins.signals.midterm.baselines import RandomForest
from plugfolio_plugins.signals.midterm.lstm import LSTM
from plugfolio_strategies.studies.gedmd import beyond, renames
from plugfolio_strategies.studies.mid_lstm import hindsight, paths, portfolios, scores
from plugfolio_strategies.studies.mid_lstm.paths import CAUSAL, FUTURE
from plugfolio_strategies.studies.mid_lstm.setting import Setting
from tests.support.markets import factor_closes


def write_long(closes, path, dividends=1.0):
    bars = closes.rename_axis(index="date", columns="symbol").stack().dropna().rename("close")
    volume = np.random.default_rng(0).lognormal(10, 0.5, len(bars))
    bars = bars.reset_index().assign(volume=volume)
    years = (bars["date"] - bars["date"].min()).dt.days / 365
    Path(path).parent.mkdir(exist_ok=True)
    bars.assign(adj_close=bars["close"] * dividends**years).to_parquet(path)


def closes_from(first, last, symbols):
    days = pd.bdate_range(first, last)
    return factor_closes(3, len(days), len(symbols)).set_axis(days).set_axis(symbols, axis=1)


@pytest.fixture
def sectors():
    closes = closes_from("2018-04-01", "2021-12-31", ["A", "B", "C", "D", "XLV"])
    write_long(closes[["A", "B", "C", "D"]], "data/sp500_2021.parquet")
    write_long(closes[["XLV"]], "data/benchmarks.parquet", dividends=1.02)
    Path("data/sectors.csv").write_text("Symbol;ETF\nA;xlv\nB;XLV\nC;XLV\nGONE;XLV\nD;XLE\n")
    return closes


@pytest.fixture
def midterm():
    closes = closes_from("2016-01-01", "2018-12-24", ["A", "B", "COL", "GAP", "^GSPC"]) ** 2
    closes.loc["2016-06-01", "GAP"] = np.nan
    write_long(closes, "data/sp500_2018.parquet", dividends=1.5)
    return closes


def test_gedmd_tables_equal_the_independent_ones(reference):
    tables = plugfolio.study("gedmd", data=reference / "data", tables_only=True).tables
    expected = pd.read_csv(reference / "expected/gedmd_tables.csv")
    for number, figure in enumerate(("recall", "precision", "return", "sharpe"), 2):
        table = tables[f"table{number}"]
        assert table["threshold_pct"].tolist() == expected["threshold_pct"].tolist()
        for series in ("gedmd", "dmd", "baseline", "equal_weight"):
            if f"{series}_{figure}" in expected:
                np.testing.assert_allclose(table[series], expected[f"{series}_{figure}"], atol=0.01)
    etfs = tables["table1"]
    assert (etfs["benchmark"].round(2) == etfs["published_benchmark"]).sum() == 9
    assert etfs["benchmark_with_dividends"].mean() == pytest.approx(79.9, abs=0.05)
    assert tables["table4"]["published_benchmark_std"][0] == pytest.approx(
        etfs["published_benchmark"].std(), abs=0.005
    )


def test_the_gedmd_study_lists_what_is_missing_and_goes_on(sectors, cli, monkeypatch):
    monkeypatch.setattr(beyond, "_PARAMETERS", {"k": ("signal.graph.neighbours", (1, 5))})
    done = cli("study", "gedmd", "--data", "data", "--out", "out")
    assert done.status == 0, done.err
    for lack in (
        "period, and are left out: GONE",
        "XLB",
        '"2008 to 2018" is left out',
        "membership",
    ):
        assert lack in done.out
    table = {path.stem: pd.read_csv(path) for path in Path("out").glob("*.csv")}
    etf, first = sectors["XLV"], table["table1"].set_index("universe")
    assert first["stocks"].to_dict() == {"XLE": 1, "XLV": 3}
    assert first["benchmark"]["XLV"] == pytest.approx(
        100 * etf["2021-10-15"] / etf["2019-01-01"] - 100
    )
    alone = sectors["D"]["2021-11-15"] / sectors["D"]["2019-01-01"]
    assert first["equal_weight"]["XLE"] == pytest.approx(100 * alone - 100)

    assert table["table4"]["benchmark"].isna().all()
    papers, at_5 = table["scenarios"].iloc[0], table["table4"].iloc[4]
    assert papers["gedmd_5_pct"] == pytest.approx(at_5["gedmd"])
    assert papers["equal_weight"] == pytest.approx(at_5["equal_weight"])
    assert table["parameters"]["threshold_5_pct"][1] == pytest.approx(at_5["gedmd"])
    of_xlv = table["backtests"].set_index(["universe", "series", "threshold_pct"])["return"]["XLV"]
    assert 100 * table["figure1"]["dmd_5_pct"].iloc[-1] - 100 == pytest.approx(of_xlv["dmd", 5])
    spectra = table["figure4"]
    np.testing.assert_allclose(spectra["after"], np.hypot(spectra["before"], 1))
    assert len(table["offsets"]) == 20 and len(table["figure3"]) == len(table["figure1"])
    assert "Figure 4" in Path("out/report.html").read_text("utf-8")


def test_gaps_in_the_gedmd_data_are_named_and_leave_no_wrong_benchmark(sectors):
    stocks = sectors[["A", "B", "C", "D"]][:"2021-11-15"].copy()
    stocks.loc["2019-03-01":, "B"] = stocks.loc["2021-01-01":, "D"] = np.nan
    write_long(stocks, "data/sp500_2021.parquet")
    etfs = pd.DataFrame({"XLV": sectors["XLV"], "XLE": sectors["XLV"][:"2020-01-01"]})
    etfs.rename_axis("date").to_parquet("data/benchmarks.parquet")
    made = plugfolio.study("gedmd", data="data", tables_only=True, out="out")
    said = json.loads(Path("out/summary.json").read_text())["warnings"]
    for words in ("lack dividends: XLV.", "last price: B.", "not scored: A, C."):
        assert any(warning.endswith(words) for warning in said), words
    assert sum("XLE" in warning for warning in said) == 2
    (first,) = made.tables["table1"].to_dict("records")
    assert np.isnan(first["benchmark_with_dividends"]) and np.isfinite(first["benchmark"])


def test_a_renamed_member_keeps_its_earlier_spell():
    Path("m.csv").write_text("Ticker;From;To\nUTX;1996-01-02;2020-04-03\nRTX;2020-04-03;\n")
    copy = renames.copy_with_later_tickers(Path("m.csv"), Path("copy.csv"))
    assert copy.read_text().split()[1:] == ["RTX,1996-01-02,2020-04-03", "RTX,2020-04-03,"]


def test_tables_only_writes_no_report(sectors):
    plugfolio.study("gedmd", data="data", tables_only=True, stocks=2, out="out")
    assert not Path("out/report.html").exists()
    assert pd.read_csv("out/table1.csv")["stocks"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gedm", "--data", "."], "gedmd"),
        (["gedmd", "--data", "nowhere"], "must be a folder"),
        (["gedmd", "--data", "."], "sp500_2021.parquet, benchmarks.parquet, sectors.csv"),
        (["mid-lstm", "--data", "."], "sp500_2018.parquet"),
        (["mid-lstm", "--data", ".", "--stocks", "0"], "1 or more"),
    ],
)
def test_bad_input_names_its_cause(cli, arguments, message):
    done = cli("study", *arguments)
    assert done.status == 2 and message in done.err


def test_mid_lstm_rows_equal_the_independent_ones(reference, monkeypatch):
    monkeypatch.setattr(paths, "MODELS", ("linear", "no-change"))
    setting = Setting.load(options := StudyOptions(reference / "data"))
    assert setting.closes.shape == (2800, 445) and setting.asset_sets["HC"].sum() == 50
    tables = scores.accuracy_tables(setting, paths.predict_paths(setting, options))
    both = tables["mpa"].merge(tables["trend_accuracy"]).set_index(["stocks", "model", "scaling"])
    for key, expected in {
        ("linear", FUTURE): (0.9405, 0.776),
        ("constant", FUTURE): (0.9458, 0.740),
        ("linear", CAUSAL): (0.9012, 0.515),
        ("no-change", CAUSAL): (0.9112, 0.524),
    }.items():
        ours = both.loc["all", *key][["mpa", "trend_accuracy"]].astype(float)
        np.testing.assert_allclose(ours, expected, atol=5e-4)


def test_the_authors_scaling_equals_a_literal_version(midterm, monkeypatch):
    monkeypatch.setattr(paths, "MODELS", ("linear",))
    setting = Setting.load(options := StudyOptions(Path("data")))
    made = paths.predict_paths(setting, options).of
    closes = midterm["B"]

    def scaled(days):
        return (days - days.min()) / np.ptp(days)

    rows = np.array([scaled(w) for w in sliding_window_view(closes[:"2017-04-24"].to_numpy(), 60)])
    weights = np.linalg.lstsq(np.c_[rows[:, :-1], np.ones(len(rows))], rows[:, -1])[0]
    origin, prices = closes.index.get_loc("2017-07-19") + 120, closes.to_numpy()
    run = list(scaled(prices[origin - 58 : origin + 2])[:-1])
    for ahead in range(1, 61):
        run.append(np.dot([*run[-59:], 1], weights))
        true = prices[origin + ahead - 59 : origin + ahead + 1]
        assert made[FUTURE]["linear"][2, 1, ahead - 1] == pytest.approx(
            true.min() + run[-1] * np.ptp(true)
        )
        assert made[FUTURE]["constant"][2, 1, ahead - 1] == pytest.approx(
            (true.min() + true.max()) / 2
        )


def test_no_config_can_name_the_authors_scaling():
    registered = {entry.component for entry in plugfolio.registry.Registry().entries}
    assert not any(issubclass(component, hindsight.Hindsight) for component in registered)
    with pytest.raises(InputError, match="no signal model is named"):
        plugfolio.load_config("gedmd", {"signal": {"name": "HindsightLinear"}})


def test_a_portfolio_by_hand(midterm):
    setting = Setting.load(options := StudyOptions(Path("data")))
    noise = np.random.default_rng(0).normal(0, 0.001, (6, 2, 60))
    predicted = np.exp(noise + np.array([[0.2], [0.1]]) * np.arange(60) / 59)
    made = paths.Paths({CAUSAL: dict.fromkeys(("mid-lstm", "random-forest"), predicted)}, None)
    allocating = paths.run_model(
        setting, options, {"name": "no-change"}, allocator=portfolios.MAXIMUM_SHARPE
    )
    tables = portfolios.portfolio_tables(
        setting, list(portfolios.choices(setting, made, allocating))
    )
    first = tables["portfolio_windows"].iloc[0]
    after = midterm["A"]["2017-07-20":][:60]
    assert (first["stocks"], first["selected"]) == ("all", 1)
    assert first["annual_return"] == pytest.approx(
        np.log(after.iloc[-1] / after.iloc[0]) * 252 / 59
    )


def test_the_mid_lstm_study_labels_future_prices_and_resumes(midterm, cli, monkeypatch):
    done = cli("study", "mid-lstm", "--data", "data", "--out", "out")
    assert done.status == 0, done.err
    assert all(lack in done.out for lack in ("index's days: GAP", "end: COL", "AAPL"))
    mpa = pd.read_csv("out/mpa.csv")
    # With 59 weights from under 300 windows, the two regressions' rollouts explode.
    steady = mpa["mpa"][~mpa["model"].isin(["linear", "ridge"])]
    assert len(mpa) == 2 * 2 * 8 and steady.between(0.3, 1).all()
    assert mpa["scaling"][mpa["published"].notna()].str.contains("future prices").all()
    heads = re.findall(
        r"<th[^>]*>((?:Authors|Published)[^<]*)", Path("out/report.html").read_text("utf-8")
    )
    assert heads and all("future prices" in head for head in heads)

    for model in (LSTM, RandomForest):
        monkeypatch.setattr(model, "learn", lambda *_: pytest.fail("it trained again"))
    again = plugfolio.study("mid-lstm", data="data", tables_only=True)
    np.testing.assert_allclose(again.tables["mpa"]["mpa"], mpa["mpa"], rtol=1e-15)


def test_a_stock_without_volume_is_listed(midterm):
    bars = pd.read_parquet("data/sp500_2018.parquet")
    bars.loc[bars["symbol"] == "B", "volume"] = np.nan
    bars.to_parquet("data/sp500_2018.parquet")
    setting = Setting.load(StudyOptions(Path("data")))
    assert list(setting.closes) == ["A"] and "Left out for lack of volume: B." in setting.warnings


def test_the_example_builds_the_mid_lstm_studys_folder(midterm):
    Path("theirs").mkdir()
    for symbol in "AB":
        both = {
            "Close_x": midterm["^GSPC"],
            "Volume_x": 9,
            "Close_y": midterm[symbol],
            "Volume_y": 7,
        }
        pd.DataFrame(both).reset_index(names="Date").to_csv(f"theirs/d_spy_{symbol}.csv")
    study_data.mid_lstm(Path("theirs"), Path())
    setting = Setting.load(StudyOptions(Path()))
    np.testing.assert_allclose(setting.closes, midterm[["A", "B"]])
    np.testing.assert_allclose(setting.prices.only(["^GSPC"]).columns["close"], midterm[["^GSPC"]])
