"""The trading rules in plain Backtrader: its own feeds, broker, filler and resting orders."""

import backtrader as bt
import numpy as np

# Backtrader's broker never lends, so it is given extra cash that the strategy does not count.
CREDIT = 1e7


class NextOpen(bt.Strategy):
    params = (("targets", None), ("rules", None), ("fee", 0), ("slip", 0))

    def start(self):
        self.waiting, self.resting, self.best, self.equity, self.fills = {}, {}, {}, [], []
        self.entries = []

    def rule(self, name):
        return self.p.rules.get(name) or 0

    def cash(self):
        return self.broker.getcash() - CREDIT

    def held(self, data):
        return self.getposition(data).size

    def notify_order(self, order):
        for fill in order.executed.iterpending():
            self.fills.append((bt.num2date(fill.dt), order.data._name, fill.size, fill.price))
        if order.alive():
            return
        if not self.held(order.data):
            self.best.pop(order.data, None)

    def next(self):
        self.equity.append(self.broker.getvalue() - CREDIT)
        for order in self.entries:
            self.cancel(order)
        for data in self.datas:
            if side := np.sign(self.held(data)):
                earlier = self.best.get(data, (side, data.close[0]))
                best = earlier[1] if earlier[0] == side else data.close[0]
                self.best[data] = (side, side * max(side * best, side * data.close[0]))
        if (targets := self.p.targets.get(self.datetime.datetime())) is not None:
            self.net, self.waiting = sum(targets.values()), {}
            for data in self.datas:
                target, now = (
                    targets.get(data._name, 0),
                    self.held(data) * data.close[0] / self.equity[-1],
                )
                if not (target * now > 0 and abs(target - now) < self.rule("no_trade_band")):
                    self.waiting[data] = target

    def next_open(self):
        if not self.equity:
            return
        self.pay_interest()
        self.free, self.entries = self.cash(), []
        self.book = {data: self.getposition(data).clone() for data in self.datas}
        for data, orders in self.resting.items():
            self.let_a_gap_exit(data, orders)
        self.trade_to_targets()
        for data, position in self.book.items():
            if position.size:
                self.protect(data, position)

    def pay_interest(self):
        years = (self.data.datetime[0] - self.data.datetime[-1]) / 365
        rate = self.rule("cash_rate" if self.cash() > 0 else "financing_rate")
        short = sum(min(self.held(data), 0) * data.close[-1] for data in self.datas)
        self.broker.cash += (self.cash() * rate + short * self.rule("borrow_fee")) * years

    def expect(self, data, size, price):
        """Keep ahead of the broker, which fills only after `next_open`."""
        price *= 1 + np.sign(size) * self.p.slip
        self.free -= size * price + abs(size) * price * self.p.fee
        self.book[data].update(size, price)

    def let_a_gap_exit(self, data, orders):
        side, gapped = np.sign(self.held(data)), None
        for order in (order for order in orders if order.alive()):
            beyond = side * (data.open[0] - order.created.price)
            if beyond >= 0 if order.exectype == bt.Order.Limit else beyond <= 0:
                gapped = order
        for order in orders:
            if gapped is None:
                self.cancel(order)
        if gapped is not None:
            self.expect(data, -self.held(data), data.open[0])
            self.best.pop(data, None)
            if self.waiting.get(data, 0) * side >= 0:
                self.waiting.pop(data, None)
        orders.clear()

    def trade_to_targets(self):
        equity = self.free + sum(p.size * data.open[0] for data, p in self.book.items())
        buys, waiting, self.waiting = {}, self.waiting, {}
        for data, target in waiting.items():
            change = target * equity / data.open[0] - self.book[data].size
            limit = None
            if "entry_limit" in self.p.rules and change > 0:
                limit = data.close[-1] * (1 + self.rule("entry_limit"))
                change *= data.open[0] / min(data.open[0], limit)
            room = self.rule("max_volume_share") * data.volume[0] or np.inf
            if abs(change) > room:
                self.waiting[data] = target
            if change > 1e-6 and (short := -self.book[data].size) > 0:
                self.buy(data, min(change, short))
                self.expect(data, min(change, short), data.open[0])
                change -= min(change, short)
            if change < -1e-6:
                self.entries.append(self.sell(data, -change))
                self.expect(data, max(change, -room), data.open[0])
            elif change > 1e-6:
                buys[data] = (min(change, room), limit)
        cost = sum(size * min(d.open[0], limit or np.inf) for d, (size, limit) in buys.items())
        budget = self.free + max(getattr(self, "net", 0) - 1, 0) * equity
        for data, (size, limit) in buys.items():
            size *= min(1, budget / (cost * (1 + self.p.slip) * (1 + self.p.fee)))
            kind = bt.Order.Market if limit is None else bt.Order.Limit
            self.entries.append(self.buy(data, size, price=limit, exectype=kind))
            self.expect(data, size, data.open[0])

    def protect(self, data, position):
        side, entry = np.sign(position.size), position.price
        place = self.sell if side > 0 else self.buy
        orders = self.resting.setdefault(data, [])
        if stop := self.rule("stop_loss"):
            orders.append(
                place(data, position.size, entry * (1 - side * stop), exectype=bt.Order.Stop)
            )
        if trail := self.rule("trailing_stop"):
            earlier, best = self.best.get(data, (side, entry))
            best = side * max(side * entry, side * best) if earlier == side else entry
            orders.append(
                place(data, position.size, best, exectype=bt.Order.StopTrail, trailpercent=trail)
            )
        if gain := self.rule("take_profit"):
            first = orders[0] if orders else None
            orders.append(
                place(
                    data,
                    position.size,
                    entry * (1 + side * gain),
                    exectype=bt.Order.Limit,
                    oco=first,
                )
            )


def run_idiomatic(bars, targets, rules, commission_bps, slippage_bps):
    """The equity at each close, and the fills."""
    cerebro = bt.Cerebro(cheat_on_open=True, stdstats=False)
    for symbol, own in bars[bars["date"] >= min(targets)].groupby("symbol"):
        cerebro.adddata(bt.feeds.PandasData(dataname=own.set_index("date")), name=symbol)
    broker, fee, slip = cerebro.broker, commission_bps / 1e4, slippage_bps / 1e4
    broker.setcash(1e6 + CREDIT)
    broker.set_checksubmit(False)
    broker.setcommission(commission=fee)
    broker.set_slippage_perc(slip, slip_out=True)
    if share := rules.get("max_volume_share"):
        broker.set_filler(
            lambda order, price, ago: min(abs(order.executed.remsize), share * order.data.volume[0])
        )
    cerebro.addstrategy(NextOpen, targets=targets, rules=rules, fee=fee, slip=slip)
    (strategy,) = cerebro.run()
    return strategy.equity, strategy.fills
