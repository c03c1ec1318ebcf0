"""Backtrader's broker, with the market's rules and a vectorised valuation."""

from typing import Any

import backtrader as bt
import numpy as np

from plugfolio.arrays import Floats, Ints
from plugfolio.config.model import Backtest
from plugfolio.data.market import Market
from plugfolio.engine.account import BASIS_POINT, cash_needed
from plugfolio.engine.feeds import Clock, LightAsset
from plugfolio.engine.orders import MarketOrder
from plugfolio.engine.rebalancer import Rebalancer


class Broker(bt.brokers.BackBroker):  # type: ignore[misc]
    """Backtrader still applies the slippage and commission, and keeps the cash and positions."""

    cash: float

    def __init__(self, market: Market, backtest: Backtest, first_row: int) -> None:
        super().__init__()
        self._market = market
        self._backtest = backtest
        self.clock = Clock(market, first_row - 1)
        self.assets = [LightAsset(market, s, self.clock) for s in range(len(market.symbols))]
        self.shares = np.zeros(len(self.assets))
        self.fills: list[tuple[int, int, float, float, float, float]] = []
        """Row, stock, shares, price, commission and the cost of slippage."""
        self.rebalancer = Rebalancer(market, backtest, self)
        self.owner: bt.Strategy = None

        self.set_cash(backtest.cash)
        # Its check of submitted orders uses yesterday's close, and rejects a fully invested basket.
        self.set_checksubmit(False)
        # Orders are sized at the price that fills them, so they fill in the bar that creates them.
        self.set_coo(True)
        self.setcommission(backtest.commission_bps * BASIS_POINT, percabs=True, stocklike=True)
        self.set_slippage_perc(backtest.slippage_bps * BASIS_POINT, slip_out=True)

    def next(self) -> None:
        """Advance one day."""
        self.clock.row += 1
        self.rebalancer.at_open(self.clock.row)
        self.rebalancer.at_close(self.clock.row)
        self._revalue()

    def retarget(self, weights: Floats) -> None:
        """Trade to these weights by the config's fill rule."""
        self.rebalancer.retarget(self.clock.row, weights)
        self._revalue()

    def weights(self) -> Floats:
        """Each symbol's share of equity at today's close."""
        return np.asarray(self.shares * self._market.close[self.clock.row] / self._value)

    def trade(self, stocks: Ints, sizes: Floats, prices: Floats, slips: bool = True) -> None:
        """Fill each trade as a Backtrader order."""
        # Backtrader opens no position that leaves the cash negative. The rebalancer has sized
        # these trades to what may be borrowed, so any shortfall is lent while they fill.
        needed = cash_needed(sizes, prices, self._backtest, slips)
        loan = 2 * max(float(needed[needed > 0].sum()) - self.cash, 0.0)
        self.cash += loan
        day = self.clock[0]
        for stock, size, price in zip(
            stocks.tolist(), sizes.tolist(), prices.tolist(), strict=True
        ):
            order = MarketOrder.accepted(self.owner, self.assets[stock], size, price, day)
            if slips:
                self._try_exec_market(order, price, price, price)
            else:
                self._execute(order, ago=0, price=price)
            if order.status == order.Margin:
                raise RuntimeError(f"Backtrader refused an order for {order.data._name}")
        self.cash -= loan

    def notify(self, order: Any) -> None:
        """Record a fill. Light assets cannot feed analyzers, so no notice is sent."""
        if order.status in (order.Completed, order.Partial):
            fill, stock = order.executed.exbits[-1], order.data.stock
            self.shares[stock] = fill.psize
            slippage = fill.size * (fill.price - order.created.price)
            self.fills.append((self.clock.row, stock, fill.size, fill.price, fill.comm, slippage))

    def _ococheck(self, order: Any) -> None:
        if order.ref in self._ocos:
            super()._ococheck(order)

    def _revalue(self) -> None:
        self._value = self._valuelever = self.rebalancer.equity(self._market.close[self.clock.row])
        self._valuemkt = self._valuemktlever = self._value - self.cash
        self._fundval = self._value / self._fundshares
