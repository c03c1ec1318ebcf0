"""A user's Backtrader strategy, with real feeds."""

import backtrader as bt
import numpy as np
import pandas as pd
import pytest

import plugfolio
from plugfolio import ComponentError, InputError, PortfolioStrategy
from tests.support.markets import FREE, candles, fills, long_bars, typed
from tests.support.plugins import install


class Crossing(bt.Strategy):
    params = (("period", 5),)
    analyzer_classes = (bt.analyzers.TradeAnalyzer,)

    def __init__(self):
        self.averages = {data: bt.ind.EMA(data, period=self.p.period) for data in self.datas}

    def next(self):
        for data, average in self.averages.items():
            if data.close[0] > average[0] and not self.getposition(data):
                self.buy(data, size=100)
            elif data.close[0] < average[0]:
                self.close(data)


def test_a_plain_strategy_equals_plain_backtrader():
    bars = long_bars(3, ragged=False).drop(columns="adj_close")
    cerebro = bt.Cerebro()
    for symbol, own in bars.groupby("symbol"):
        cerebro.adddata(bt.feeds.PandasData(dataname=own.set_index("date")), name=symbol)
    cerebro.broker.setcash(1e6)
    cerebro.broker.setcommission(commission=1e-4)
    cerebro.broker.set_slippage_perc(4e-4, slip_out=True)
    cerebro.addstrategy(Crossing, period=8)
    cerebro.addanalyzer(bt.analyzers.TradeAnalyzer)
    (plain,) = cerebro.run()
    result = plugfolio.run(data=bars, strategy=Crossing, set={"strategy.period": 8})
    assert result.metrics["final_equity"] == pytest.approx(cerebro.broker.getvalue(), rel=1e-12)
    ours, theirs = result.analyses["TradeAnalyzer"], plain.analyzers[0].get_analysis()
    assert ours.total.closed == theirs.total.closed > 20
    assert ours.pnl.net.total == pytest.approx(theirs.pnl.net.total)


@pytest.mark.parametrize("seed", range(4))
def test_ragged_data_leaks_nothing_and_trades_only_on_real_bars(seed):
    bars = long_bars(seed)
    whole = plugfolio.run(data=bars, strategy=Crossing)
    past = plugfolio.run(data=bars[bars["date"] <= "2020-02-10"], strategy=Crossing)
    pd.testing.assert_frame_equal(whole.equity.loc[:"2020-02-10"], past.equity)
    trades = whole.transactions[["date", "symbol"]]
    assert len(trades.merge(bars)) + len(whole.forced_closes) == len(trades)
    assert set(trades["symbol"]) == set(bars["symbol"])


class Follower(PortfolioStrategy):
    analyzer_classes = (bt.analyzers.TimeReturn, bt.analyzers.Transactions)

    def next(self):
        if self.is_decision_day:
            self.rebalance(self.decide().weights)


@pytest.mark.parametrize("fill", ["next-open", "next-close", "same-close"])
def test_real_feeds_give_the_light_engines_result(fill):
    config = {
        "signal": {"name": "momentum", "days": 5},
        "backtest": {"fill": fill},
        "data": long_bars(5),
    }
    rules = {"strategy.every": 4, "strategy.stop_loss": 0.03, "strategy.max_volume_share": 0.3}
    light, full = (
        plugfolio.run(config, set=rules),
        plugfolio.run(config, strategy=Follower, set=rules),
    )
    pd.testing.assert_frame_equal(light.transactions, full.transactions)
    returns = list(full.analyses["TimeReturn"].values())
    assert len(returns) == len(full.equity)
    if fill != "same-close":
        np.testing.assert_allclose(returns[1:], full.returns, atol=1e-12)


def once(action):
    class Once(PortfolioStrategy):
        def nextstart(self):
            action(self)

    return Once


@pytest.mark.parametrize(
    ("fill", "day", "price"), [("next-open", 2, 20), ("next-close", 2, 25), ("same-close", 1, 10)]
)
def test_own_market_orders_follow_the_fill(fill, day, price):
    strategy = once(lambda self: self.buy("A", size=3))
    result = plugfolio.run(
        data=candles(A=[10, (20, 25, 20, 25)]), strategy=strategy, backtest={"fill": fill, **FREE}
    )
    assert fills(result) == [(day, "A", 3, price)]


def test_the_broker_limits_gross_exposure():
    result = plugfolio.run(data=typed(A=[10, 10]), strategy=once(lambda self: self.sell(size=1e7)))
    assert result.transactions.empty and any("refused 1 order" in w for w in result.warnings)
    with pytest.raises(ComponentError, match="add up to 25"):
        plugfolio.run(data=typed(A=[10, 10]), strategy=once(lambda self: self.rebalance({"A": 25})))
    levered = plugfolio.run(
        data=typed(A=[10, 10]),
        strategy=once(lambda self: self.buy(size=150_000)),
        set={"strategy.leverage": 2},
    )
    assert list(levered.transactions["shares"]) == [150_000]


def test_reading_ahead_is_an_error():
    with pytest.raises(
        ComponentError, match=r"strategy 'once' .* on 2024-01-01: it read a feed .* the future"
    ):
        plugfolio.run(data=typed(A=[10, 11]), strategy=once(lambda self: self.data.close[1]))


def test_a_registered_class_takes_its_params_from_the_config(tmp_path, monkeypatch):
    source = """
    import backtrader as bt

    class BuyOnce(bt.Strategy):
        params = {"shares": 1, "lookback": 2}

        def nextstart(self):
            self.buy(size=self.p.shares)

    @hookimpl
    def plugfolio_strategies():
        return [BuyOnce]
    """
    install(source, "acme", tmp_path, monkeypatch)
    config = {
        "data": typed(A=[9, 10, 11]),
        "strategy": {"name": "buy-once", "shares": 7},
        "backtest": FREE,
    }
    assert fills(plugfolio.run(config, out="out")) == [(3, "A", 7, 11)]
    with pytest.raises(InputError, match="Did you mean 'shares'"):
        plugfolio.run(config, set={"strategy.share": 2})
    with pytest.raises(InputError, match="state of its own"):
        plugfolio.orders(config, cash=1)


def own_orders(action, bars, fill="next-open", **rules):
    settings = {f"strategy.{key}": value for key, value in rules.items()}
    backtest = {"fill": fill, "cash": 10_000, **FREE}
    return plugfolio.run(
        data=candles(A=bars), strategy=once(action), backtest=backtest, set=settings
    )


def test_no_exit_fills_at_a_price_from_before_the_entry():
    at_close = own_orders(
        lambda self: self.buy(size=50), [100, (112, 115, 99, 100)], "next-close", take_profit=0.1
    )
    limit = own_orders(
        lambda self: self.buy(size=50, exectype=bt.Order.Limit, price=100),
        [110, (112, 112, 99, 99)],
        take_profit=0.1,
    )
    breakout = own_orders(
        lambda self: self.buy(size=50, exectype=bt.Order.Stop, price=100),
        [90, (85, 101, 80, 99)],
        stop_loss=0.1,
    )
    assert fills(at_close) == fills(limit) == fills(breakout) == [(2, "A", 50, 100)]


def test_an_exit_cancels_the_strategys_own_orders():
    def bracket(self):
        self.buy_bracket(size=50, exectype=bt.Order.Market, stopprice=85, limitprice=130)

    assert fills(own_orders(bracket, [100, 100, 95, 88, 84], stop_loss=0.1))[1:] == [
        (4, "A", -50, 88)
    ]
    assert fills(own_orders(bracket, [100, 100, 95, 88, 84]))[1:] == [(5, "A", -50, 84)]


def test_a_limit_order_cannot_pass_the_gross_limit():
    result = own_orders(
        lambda self: self.sell(size=10_000, exectype=bt.Order.Limit, price=100), [100, 100]
    )
    assert result.transactions.empty


def test_own_weights_are_hedged_and_a_warm_up_is_reported():
    strategy, backtest = once(lambda self: self.rebalance({"A": 0.4})), {"benchmark": "X"}
    result = plugfolio.run(
        data=typed(A=[5, 5], X=[9, 9]),
        strategy=strategy,
        backtest=backtest,
        set={"strategy.hedge": "value"},
    )
    assert list(result.targets["weight"]) == [0.4, -0.4]
    assert any(
        "cash for 4 days" in w for w in plugfolio.run(data=long_bars(1), strategy=Crossing).warnings
    )
