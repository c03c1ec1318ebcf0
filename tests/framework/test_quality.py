from pathlib import Path

import pandas as pd
import pytest

import plugfolio
from plugfolio import InputError
from tests.support.markets import typed, with_column, write

RISING = [10 + day / 10 for day in range(12)]


def unadjusted(**closes):
    return typed(**closes).drop(columns="adj_close")


def test_check_finds_each_kind():
    prices = typed(
        CLEAN=RISING,
        GAP=[*RISING[:3], None, None, *RISING[5:]],
        STALE=[9, *[10] * 5, *RISING[6:]],
        JUMP=[*RISING[:6], *(price / 2 for price in RISING[6:])],
        ENDED=[*RISING[:9], None, None, None],
    )
    prices = with_column(with_column(prices, "high", CLEAN=[10.05] * 2), "low", CLEAN=[9] * 2)
    weekend = {"date": pd.Timestamp("2024-01-06"), "symbol": "GAP", "close": 10, "adj_close": 10}
    report = plugfolio.data_check(pd.concat([prices, pd.DataFrame([weekend])]))
    assert [(f.symbol, f.kind, f.first.day, f.last.day) for f in report.findings.itertuples()] == [
        ("CLEAN", "bad bar", 2, 2),
        ("ENDED", "odd calendar", 11, 11),
        ("GAP", "gap", 4, 5),
        ("GAP", "odd calendar", 6, 6),
        ("JUMP", "jump", 9, 9),
        ("STALE", "stale", 2, 8),
    ]
    assert report.symbols.loc["ENDED", ["last", "days"]].tolist() == [pd.Timestamp("2024-01-11"), 9]


def test_check_says_whether_dividends_are_included():
    prices = unadjusted(PAYS=[10, 10, 10], SPLIT=[20, 10, 10], RAW=[10, 10, 10])
    prices = with_column(prices, "adj_close", PAYS=[9.9, 9.9, 10], SPLIT=[10, 10, 10])
    dividends = plugfolio.data_check(prices).symbols["dividends"]
    assert dividends.to_dict() == {"PAYS": "included", "RAW": "unknown", "SPLIT": "none seen"}


def test_a_run_reports_only_findings_on_its_holdings():
    prices = typed(UP=[10, 11, 20, 21], DOWN=[10, 9, 4, 3.9])
    signal, backtest = {"name": "momentum", "days": 1}, {"fill": "same-close"}
    result = plugfolio.run(data=prices, signal=signal, backtest=backtest)
    assert result.findings[["symbol", "kind"]].values.tolist() == [["UP", "jump"]]
    assert "+82% in a day" in result.report()


@pytest.mark.parametrize(
    ("after", "kind"),
    [
        (51, "2-for-1"),
        (66, "3-for-2"),
        (14, "7-for-1"),
        (990, "1-for-10"),
        (900, "1-for-9"),
        (54.5, "2-for-1"),
    ],
)
def test_a_split_is_never_booked(after, kind):
    prices = unadjusted(A=[100, 100, 100, after], B=[5] * 4)
    with pytest.raises(
        InputError, match=f"A moves from 100 to {after} on 2024-01-04, like a {kind}"
    ):
        plugfolio.run(data=prices)
    for real in ("A 2024-01-04", "A", "all"):
        result = plugfolio.run(data=prices, backtest={"real_moves": real})
        assert result.metrics["total_return"] == pytest.approx((after / 100 - 1) / 2, rel=0.01)
    with pytest.raises(InputError):
        plugfolio.run(data=prices, backtest={"real_moves": ["A 2024-01-03", "B"]})


def test_a_split_in_a_yardstick_stops_the_run_too():
    prices = unadjusted(A=[101, 100, 100, 50], B=[5, 6, 6, 6])
    with pytest.raises(InputError, match="it is the benchmark"):
        plugfolio.run(data=prices, backtest={"benchmark": "A"})
    with pytest.raises(InputError, match="equally weighted universe holds it"):
        plugfolio.run(data=prices, signal={"name": "momentum", "days": 1})


def test_other_jumps_pass():
    assert plugfolio.run(data=unadjusted(A=[100, 100, 60])).metrics["total_return"] < -0.4
    assert plugfolio.run(data=typed(A=[100, 100, 50])).metrics["total_return"] < -0.5
    before = plugfolio.run(data=unadjusted(A=[100, 50, 51]), signal={"name": "momentum", "days": 1})
    assert any(
        "like splits" in warning and "A 2024-01-02" in warning for warning in before.warnings
    )


def test_convert(cli):
    source = write("in/KO.csv", "Datum;Schlusskurs;Stuecke\n15.01.2024;1.060,5;1.200\n")
    assert cli("data", "convert", "in", "--out", "long.csv").status == 0
    expected = "date,symbol,open,high,low,close,adj_close,volume\n2024-01-15,KO,,,,1060.5,,1200\n"
    assert Path("long.csv").read_text() == expected
    assert "exists already" in cli("data", "convert", "in", "--out", "long.csv").err
    assert "one of the files" in cli("data", "convert", "in", "--out", source, "--overwrite").err
    cli("data", "convert", "long.csv", "--out", "long.parquet")
    pd.testing.assert_frame_equal(
        plugfolio.data_convert("long.parquet"), plugfolio.data_convert("in")
    )


def test_real_faults_show(reference, cli):
    shown = cli("data", "check", reference / "data/sp500_2018.parquet").out.splitlines()

    def having(kind):
        return {line.split()[0] for line in shown if f", {kind}:" in line}

    assert having("odd calendar") == {"AET", "CA", "DXC", "ESRX", "PX"}
    assert {"PX", "COL", "CA"} <= having("jump") and having("thin") == {"CA", "COL"}


def test_a_split_behind_a_later_decision_is_a_warning():
    members = write("m.csv", "symbol,start_date,end_date\nA,2020-01-01,\nB,2024-01-08,\n")
    config = {
        "universe": {"membership": members},
        "signal": {"name": "momentum", "days": 2},
        "strategy": {"every": 1},
    }
    result = plugfolio.run(config, data=unadjusted(A=[5] * 7, B=[1] * 4 + [10] * 3))
    assert any(
        "like splits" in warning and "B 2024-01-05" in warning for warning in result.warnings
    )
