"""The rules of the simulation, on random ragged markets and configs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import plugfolio
from tests.support.ledger import Ledger
from tests.support.markets import long_bars

TABLES = ("equity", "positions", "transactions", "targets", "forecasts")
SMALL = {"horizon": 3, "delays": 3, "snapshots": 9}
SIGNALS = [
    {"name": "momentum", "days": 4},
    {"name": "gedmd", "graph": {"days": 10, "min_correlation": 0.0}, **SMALL},
    {"name": "dmd", **SMALL},
    {"name": "classic-dmd", "snapshots": 12, "horizon": 2, "rank": 2},
]
SELECTS = [{"threshold": 0.0}, {"top": 3}, {"top": 2, "bottom": 2}, {"top": 2, "threshold": 0.01}]
seeds = st.integers(0, 10_000)
configs = st.fixed_dictionaries(
    {
        "signal": st.sampled_from(SIGNALS),
        "select": st.sampled_from(SELECTS),
        "strategy": st.fixed_dictionaries(
            {"every": st.sampled_from([1, 3, 8, "week", "month"]), "offset": st.integers(0, 2)}
        ),
        "backtest": st.fixed_dictionaries(
            {
                "fill": st.sampled_from(["next-open", "next-close", "same-close"]),
                "commission_bps": st.sampled_from([0, 1, 30]),
                "slippage_bps": st.sampled_from([0, 4, 50]),
                "delisting_haircut": st.sampled_from([0, 0.3]),
            }
        ),
    }
)

OPTIONS = {
    "stop_loss": [0.01, 0.04],
    "trailing_stop": [0.03],
    "take_profit": [0.03],
    "entry_limit": [0.0, 0.005],
    "no_trade_band": [0.02],
    "max_volume_share": [0.05, 0.5],
    "leverage": [0.5, 2.0],
    "hedge": ["value", "beta"],
    "borrow_fee": [0.2],
    "financing_rate": [0.1],
    "cash_rate": [0.05],
    "tranches": [3],
}
ALLOCATORS = [
    {"name": "equal-weight"},
    {"name": "min-variance", "days": 10, "max_weight": 0.4},
    {"name": "mean-variance", "days": 10, "max_turnover": 0.3},
    {"name": "mean-variance", "days": 10, "long_short": True, "risk_aversion": 20, "net": 0.5},
]


@st.composite
def configs_with_options(draw):
    config = draw(configs)
    rules = draw(
        st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in OPTIONS.items()})
    )
    if config["strategy"]["every"] == 1:
        rules.pop("tranches", None)
    config["strategy"] |= {"hedge_days": 8, **rules}
    config["backtest"]["benchmark"] = "S000"
    return config | {"allocator": draw(st.sampled_from(ALLOCATORS))}


any_config = st.one_of(configs, configs_with_options(), configs_with_options())


def run(config, bars, **options):
    return plugfolio.run(config, data=bars, **{"cache": False, "jobs": 1, **options})


def assert_same(one, other, until=pd.Timestamp.max):
    for name in TABLES:
        frames = [getattr(result, name) for result in (one, other)]
        frames = [frame.reset_index() if name == "equity" else frame for frame in frames]
        assert_frame_equal(
            *(frame[frame["date"] <= until] for frame in frames), rtol=1e-11, atol=1e-8
        )


@settings(max_examples=3 * settings.default.max_examples)
@given(seeds, configs)
def test_fills_and_equity_equal_a_plain_ledger(seed, config):
    bars = long_bars(seed)
    result = run(config, bars)
    targets = {decision.date: decision.weights.to_dict() for decision in result.decisions}
    fill, fee, slip, haircut = (
        config["backtest"][key]
        for key in ("fill", "commission_bps", "slippage_bps", "delisting_haircut")
    )
    ledger = Ledger(bars, fill, fee, slip, haircut=haircut).run(targets, min(targets))
    np.testing.assert_allclose(result.equity["equity"], list(ledger.equity.values()), rtol=1e-10)
    expected = pd.DataFrame(ledger.fills, columns=result.transactions.columns)
    assert_frame_equal(result.transactions, expected, check_dtype=False, rtol=1e-7, atol=1e-6)


@given(seeds, any_config, st.integers(15, 65))
def test_the_future_changes_nothing(seed, config, day):
    bars, other = long_bars(seed), long_bars(seed + 1, stocks=8)
    cut = pd.bdate_range("2020-01-01", periods=70)[day]
    past, whole = bars[bars["date"] <= cut], run(config, bars)
    assert_same(whole, run(config, past), cut)
    assert_same(whole, run(config, pd.concat([past, other[other["date"] > cut]])), cut)


@given(seeds, any_config)
def test_the_order_of_rows_and_symbols_changes_nothing(seed, config):
    bars = long_bars(seed)
    backwards = {
        "symbols": sorted(set(bars["symbol"]) - {config["backtest"].get("benchmark")}, reverse=True)
    }
    shuffled = bars.sample(frac=1, random_state=seed)
    assert_same(run(config, bars), run(config, shuffled, universe=backwards))


@given(seeds, any_config)
def test_the_books_balance(seed, config):
    result = run(config, long_bars(seed))
    equity, trades = result.equity, result.transactions

    def by_day(values, dates):
        return values.groupby(dates).sum().reindex(equity.index, fill_value=0)

    held = by_day(result.positions["value"], result.positions["date"])
    np.testing.assert_allclose(held + equity["cash"], equity["equity"], rtol=1e-12)
    paid = by_day(trades["shares"] * trades["price"] + trades["commission"], trades["date"])
    np.testing.assert_allclose(
        1e6 - (paid + result.books.interest).cumsum(), equity["cash"], atol=1e-6
    )
    rules = result.config.strategy
    if (result.targets["weight"] > 0).all():
        assert (result.positions["value"] > 0).all()
        assert rules.leverage > 1 or (equity["cash"] >= 0).all()
    if rules.max_volume_share:
        forced = trades.merge(result.forced_closes[["date", "symbol"]], how="left", indicator=True)
        traded = trades[forced["_merge"] == "left_only"].assign(size=trades["shares"].abs())
        days = (
            traded.groupby(["date", "symbol"], as_index=False)["size"].sum().merge(long_bars(seed))
        )
        allowed = rules.max_volume_share * days["volume"] * days["close"] / days["adj_close"]
        assert (days["size"] <= allowed * (1 + 1e-12)).all()


@given(seeds, configs)
def test_the_equal_weight_yardstick_equals_backtrader_holding_everything(seed, config):
    result = run(config | {"select": {"top": 99}}, long_bars(seed))
    np.testing.assert_allclose(result.universe_equity, result.equity["equity"], rtol=1e-10)


@settings(max_examples=10)
@given(seeds, any_config)
def test_cached_and_parallel_runs_agree_exactly(seed, config):
    bars = long_bars(seed)
    plain = run(config, bars)
    for options in ({"cache": True}, {"cache": True}, {"jobs": 2}):
        other = run(config, bars, **options)
        for name in TABLES:
            assert_frame_equal(getattr(plain, name), getattr(other, name), check_exact=True)


@pytest.mark.parametrize("name", ["gedmd", "dmd", "classic-dmd", "momentum", "min-variance"])
def test_bundled_configs_run_offline(name):
    result = plugfolio.run(name)
    assert result.metrics["trades"] > 100 and result.config.name == name


@given(seeds, any_config, st.integers(1, 99))
def test_orders_on_cut_data_give_the_backtests_targets(seed, config, which):
    config["strategy"].pop("tranches", None)
    bars = long_bars(seed)
    bars["adj_close"] = bars["close"]
    config["backtest"]["fill"] = "next-open"  # So that the close's holdings are those decided on.
    result = run(config, bars)
    decision = result.decisions[which % len(result.decisions)]
    trades = result.transactions[result.transactions["date"] <= decision.date]
    shares = trades.groupby("symbol")["shares"].sum().loc[lambda held: held.abs() > 1e-6]
    holdings = shares.reset_index().assign(entry_price=50.0, entry_date=decision.date)
    orders = plugfolio.orders(
        config,
        data=bars[bars["date"] <= decision.date],
        holdings=holdings,
        cash=result.equity.loc[decision.date, "cash"],
    )
    targets = orders.set_index("symbol")["target_weight"].loc[lambda weight: weight != 0]
    assert targets.to_dict() == pytest.approx(decision.weights.to_dict(), abs=1e-6)
    assert orders.attrs["is_decision_day"]


@given(seeds, configs_with_options())
def test_every_fill_lies_inside_its_bar(seed, config):
    config["backtest"]["slippage_bps"] = 0
    result = run(config, long_bars(seed))
    trades = result.transactions.merge(long_bars(seed))
    quoted = trades["price"] * trades["close"] / trades["adj_close"]
    assert quoted.between(trades["low"] * (1 - 1e-12), trades["high"] * (1 + 1e-12)).all()
