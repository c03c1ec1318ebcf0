"""Backtrader's broker, with the market's rules and a vectorised valuation."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import backtrader as bt
import numpy as np

from plugfolio.arrays import Floats, Ints
from plugfolio.engine.exits import Exits
from plugfolio.engine.feeds import Clock, LightAsset
from plugfolio.engine.orders import LeanOrder
from plugfolio.engine.rebalancer import Rebalancer
from plugfolio.engine.sizing import BASIS_POINT, cash_needed
from plugfolio.experiment import Experiment


class Broker(bt.brokers.BackBroker):  # type: ignore[misc]
    """Backtrader still matches each order, charges its costs, and keeps the cash and positions."""

    cash: float

    def __init__(self, experiment: Experiment, clock: Clock) -> None:
        super().__init__()
        self.experiment, self.clock = experiment, clock
        market, backtest = experiment.market, experiment.config.backtest
        self._market, self._backtest, self._rules = market, backtest, experiment.config.strategy
        self.assets: list[Any] = [LightAsset(market, s, clock) for s in range(len(market.symbols))]
        self.shares = np.zeros(len(self.assets))
        self.entry_prices = np.zeros(len(self.assets))
        self.late_entries = np.full(len(self.assets), np.nan)
        """The quoted price at which a position was opened or increased after today's open."""
        self.closing_prices = np.full(len(self.assets), np.nan)
        """The price of the fill that last closed each position."""
        self.fills: list[tuple[int, int, float, float, float, float]] = []
        """Row, stock, shares, price, commission and the cost of slippage."""
        self.interest = 0.0
        """What was paid overnight, less what was earned."""
        self.rebalancer = Rebalancer(market, backtest, self._rules, self)
        self.exits = Exits(market, self._rules, self) if self._rules.has_exits else None
        self._unslipped: float | None = None

        self.set_cash(backtest.cash)
        # Its check of submitted orders uses yesterday's close, and rejects a fully invested basket.
        self.set_checksubmit(False)
        # Orders are sized at the price that fills them, so they fill in the bar that creates them.
        self.set_coo(True)
        self.setcommission(backtest.commission_bps * BASIS_POINT, percabs=True, stocklike=True)
        self.set_slippage_perc(backtest.slippage_bps * BASIS_POINT, slip_out=True)

    def next(self) -> None:
        """Advance one day."""
        self.clock.row = row = self.clock.row + 1
        if row < self.experiment.first_row:
            return
        self._accrue_interest(row)
        self.rebalancer.start_day(row)
        if self.exits:
            self.late_entries[:] = np.nan
            self.exits.at_open(row)
        self.rebalancer.at_open(row)
        self._match_own_orders(at_close=False)
        if self.exits:
            self.exits.during_day(row)
        self._match_own_orders(at_close=True)
        self.rebalancer.at_close(row)
        if self.exits:
            self.exits.note_positions()
        self._get_value()

    def end_day(self) -> None:
        """Value the account after the strategy has acted on the close."""
        self._get_value()

    def _match_own_orders(self, at_close: bool) -> None:
        """A strategy without feeds places none."""

    def _accrue_interest(self, row: int) -> None:
        """By calendar days, on the balances at the previous close."""
        rules = self._rules
        rate = rules.cash_rate if self.cash > 0 else rules.financing_rate
        self.interest = 0.0
        if row > self.experiment.first_row and (rate or rules.borrow_fee):
            short = -float(np.minimum(self.shares, 0) @ self._market.close[row - 1])
            years = (self.clock[0] - self.clock[-1]) / 365
            self.interest = (short * rules.borrow_fee - self.cash * rate) * years
            self.cash -= self.interest

    def trade(self, stocks: Ints, sizes: Floats, prices: Floats, limits: Floats | None) -> None:
        """Fill each trade as a Backtrader market order, or a limit order where it has a limit."""
        needed = cash_needed(sizes, prices, self._backtest, limits)
        own_limits = [np.nan] * len(stocks) if limits is None else limits.tolist()
        lines = zip(stocks.tolist(), sizes.tolist(), prices.tolist(), own_limits, strict=True)
        day = self.clock[0]
        with self._lending(2 * max(float(needed[needed > 0].sum()) - self.cash, 0.0)):
            for stock, size, price, limit in lines:
                if limit != limit:
                    order = LeanOrder.accepted(
                        self.assets[stock], size, bt.Order.Market, price, day
                    )
                    self._try_exec_market(order, price, price, price)
                else:
                    order = LeanOrder.accepted(self.assets[stock], size, bt.Order.Limit, limit, day)
                    self._try_exec_limit(order, price, np.inf, 0.0, limit)
                _require_filled(order)

    def exit(
        self, stock: int, size: float, level: float, stop: bool, bar: tuple[float, float, float]
    ) -> float:
        """Match a stop or limit order against the bar's first, high and low; return its price."""
        kind = bt.Order.Stop if stop else bt.Order.Limit
        order = LeanOrder.accepted(self.assets[stock], size, kind, level, self.clock[0])
        first, high, low = bar
        if stop:
            self._try_exec_stop(order, first, high, low, level, first)
        else:
            self._try_exec_limit(order, first, np.inf if size > 0 else high, low, level)
        _require_filled(order)
        return float(order.executed.price)

    @contextmanager
    def _lending(self, loan: float) -> Iterator[None]:
        """Backtrader opens no position on borrowed cash, so lend what the rules allow meanwhile."""
        self.cash += loan
        yield
        self.cash -= loan

    # With slip_out, which keeps the day's range from capping slippage, Backtrader would also
    # fill a limit order beyond its limit.
    def _slip_up(self, pmax: float, price: float, doslip: bool = True, lim: bool = False) -> float:
        self._unslipped = price
        slipped: float = super()._slip_up(pmax, price, doslip, lim)
        return min(slipped, pmax) if lim else slipped

    def _slip_down(
        self, pmin: float, price: float, doslip: bool = True, lim: bool = False
    ) -> float:
        self._unslipped = price
        slipped: float = super()._slip_down(pmin, price, doslip, lim)
        return max(slipped, pmin) if lim else slipped

    def notify(self, order: Any) -> None:
        """Record a fill. Light assets cannot feed analyzers, so no notice is sent."""
        if order.status in (order.Completed, order.Partial):
            fill, stock = order.executed.exbits[-1], order.data.stock
            self.shares[stock], self.entry_prices[stock] = fill.psize, fill.pprice
            quoted = self._unslipped or fill.price
            slippage = fill.size * (fill.price - quoted)
            if not fill.psize:
                self.closing_prices[stock] = fill.price
            elif (
                self.exits and fill.opened and quoted != self._market.open_of(self.clock.row, stock)
            ):
                self.late_entries[stock] = quoted
            self.fills.append((self.clock.row, stock, fill.size, fill.price, fill.comm, slippage))
        self._unslipped = None

    def _ococheck(self, order: Any) -> None:
        if order.ref in self._ocos:
            super()._ococheck(order)

    def _get_value(self, datas: list[Any] | None = None, lever: bool = False) -> float:
        close = self._market.close[self.clock.row]
        if datas:  # Backtrader's own version would store this as the whole portfolio's value.
            return float(sum(self.shares[data.stock] * close[data.stock] for data in datas))
        self._value = self._valuelever = self.rebalancer.equity(close)
        self._valuemkt = self._valuemktlever = self._value - self.cash
        self._fundval = self._value / self._fundshares
        return self._value


def _require_filled(order: Any) -> None:
    if order.status != order.Completed:
        raise RuntimeError(f"Backtrader did not fill an order for {order.data._name}")
