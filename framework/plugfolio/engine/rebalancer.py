"""The rules that turn target weights into trades, whichever account books them."""

from dataclasses import dataclass

import numpy as np

from plugfolio.arrays import Floats, Ints, Mask
from plugfolio.config.model import Backtest
from plugfolio.data.market import LONGEST_BRIDGE, Market
from plugfolio.engine.account import Account, cash_needed

# A change below this share of equity is rounding error, not a trade.
_DUST = 1e-10
# Purchases leave this share of the cash, so that rounding never takes it below zero.
_CASH_MARGIN = 1e-12


@dataclass(frozen=True)
class ForcedClose:
    """A holding that was closed because its prices ended."""

    row: int
    stock: int
    price: float


class Rebalancer:
    """Holds each stock's target until the stock next trades, and sizes the order at that price."""

    def __init__(self, market: Market, backtest: Backtest, account: Account) -> None:
        self._market = market
        self._backtest = backtest
        self._account = account
        self._opens = market.columns.get("open") if backtest.fill == "next-open" else None
        self._targets = np.zeros(len(market.symbols))
        self._waiting = np.zeros(len(market.symbols), dtype=bool)
        self._unfunded = np.zeros(0, dtype=np.int64)
        self._ends_by_row = _ends_by_row(market)
        self.forced_closes: list[ForcedClose] = []
        self.fills_without_open = 0

    def equity(self, prices: Floats) -> float:
        """Cash plus holdings at these prices."""
        return self._account.cash + float(self._account.shares @ prices)

    def retarget(self, row: int, weights: Floats) -> None:
        """Replace all targets with those decided at this row's close."""
        self._targets = weights
        self._waiting = (weights != 0) | (self._account.shares != 0)
        if self._backtest.fill == "same-close":
            self._fill_at_close(row)

    def at_open(self, row: int) -> None:
        """Fill the waiting targets of the stocks that open."""
        if self._opens is None or not self._waiting.any():
            return
        opened = ~np.isnan(self._opens[row]) & (self._market.days_missing[row] == 0)
        # A stock that has not opened is worth its previous close: today's is still to come.
        prices = np.where(opened, self._opens[row], self._market.close[row - 1])
        _, self._unfunded = self._fill(opened, prices)

    def at_close(self, row: int) -> None:
        """Close the holdings whose prices have ended, and fill the targets that still wait."""
        if (ended := self._ends_by_row.get(row)) is not None:
            self._close_ended(row, ended)
        if self._waiting.any():
            self._fill_at_close(row)
        self._unfunded = self._unfunded[:0]

    def _fill_at_close(self, row: int) -> None:
        quoted = self._market.days_missing[row] == 0
        if not (self._waiting & quoted).any():
            return
        # A sale that had no open pays now for the purchases that were cut short at the open.
        self._waiting[self._unfunded] = True
        traded, _ = self._fill(quoted, self._market.close[row])
        if self._backtest.fill == "next-open":
            self.fills_without_open += len(np.setdiff1d(traded, self._unfunded))

    def _close_ended(self, row: int, ended: Ints) -> None:
        self._waiting[ended] = False
        held = ended[self._account.shares[ended] != 0]
        shares = self._account.shares[held]
        prices = self._market.close[row, held] * (
            1 - self._backtest.delisting_haircut * (shares > 0)
        )
        self._account.trade(held, -shares, prices, slips=False)
        self.forced_closes += map(ForcedClose, [row] * len(held), held.tolist(), prices.tolist())

    def _fill(self, tradable: Mask, all_prices: Floats) -> tuple[Ints, Ints]:
        """Trade towards the targets. Return the stocks traded, and those that cash cut short."""
        account = self._account
        stocks = np.flatnonzero(self._waiting & tradable)
        equity = self.equity(all_prices)
        if not len(stocks) or equity <= 0:
            return stocks[:0], stocks[:0]
        self._waiting[stocks] = False
        prices, held = all_prices[stocks], account.shares[stocks]
        wanted = self._targets[stocks] * equity / prices
        matters = (np.abs(wanted - held) * prices > _DUST * equity) | ((wanted == 0) & (held != 0))
        stocks, prices, held, wanted = (a[matters] for a in (stocks, prices, held, wanted))

        kept = np.clip(wanted, np.minimum(held, 0), np.maximum(held, 0))
        for sizes in (kept - held, np.minimum(wanted - kept, 0)):  # Reductions, then short sales.
            account.trade(stocks[sizes != 0], sizes[sizes != 0], prices[sizes != 0])

        buys = np.maximum(wanted - kept, 0)
        cost = float(cash_needed(buys, prices, self._backtest).sum())
        borrowed = self._targets.sum() - 1
        budget = (account.cash + (borrowed * equity if borrowed > 1e-9 else 0)) * (1 - _CASH_MARGIN)
        scale = 1.0 if cost <= budget else budget / cost if budget > _DUST * equity else 0.0
        buying = buys * scale > 0
        account.trade(stocks[buying], buys[buying] * scale, prices[buying])
        return stocks, stocks[buys > 0] if scale < 1 else stocks[:0]


def _ends_by_row(market: Market) -> dict[int, Ints]:
    """For each day, the stocks whose gap has just become too long to bridge."""
    ended = market.days_missing == LONGEST_BRIDGE + 1
    return {int(row): np.flatnonzero(ended[row]) for row in np.flatnonzero(ended.any(axis=1))}
