"""Each rule of the simulation, on prices small enough to work by hand."""

import pandas as pd
import pytest

import plugfolio
from tests.support.markets import FREE, fills, typed, with_column

MOMENTUM = {"name": "momentum", "days": 1, "horizon": 1}


def run(data, fill="same-close", every=100, backtest=None, **tables):
    settings = {"cash": 1000, "fill": fill, **FREE, **(backtest or {})}
    return plugfolio.run(data=data, strategy={"every": every}, backtest=settings, **tables)


@pytest.mark.parametrize(
    ("fill", "expected", "equity"),
    [
        ("same-close", (1, "A", 100, 10), [1000, 2500, 3000]),
        ("next-open", (2, "A", 50, 20), [1000, 1250, 1500]),
        ("next-close", (2, "A", 40, 25), [1000, 1000, 1200]),
    ],
)
def test_each_fill(fill, expected, equity):
    result = run(with_column(typed(A=[10, 25, 30]), "open", A=[9, 20, 28]), fill)
    assert fills(result) == [expected]
    assert list(result.equity["equity"]) == pytest.approx(equity)


def test_a_full_basket_fills_despite_costs_and_a_gap():
    prices = with_column(typed(A=[10, 12], B=[20, 30]), "open", A=[10, 12], B=[20, 30])
    result = run(prices, "next-open", backtest={"commission_bps": 100, "slippage_bps": 200})
    spent = 500 / 1.01
    assert fills(result) == [(2, "A", spent / 12.24, 12.24), (2, "B", spent / 30.6, 30.6)]
    assert list(result.transactions["commission"]) == pytest.approx([spent * 0.01] * 2)
    assert 0 <= result.equity["cash"].iloc[-1] < 1e-6
    assert result.metrics["slippage"] == pytest.approx(2 * spent * 0.02 / 1.02)


def test_opens_are_scaled_like_the_adjusted_close():
    prices = with_column(typed(A=[100, 110]), "open", A=[100, 104]).assign(adj_close=[50, 55])
    assert fills(run(prices, "next-open")) == [(2, "A", 1000 / 52, 52)]


def test_a_bar_without_an_open_fills_at_its_close_and_says_so():
    result = run(typed(A=[10, 20]), "next-open")
    assert fills(result) == [(2, "A", 50, 20)]
    assert any("1 order filled at the close" in warning for warning in result.warnings)


def test_a_sale_without_an_open_still_pays_for_the_purchase():
    prices = typed(A=[9, 10, 10, 10], B=[10, 10, 20, 25])
    prices = with_column(prices, "open", A=[9, 10, 10, None], B=[10, 10, 20, 22])
    result = run(prices, "next-open", 1, signal=MOMENTUM, select={"top": 1})
    assert fills(result) == [(3, "A", 100, 10), (4, "A", -100, 10), (4, "B", 40, 25)]


def test_same_close_trades_on_the_last_bar_and_sells_first():
    result = run(typed(B=[9, 10, 10], A=[10, 10, 20]), every=1, signal=MOMENTUM, select={"top": 1})
    assert fills(result) == [(2, "B", 100, 10), (3, "B", -100, 10), (3, "A", 50, 20)]


def test_an_order_waits_for_a_real_bar():
    result = run(typed(A=[10] * 5, B=[10, None, None, 25, 25]), "next-close")
    assert fills(result) == [(2, "A", 50, 10), (4, "B", 20, 25)]


def test_five_missing_days_are_bridged():
    result = run(typed(A=[10] * 8, B=[10, *[None] * 5, 12, 12]))
    assert list(result.equity["equity"]) == pytest.approx([1000] * 6 + [1100] * 2)
    assert result.forced_closes.empty


def test_a_longer_gap_closes_the_holding_on_its_sixth_day():
    result = run(
        typed(A=[10] * 10, B=[10, 8, *[None] * 7, 3]), backtest={"delisting_haircut": 0.25}
    )
    assert fills(result)[-1] == (10, "B", -50, 6)
    assert list(result.equity["equity"]) == pytest.approx([1000] + [900] * 6 + [800] * 3)
    closed = result.forced_closes.iloc[0]
    assert (closed["next_date"], closed["next_price"]) == (pd.Timestamp("2024-01-12"), 3)


def test_eligibility_needs_todays_price_and_unbroken_history():
    prices = typed(
        A=[10] * 12,
        B=[10] * 12,
        C=[10] * 12,
        BRIDGED=[10] * 9 + [None, 10, 10],
        HALTED=[10] * 11 + [None],
        LATE=[None] * 10 + [10, 10],
        BROKEN=[10] * 4 + [None] * 6 + [10, 10],
    )
    made = plugfolio.forecast(data=prices, signal={"name": "momentum", "days": 2})
    assert list(made.index) == ["A", "B", "BRIDGED", "C"]


def test_a_stray_quote_and_the_benchmark_add_no_days():
    prices = typed(
        A=[10, 10, None, 10, None], B=[10, 10, None, 10, None], C=[10] * 4 + [None], X=[5] * 5
    )
    result = run(prices, backtest={"benchmark": "X"})
    assert [date.day for date in result.equity.index] == [1, 2, 4]
    assert set(result.positions["symbol"]) == {"A", "B", "C"}


def test_nothing_selected_holds_cash():
    result = run(typed(A=[9, 10, 9, 5]), every=1, signal=MOMENTUM)
    assert fills(result) == [(2, "A", 100, 10), (3, "A", -100, 9)]
    assert list(result.equity["cash"].iloc[1:]) == pytest.approx([900, 900])


@pytest.mark.parametrize(
    ("select", "expected"),
    [
        ({"threshold": 0.05}, {"A": 0.5, "B": 0.5}),
        ({"top": 4}, dict.fromkeys("ABCD", 0.25)),
        ({"top": 3, "threshold": 0.15}, {"A": 1}),
        ({"top": 1, "bottom": 1}, {"A": 0.5, "E": -0.5}),
        ({"bottom": 2}, {"D": -0.5, "E": -0.5}),
        ({"top": 4, "bottom": 4}, dict.fromkeys("ABCD", 0.2) | {"E": -0.2}),
    ],
)
def test_selection(select, expected):
    prices = typed(A=[10, 12], B=[10, 11], C=[10, 10], D=[10, 9], E=[10, 8])
    targets = run(prices, signal=MOMENTUM, select=select).targets
    assert dict(zip(targets["symbol"], targets["weight"], strict=True)) == expected


def test_an_account_that_reaches_zero_stops():
    result = run(typed(A=[11, 10, 15, 21, 5]), signal=MOMENTUM, select={"bottom": 1})
    assert list(result.equity["equity"]) == pytest.approx([1000, 500, -100])
    assert "reached zero on 2024-01-04" in result.warnings[0]
    assert "reached zero" in result.report()


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ({}, "01-10 02-01 03-01 04-01"),
        ({"offset": 2}, "01-10 02-05 03-05 04-03"),
        ({"offset": 10}, "01-10 01-15 02-15 03-15"),
        ({"every": "quarter"}, "01-10 04-01"),
        ({"every": 25}, "01-10 02-14 03-20"),
        ({"every": 25, "offset": 3}, "01-10 01-15 02-19 03-25"),
    ],
)
def test_schedule(strategy, expected):
    result = plugfolio.run(
        data=typed(A=[1] * 70), strategy=strategy, backtest={"start": "2024-01-10"}
    )
    assert " ".join(result.targets["date"].dt.strftime("%m-%d")) == expected


def test_a_week_starts_on_its_first_trading_day():
    result = run(typed(A=[1] * 5 + [None] + [1] * 5), every="week")
    assert list(result.targets["date"].dt.day) == [1, 9, 15]
