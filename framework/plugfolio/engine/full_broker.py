"""The broker for a strategy that has real feeds and places orders of its own."""

from typing import Any

import backtrader as bt
import numpy as np

from plugfolio.data.market import LONGEST_BRIDGE
from plugfolio.engine.broker import Broker
from plugfolio.engine.feeds import Clock, LightAsset
from plugfolio.engine.orders import LeanOrder
from plugfolio.experiment import Experiment

# Orders are sized at one close and fill at another price, so the limit needs some slack.
_GROSS_SLACK = 1.05


class FullBroker(Broker):
    """Backtrader's queue of orders and its notices, under the same rules as targets."""

    def __init__(self, experiment: Experiment, clock: Clock) -> None:
        super().__init__(experiment, clock)
        self.refused_orders = 0
        self.placed: list[tuple[int, int, float, float]] = []
        self._at_close = False
        self.set_filler(self._size_within_cap)

    def buy(self, *arguments: Any, **options: Any) -> Any:
        return None if self._warming_up else super().buy(*arguments, **options)

    def sell(self, *arguments: Any, **options: Any) -> Any:
        return None if self._warming_up else super().sell(*arguments, **options)

    def submit(self, order: Any, check: bool = True) -> Any:
        if not isinstance(order, LeanOrder):
            self.placed.append((self.clock.row, order.data.stock, order.size, order.price or 0.0))
        return super().submit(order, check)

    def add_cash(self, cash: float) -> None:
        raise ValueError("add_cash is not supported, since a deposit would count as a return")

    @property
    def _warming_up(self) -> bool:
        return self.clock.row < self.experiment.first_row

    def end_day(self) -> None:
        if self._backtest.fill == "same-close":
            for order in list(self.pending):
                if order.exectype == bt.Order.Market and order.active() and order.alive():
                    self.pending.remove(order)
                    self._try_exec(order)
                    if order.alive():
                        self.pending.append(order)
                    elif order.status == order.Completed:
                        self._bracketize(order)
        super().end_day()

    def exit(
        self, stock: int, size: float, level: float, stop: bool, bar: tuple[float, float, float]
    ) -> float:
        # The strategy's own orders were meant for the position that this closes.
        for order in [order for order in self.pending if order.data.stock == stock]:
            self.cancel(order)
        return super().exit(stock, size, level, stop, bar)

    def _match_own_orders(self, at_close: bool) -> None:
        self._at_close, missing = at_close, self._market.days_missing[self.clock.row]
        for order in [o for o in self.pending if missing[o.data.stock] > LONGEST_BRIDGE]:
            self.cancel(order)
        if self.pending:
            bt.brokers.BackBroker.next(self)

    def _try_exec(self, order: Any) -> None:
        row, stock = self.clock.row, order.data.stock
        if self._market.days_missing[row, stock] or self.rebalancer.room[stock] <= 0:
            return
        at_open = self._backtest.fill == "next-open" and self._market.open_of(row, stock) > 0
        if order.exectype == bt.Order.Market and at_open != self._at_close:
            price = order.data.open[0] if at_open else order.data.close[0]
            self._try_exec_market(order, price, price, price)
        elif order.exectype == bt.Order.Close and self._at_close:
            self._try_exec_market(order, *[order.data.close[0]] * 3)
        elif order.exectype not in (bt.Order.Market, bt.Order.Close) and not self._at_close:
            super()._try_exec(order)

    def _execute(self, order: Any, ago: int, price: float, **options: Any) -> None:
        if isinstance(order, LeanOrder):  # The rebalancer has sized it.
            super()._execute(order, ago, price, **options)
        elif self._too_large(order, price):
            order.margin()
            self.notify(order)
            self._ococheck(order)
            self._bracketize(order, cancel=True)
        else:
            # A short sale needs no cash, and a purchase may borrow what leverage allows.
            loan = max(self._rules.leverage - 1, 0) * self._value if order.isbuy() else -self.cash
            with self._lending(max(loan, 0.0)):
                super()._execute(order, ago, price, **options)

    def _too_large(self, order: Any, price: float) -> bool:
        """Backtrader has no margin rule, and would accept short sales of any size."""
        marks = self._market.close[self.clock.row - 1].copy()
        marks[order.data.stock] = price
        after = self.shares.copy()
        after[order.data.stock] += order.executed.remsize
        gross = np.abs(after) @ marks
        limit = self._rules.leverage * self.experiment.config.allocator.gross_limit * _GROSS_SLACK
        return bool(
            gross > np.abs(self.shares) @ marks and gross > limit * self.rebalancer.equity(marks)
        )

    def _size_within_cap(self, order: Any, price: float, ago: int) -> float:
        size: float = abs(order.executed.remsize)
        if isinstance(order, LeanOrder):  # The rebalancer has applied the cap.
            return size
        size = min(size, float(self.rebalancer.room[order.data.stock]))
        self.rebalancer.room[order.data.stock] -= size
        return size

    def notify(self, order: Any) -> None:
        super().notify(order)
        self.refused_orders += order.status == order.Margin
        if not isinstance(order.data, LightAsset):
            self.notifs.append(order.clone())
