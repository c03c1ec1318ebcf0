import pandas as pd
import pytest

import plugfolio
from plugfolio import InputError
from tests.support.markets import factor_closes, typed, write

PRICES = typed(**{symbol: [10] * 8 for symbol in ("A", "B", "NA", "SPY", "^IX")})
CONSTITUENTS = (
    'Symbol,Name,Sector\nA,"A, Inc.",Health Care\nB,Bé,Energy\nNA,N,Health Care\nGONE,G,Energy\n'
)
MEMBERSHIP = "symbol,start_date,end_date\nA,2020-01-01,\nB,2024-01-03,2024-01-05\nB,2024-01-09,\n"


def run(data=PRICES, benchmark="SPY", **universe):
    return plugfolio.run(
        data=data, universe=universe, strategy={"every": 1}, backtest={"benchmark": benchmark}
    )


def held(result):
    return sorted(set(result.targets["symbol"]))


def test_default_listed_and_excluded():
    assert held(run()) == ["A", "B", "NA"]
    assert held(run(symbols=["SPY", "B"])) == ["B", "SPY"]
    assert held(run(exclude="NA")) == ["A", "B"]


def test_table_and_where():
    table = write("constituents.csv", CONSTITUENTS)
    assert held(run(table=table, where={"sector": "health care"})) == ["A", "NA"]
    result = run(table=table, where={"Sector": ["Energy", "Health Care"]})
    assert held(result) == ["A", "B", "NA"] and "leaves out: GONE" in result.warnings[0]
    with pytest.raises(InputError, match="Did you mean 'energy'"):
        run(table=table, where={"sector": "Enrgy"})
    with pytest.raises(InputError, match="Did you mean 'Sector'"):
        run(table=table, where={"sectr": "Energy"})
    typed_in = write("typed.csv", "Symbol ,Name ,Sector \nA,a,Energy.\nB,b,ENERGY\nNA,n,x\n")
    assert held(run(table=typed_in, where={"sector": "Energy"})) == ["A", "B"]
    assert held(run(table=write("list.txt", "Ticker\nB\n\nNA\n"))) == ["B", "NA"]
    with pytest.raises(InputError, match=r"line 6.*listed again"):
        run(table=write("twice.csv", CONSTITUENTS + "B,Bé,Utilities\n"))


def test_a_stock_is_eligible_only_while_a_member():
    result = run(membership=write("members.csv", MEMBERSHIP))
    targets = result.targets
    assert held(result) == ["A", "B"]
    assert list(targets["date"][targets["symbol"] == "B"].dt.day) == [3, 4, 9, 10]
    assert set(result.coverage) == {1} and not any("hindsight" in w for w in result.warnings)
    assert any("hindsight" in warning for warning in run().warnings)


def test_members_without_prices_keep_the_warning():
    result = run(membership=write("members.csv", MEMBERSHIP + "FAILED,2020-01-01,2024-01-04\n"))
    assert list(result.coverage[:4]) == pytest.approx([1 / 2, 1 / 2, 2 / 3, 1])
    assert any("hindsight" in warning and "50.0%" in warning for warning in result.warnings)
    assert "Share of the members" in result.report()


def test_most_correlated_judges_by_the_past_alone():
    closes = factor_closes(4, 90, 12)
    result = run(closes, "S000", most_correlated=3, correlation_days=20)
    for date, day in result.targets.groupby("date"):
        returns = closes.loc[:date].pct_change().tail(20)
        expected = returns.drop(columns="S000").corrwith(returns["S000"]).nlargest(3)
        assert set(day["symbol"]) == set(expected.index)


def test_a_benchmark_must_cover_the_run():
    with pytest.raises(InputError, match="no recent price on 2 days"):
        run(typed(A=[10] * 4, X=[None, None, 5, 5]), "X")


def test_real_membership(reference):
    data = reference / "data"

    def with_files(*names):
        return plugfolio.run(
            data={"path": [data / name for name in names]},
            universe={"membership": data / "membership.csv"},
            backtest={"start": "2018-01-01"},
        )

    result = with_files("sp500_2021.parquet")
    spells = pd.read_csv(data / "membership.csv", parse_dates=["start_date", "end_date"])
    bought = result.targets.reset_index().merge(spells)
    inside = (bought["date"] >= bought["start_date"]) & ~(bought["date"] >= bought["end_date"])
    assert inside.groupby(bought["index"]).any().sum() == len(result.targets)
    assert result.forced_closes[["symbol", "date"]].values.tolist() == [
        ["KSU", pd.Timestamp("2021-12-21")]
    ]
    longer = with_files("sp500_2021.parquet", "benchmarks.parquet")
    assert longer.metrics == result.metrics and longer.warnings == result.warnings
    pd.testing.assert_frame_equal(longer.equity, result.equity, check_exact=True)


def test_a_narrowed_universe_is_judged_by_its_own_members():
    members = write("members.csv", MEMBERSHIP)
    result = run(membership=members, symbols="A")
    assert set(result.coverage) == {1} and any("lacks 1 member" in w for w in result.warnings)
    with pytest.raises(InputError, match="the membership has no NA"):
        run(membership=members, symbols=["A", "NA"])
    table = write("constituents.csv", CONSTITUENTS)
    assert "membership has no row for 2 stocks" in run(membership=members, table=table).warnings[0]
    with pytest.raises(InputError, match="the table has no SPY"):
        run(table=table, symbols=["A", "SPY"], where={"sector": "Energy"})
