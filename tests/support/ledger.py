"""The rules of the simulation as a plain ledger: dictionaries and loops, no product code."""

import math
from collections import defaultdict


class Ledger:
    def __init__(self, bars, fill, commission_bps, slippage_bps, cash=1_000_000.0, haircut=0.0):
        self.fill, self.cash, self.haircut = fill, cash, haircut
        self.fee, self.slip = commission_bps / 1e4, slippage_bps / 1e4
        self.bars = defaultdict(dict)
        for bar in bars.itertuples():
            scale = bar.adj_close / bar.close
            self.bars[bar.date][bar.symbol] = {"open": bar.open * scale, "close": bar.adj_close}
        self.shares, self.last, self.silent = defaultdict(float), {}, {}
        self.waiting, self.unfunded, self.fills, self.equity = {}, {}, [], {}

    def run(self, targets, start):
        """`targets` maps each decision day to weights by symbol."""
        for day in sorted(self.bars):
            self.day, today = day, self.bars[day]
            if self.fill == "next-open":
                opens = {s: bar["open"] for s, bar in today.items() if not math.isnan(bar["open"])}
                self.trade_to_targets(opens)
            closes = {symbol: bar["close"] for symbol, bar in today.items()}
            self.last |= closes
            self.end_silent_holdings(closes)
            self.trade_to_targets(closes)
            if self.day in targets:
                self.net, self.unfunded = sum(targets[self.day].values()), {}
                self.waiting = {s: 0.0 for s, held in self.shares.items() if held} | targets[
                    self.day
                ]
                if self.fill == "same-close":
                    self.trade_to_targets(closes)
            if self.day >= start:
                self.equity[self.day] = self.worth({})
        return self

    def worth(self, prices):
        marks = self.last | prices
        return self.cash + sum(held * marks[s] for s, held in self.shares.items() if held)

    def book(self, symbol, size, price, slip):
        price *= 1 + math.copysign(slip, size)
        fee = abs(size) * price * self.fee
        self.cash -= size * price + fee
        self.shares[symbol] += size
        self.fills.append((self.day, symbol, size, price, fee))

    def end_silent_holdings(self, closes):
        for symbol in sorted(self.last):
            self.silent[symbol] = 0 if symbol in closes else self.silent[symbol] + 1
            if self.silent[symbol] == 6:
                self.waiting.pop(symbol, None)
                self.unfunded.pop(symbol, None)
                if held := self.shares[symbol]:
                    self.book(symbol, -held, self.last[symbol] * (1 - self.haircut * (held > 0)), 0)

    def trade_to_targets(self, prices):
        equity = self.worth(prices)
        weights = {s: self.waiting.pop(s) for s in sorted(self.waiting) if s in prices}
        wanted = {s: weight * equity / prices[s] for s, weight in weights.items()}
        wanted = {
            s: size
            for s, size in wanted.items()
            if size == 0 or abs(size - self.shares[s]) * prices[s] > 1e-10 * equity
        }
        earlier = len(self.fills)
        for symbol, size in wanted.items():
            held = self.shares[symbol]
            if held and size * held <= 0:
                self.book(symbol, -held, prices[symbol], self.slip)
            elif abs(size) < abs(held):
                self.book(symbol, size - held, prices[symbol], self.slip)
        if any(size < 0 for _, _, size, _, _ in self.fills[earlier:]):
            for s, weight in self.unfunded.items():
                if s in prices and weight * equity / prices[s] > self.shares[s]:
                    weights[s], wanted[s] = weight, weight * equity / prices[s]
        more = {s: size - self.shares[s] for s, size in sorted(wanted.items())}
        more = {s: size for s, size in more.items() if abs(size) * prices[s] > 1e-11 * equity}
        for symbol, size in more.items():
            if size < 0:
                self.book(symbol, size, prices[symbol], self.slip)
        buys = {symbol: size for symbol, size in more.items() if size > 0}
        if not buys:
            return
        cost = sum(size * prices[s] for s, size in buys.items()) * (1 + self.slip) * (1 + self.fee)
        budget = self.cash + max(self.net - 1, 0) * equity
        scale = min(1, budget / cost)
        for symbol, size in buys.items():
            if budget > 1e-10 * equity:
                self.book(symbol, size * scale, prices[symbol], self.slip)
            self.unfunded.pop(symbol, None)
            if scale < 1:
                self.unfunded[symbol] = weights[symbol]
