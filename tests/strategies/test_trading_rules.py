"""Each trading rule: by hand, and against idiomatic Backtrader."""

import numpy as np
import pandas as pd
import pytest

import plugfolio
from plugfolio import InputError
from tests.support.idiomatic import run_idiomatic
from tests.support.markets import FREE, candles, factor_closes, fills, long_bars, typed, with_column

MOMENTUM = {"name": "momentum", "days": 1, "horizon": 1}
SHORT = {"signal": MOMENTUM, "select": {"bottom": 1}}


def run(data, fill="same-close", backtest=None, tables=None, **rules):
    settings = {"cash": 1000, "fill": fill, **FREE, **(backtest or {})}
    return plugfolio.run(
        tables or {}, data=data, strategy={"every": 100, **rules}, backtest=settings
    )


@pytest.mark.parametrize(
    ("rules", "bar", "price"),
    [
        ({"stop_loss": 0.1}, (95, 96, 89, 94), 90),
        ({"stop_loss": 0.1}, (80, 99, 70, 98), 80),
        ({"stop_loss": 0.1}, (95, 96, 90.1, 94), None),
        ({"take_profit": 0.2}, (110, 125, 105, 108), 120),
        ({"take_profit": 0.2}, (130, 135, 105, 108), 130),
        ({"stop_loss": 0.1, "take_profit": 0.2}, (100, 125, 85, 124), 90),
    ],
)
def test_a_long_position_exits_once(rules, bar, price):
    result = run(candles(A=[100, bar, 100, 100]), **rules)
    assert fills(result) == [(1, "A", 10, 100), *([(2, "A", -10, price)] if price else [])]
    assert not any("triggered on closes" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("rules", "bar", "price"),
    [
        ({"stop_loss": 0.1}, (105, 112, 104, 106), 110),
        ({"stop_loss": 0.1}, (120, 121, 100, 101), 120),
        ({"take_profit": 0.2}, (90, 91, 75, 88), 80),
        ({"stop_loss": 0.1, "take_profit": 0.2}, (100, 115, 70, 71), 110),
    ],
)
def test_a_short_position_exits(rules, bar, price):
    result = run(candles(A=[100, 100, bar, 100]), tables=SHORT, **rules)
    assert fills(result) == [(2, "A", -10, 100), (3, "A", 10, price)]


def test_a_trailing_stop_follows_the_best_close():
    result = run(
        candles(A=[100, (100, 150, 100, 120), 110, (110, 111, 100, 109), 50]), trailing_stop=0.1
    )
    assert fills(result) == [(1, "A", 10, 100), (4, "A", -10, 108)]
    assert result.exits.iloc[0].tolist()[1:] == ["A", "stop", 108, pytest.approx(108)]


def test_a_stop_slips_and_a_limit_never_slips_past_itself():
    slipping = {"slippage_bps": 100}
    assert (
        fills(run(candles(A=[100, (99, 99, 80, 85)]), backtest=slipping, stop_loss=0.1))[1][3]
        == 90.9 * 0.99
    )
    assert fills(run(candles(A=[100, 121.5]), backtest=slipping, take_profit=0.2))[1][3] == 121.2


def test_a_stop_guards_the_day_of_entry():
    result = run(candles(A=[90, (100, 101, 85, 95)]), "next-open", stop_loss=0.1)
    assert fills(result) == [(2, "A", 10, 100), (2, "A", -10, 90)]


def test_close_only_data_triggers_on_closes_and_says_so():
    result = run(typed(A=[100, 91, 85, 70]), stop_loss=0.1)
    assert fills(result)[1:] == [(3, "A", -10, 85)]
    assert "triggered on closes" in result.report()


def test_no_leftover_order_opens_a_position():
    sold_by_rebalance = run(
        candles(A=[90, 100, 99, 50, 500]),
        tables={"signal": MOMENTUM},
        every=1,
        stop_loss=0.1,
        take_profit=0.2,
        backtest={"end": "2024-01-04"},
    )
    assert fills(sold_by_rebalance) == [(2, "A", 10, 100), (3, "A", -10, 99)]
    stopped_before_its_order = run(candles(A=[100, 100, 80]), "next-open", every=1, stop_loss=0.1)
    assert fills(stopped_before_its_order) == [(2, "A", 10, 100), (3, "A", -10, 80)]
    assert stopped_before_its_order.rebalances["reason"][1] == "closed by an exit rule first"


def test_a_stop_waits_for_a_real_bar():
    result = run(candles(A=[100, None, 70], B=[10] * 3), stop_loss=0.1)
    assert fills(result)[2:] == [(3, "A", -5, 70)]


@pytest.mark.parametrize(
    ("bar", "price"),
    [((101, 120, 101, 110), 101), ((110, 112, 101, 111), 102), ((110, 112, 103, 111), None)],
)
def test_an_entry_limit(bar, price):
    result = run(candles(A=[100, bar, 90]), "next-open", entry_limit=0.02)
    assert fills(result) == ([(2, "A", 1000 / price, price)] if price else [])
    assert result.rebalances["reason"][0] in (
        ("", "scaled to pay the costs") if price else ("beyond the entry limit",)
    )


def test_a_late_entry_takes_no_profit_from_before_it():
    result = run(
        candles(A=[100, (130, 130, 99, 101)]), "next-open", entry_limit=0.0, take_profit=0.1
    )
    assert fills(result) == [(2, "A", 10, 100)]


def test_a_volume_cap_spreads_orders_and_stops_over_days():
    prices = with_column(candles(A=[100] * 4 + [80] * 3), "volume", A=[40, 0, 40, 40, 70, 70, 70])
    result = run(prices, max_volume_share=0.1, stop_loss=0.1)
    assert [(day, shares) for day, _, shares, _ in fills(result)] == [
        (1, 4),
        (3, 4),
        (4, 2),
        (5, -7),
        (8, -3),
    ]
    assert "volume cap" in result.rebalances["reason"][0]
    with pytest.raises(InputError, match="needs volume"):
        run(typed(A=[1, 2]), max_volume_share=0.1)


def test_a_no_trade_band():
    result = run(typed(A=[10, 11, 15], B=[10, 10, 10]), every=1, no_trade_band=0.05)
    assert fills(result)[2:] == [(3, "A", 625 / 15 - 50, 15), (3, "B", 12.5, 10)]
    assert set(result.rebalances["reason"][2:4]) == {"inside the no-trade band"}


def test_leverage_pays_interest_by_calendar_days():
    result = run(typed(A=[10] * 5 + [11]), leverage=2, financing_rate=0.365)
    assert fills(result) == [(1, "A", 200, 10)]
    assert result.equity["equity"].iloc[-1] == pytest.approx(2200 - 1000 * 1.001**4 * 1.003)
    assert result.metrics["interest"] == pytest.approx(1000 * (1.001**4 * 1.003 - 1))


def test_cash_earns_and_shorts_pay_on_their_current_value():
    result = run(typed(A=[10, 10, 12, 12]), tables=SHORT, borrow_fee=0.73, cash_rate=0.365)
    assert list(result.equity["cash"]) == pytest.approx([2000, 2000 + 2 - 2, 2000 + 2 - 2.4])
    assert any("no fee" in warning for warning in run(typed(A=[10, 10]), tables=SHORT).warnings)


@pytest.mark.parametrize(("hedge", "weight"), [("value", -1.5), ("beta", -3)])
def test_a_hedge(hedge, weight):
    index = np.array([0.01, -0.02, 0.03, 0.01])
    prices = typed(
        A=list(np.cumprod([10, *(1 + 2 * index)])), X=list(np.cumprod([50, *(1 + index)]))
    )
    result = run(
        prices,
        backtest={"benchmark": "X"},
        hedge=hedge,
        hedge_days=3,
        leverage=1.5,
        stop_loss=0.0001,
    )
    assert result.decisions[0].weights.to_dict() == pytest.approx({"A": 1.5, "X": weight})
    assert result.weights().iloc[0].to_dict() == pytest.approx({"A": 1.5, "X": weight})
    assert "X" not in set(result.exits["symbol"])
    with pytest.raises(InputError, match=r"needs a \[backtest\] benchmark"):
        run(prices, hedge=hedge)


def test_tranches_equal_the_mean_of_their_schedules_with_fewer_trades():
    closes, tables = (
        factor_closes(1, 120, 8),
        {"signal": {"name": "momentum", "days": 9}, "select": {"top": 4}},
    )
    split = run(closes, tables=tables, every=12, tranches=3)
    alone = [run(closes, tables=tables, every=12, offset=offset) for offset in (0, 4, 8)]
    for curve in ("Strategy", "Equal weight"):
        np.testing.assert_allclose(
            split.curves[curve], np.mean([one.curves[curve] for one in alone], axis=0), rtol=1e-9
        )
    assert split.metrics["trades"] < sum(one.metrics["trades"] for one in alone)


def test_another_tranche_does_not_buy_back_what_a_stop_sold():
    result = run(typed(A=[100, 50, 50], B=[10, 10, 10]), every=4, tranches=2, stop_loss=0.1)
    assert fills(result)[2:] == [(2, "A", -5, 50), (3, "B", -6.25, 10), (3, "A", 3.75, 50)]


@pytest.mark.parametrize(
    ("rules", "select", "slippage"),
    [
        ({}, {"top": 2, "bottom": 2}, 20),
        ({"stop_loss": 0.03}, {"top": 2, "bottom": 2}, 20),
        ({"trailing_stop": 0.04}, {"top": 2, "bottom": 2}, 20),
        # Backtrader's own slippage would pass a limit, so limit orders are compared without.
        ({"take_profit": 0.04}, {"top": 2, "bottom": 2}, 0),
        ({"stop_loss": 0.04, "take_profit": 0.05}, {"top": 3}, 0),
        ({"entry_limit": 0.002}, {"top": 3}, 0),
        ({"no_trade_band": 0.02}, {"top": 4}, 20),
        ({"max_volume_share": 0.1, "leverage": 0.4}, {"top": 3}, 20),
        ({"leverage": 2.5, "financing_rate": 0.08}, {"top": 3}, 20),
        ({"borrow_fee": 0.1, "cash_rate": 0.04}, {"top": 2, "bottom": 2}, 20),
        ({"hedge": "beta", "hedge_days": 10, "borrow_fee": 0.02}, {"top": 3}, 20),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_engine_equals_idiomatic_backtrader(rules, select, slippage, seed):
    bars = long_bars(seed, days=120, stocks=7, ragged=False)
    bars["adj_close"] = bars["close"]
    result = plugfolio.run(
        data=bars,
        signal={"name": "momentum", "days": 10},
        select=select,
        strategy={"every": 7, **rules},
        backtest={"commission_bps": 10, "slippage_bps": slippage, "benchmark": "S006"},
    )
    targets = {day.date.to_pydatetime(): day.weights.to_dict() for day in result.decisions}
    equity, expected = run_idiomatic(bars, targets, rules, 10, slippage)
    np.testing.assert_allclose(result.equity["equity"], equity, rtol=1e-9)
    expected = pd.DataFrame(expected, columns=["date", "symbol", "shares", "price"])
    ours, theirs = (
        t.groupby(["date", "symbol"])["shares"].sum() for t in (result.transactions, expected)
    )
    pd.testing.assert_series_equal(ours, theirs, atol=1e-5, check_index_type=False)
    assert result.exits.empty == (not result.config.strategy.has_exits)


def test_a_stop_after_a_late_top_up_fills_inside_the_bar():
    prices = candles(
        A=[100, 100, 120, 140, 150, (152, 153, 134, 140)], B=[100, 100, 120, 140, 160, 165]
    )
    result = run(prices, "next-open", every=4, entry_limit=0.0, trailing_stop=0.1)
    assert list(result.exits["price"]) == pytest.approx([135])


def test_a_tranche_is_credited_with_the_price_of_its_exit():
    prices = candles(A=[100, 100, 100, (100, 100, 89, 90), 200], B=[100] * 5)
    result = run(prices, every=8, tranches=2, stop_loss=0.1)
    # Each tranche has 475: one keeps 250 in B, and the other puts half of its 475 there.
    assert result.decisions[-1].weights["B"] == pytest.approx((250 + 237.5) / 950)
