"""The rules that turn target weights into trades, whichever account books them."""

from dataclasses import dataclass

import numpy as np

from plugfolio.arrays import Floats, Ints, Mask
from plugfolio.components.rules import TradingRules
from plugfolio.config.model import Backtest
from plugfolio.data.market import Market
from plugfolio.engine.account import Account
from plugfolio.engine.outcome import Hindrance, Rebalance
from plugfolio.engine.sizing import (
    BASIS_POINT,
    DUST,
    affordable_share,
    cash_needed,
    inside_band,
    part_kept,
)


@dataclass(frozen=True)
class ForcedClose:
    """A holding that was closed because its prices ended."""

    row: int
    stock: int
    price: float


class Rebalancer:
    """Holds each stock's target until the stock next trades, and sizes the order at that price."""

    def __init__(
        self, market: Market, backtest: Backtest, rules: TradingRules, account: Account
    ) -> None:
        self._market, self._backtest, self._rules, self._account = market, backtest, rules, account
        self._opens = market.columns.get("open") if backtest.fill == "next-open" else None
        self._ends_by_row = market.ends_by_row
        stocks = len(market.symbols)
        self._targets = np.zeros(stocks)
        self._waiting = np.zeros(stocks, dtype=bool)
        self._unfunded = np.zeros(stocks, dtype=bool)
        """Purchases that the cash cut short. They go on when a delayed sale fills."""
        self._limits = np.full(stocks, np.nan)
        self.room = np.full(stocks, np.inf)
        """The shares that the volume cap still allows today."""
        self.rebalances: list[Rebalance] = []
        self.forced_closes: list[ForcedClose] = []
        self.fills_without_open = 0

    def equity(self, prices: Floats) -> float:
        """Cash plus holdings at these prices."""
        return self._account.cash + float(self._account.shares @ prices)

    def weights(self, row: int) -> Floats:
        """Each symbol's share of equity at this row's close."""
        close = self._market.close[row]
        return np.asarray(self._account.shares * close / self.equity(close))

    def retarget(self, row: int, weights: Floats, only: Mask | None = None) -> None:
        """Take the targets decided at this row's close: for all stocks, or for `only` some."""
        self.finish()
        held = self.weights(row)
        changed = ((weights != 0) | (held != 0)) & (True if only is None else only)
        resting = changed & inside_band(weights, held, self._rules)
        hindrances = np.where(resting, int(Hindrance.BAND), 0)
        self.rebalances.append(Rebalance(row, held, weights, held.copy(), hindrances))
        others = False if only is None else self._waiting & ~only
        self._targets, self._waiting = weights.copy(), (changed & ~resting) | others
        self._unfunded[:] = False
        if self._rules.entry_limit is not None:
            self._limits = self._market.close[row] * (
                1 + np.sign(weights) * self._rules.entry_limit
            )
            if self._rules.hedge:
                self._limits[self._market.benchmark] = np.nan
        if self._backtest.fill == "same-close":
            self._fill_at_close(row)

    def finish(self) -> None:
        """Note the targets of the last decision that still wait."""
        self._hinder(self._waiting, Hindrance.UNFINISHED)

    def has_work(self, row: int) -> bool:
        """Whether a target waits, or a stock's prices end on this day."""
        return row in self._ends_by_row or bool(self._waiting.any())

    def start_day(self, row: int) -> None:
        """Renew the volume cap."""
        if self._rules.max_volume_share:
            self.room = self._rules.max_volume_share * self._market.adjusted_volume(row)

    def at_open(self, row: int) -> None:
        """Fill the waiting targets of the stocks that open."""
        if self._opens is None or not self._waiting.any():
            return
        opened = ~np.isnan(self._opens[row]) & (self._market.days_missing[row] == 0)
        # A stock that has not opened is worth its previous close: today's is still to come.
        prices = np.where(opened, self._opens[row], self._market.close[row - 1])
        self._fill(row, opened, prices, at_open=True)

    def at_close(self, row: int) -> None:
        """Close the holdings whose prices have ended, and fill the targets that still wait."""
        if (ended := self._ends_by_row.get(row)) is not None:
            self._close_ended(row, ended)
        if self._waiting.any():
            self._fill_at_close(row)

    def abandon(self, stock: int, side: float) -> None:
        """An exit rule has fired: drop a target on that side, and sell whatever is left."""
        if self._targets[stock] * side >= 0 or not self._waiting[stock]:
            self._hinder(stock, Hindrance.EXITED if self._waiting[stock] else Hindrance(0))
            if self.rebalances and self._waiting[stock]:
                self.rebalances[-1].reached[stock] = 0.0
            self._targets[stock], self._unfunded[stock] = 0.0, False
            self._waiting[stock] = self._account.shares[stock] != 0

    def _hinder(self, stocks: Ints | Mask | int, hindrance: Hindrance) -> None:
        if self.rebalances:
            self.rebalances[-1].hindrances[stocks] |= int(hindrance)

    def _fill_at_close(self, row: int) -> None:
        quoted = self._market.days_missing[row] == 0
        self._hinder(self._waiting & ~quoted, Hindrance.NO_PRICE)
        before = self._account.shares.copy()
        self._fill(row, quoted, self._market.close[row], at_open=False)
        if self._backtest.fill == "next-open":
            no_open = True if self._opens is None else np.isnan(self._opens[row])
            self.fills_without_open += int(np.sum((self._account.shares != before) & no_open))

    def _close_ended(self, row: int, ended: Ints) -> None:
        self._hinder(ended[self._waiting[ended]], Hindrance.ENDED)
        self._waiting[ended] = self._unfunded[ended] = False
        held = ended[self._account.shares[ended] != 0]
        shares = self._account.shares[held]
        haircuts = self._backtest.delisting_haircut * (shares > 0)
        prices = self._market.close[row, held] * (1 - haircuts)
        self._account.trade(held, -shares, prices, limits=prices)
        self.forced_closes += map(ForcedClose, [row] * len(held), held.tolist(), prices.tolist())

    def _fill(self, row: int, tradable: Mask, prices: Floats, at_open: bool) -> None:
        """Trade the waiting stocks towards their targets: reductions, short sales, purchases."""
        self._hinder(self._waiting & tradable & (self.room <= 0), Hindrance.VOLUME)
        tradable, equity = tradable & (self.room > 0), self.equity(prices)
        due = self._waiting & tradable
        if not due.any() or equity <= 0:
            return
        stocks = np.flatnonzero(due | (self._unfunded & tradable))
        own, held = prices[stocks], self._account.shares[stocks]
        wanted = self._targets[stocks] * equity / own
        settled = (np.abs(wanted - held) * own <= DUST * equity) & (wanted != 0)
        wanted = np.where(settled, held, wanted)
        reductions = np.where(due[stocks], part_kept(held, wanted) - held, 0.0)
        self._waiting[stocks] = False
        reductions = self._within_cap(stocks, reductions)
        self._trade(stocks, reductions, own, None)

        increases = np.where(self._waiting[stocks], 0.0, wanted - part_kept(held, wanted))
        increases[~due[stocks] & (not (reductions < 0).any())] = 0.0
        if increases.any():
            self._increase(
                row, stocks[increases != 0], increases[increases != 0], prices, equity, at_open
            )
        touched = stocks[due[stocks] | (increases != 0)]
        if self.rebalances:
            self.rebalances[-1].reached[touched] = (self._account.shares * prices / equity)[touched]

    def _increase(
        self,
        row: int,
        stocks: Ints,
        sizes: Floats,
        all_prices: Floats,
        equity: float,
        at_open: bool,
    ) -> None:
        prices, limits, fills = all_prices[stocks], None, np.ones(len(stocks), dtype=bool)
        if self._rules.entry_limit is not None:
            sides, limits = np.sign(sizes), self._limits[stocks]
            beyond = sides * prices > sides * limits
            reached = np.zeros(len(stocks), dtype=bool)
            if at_open:  # The order then rests at its limit for the day.
                high, low = self._market.high_and_low(row, stocks)
                reached = sides * np.where(sides > 0, low, high) <= sides * limits
            fills = ~beyond | reached
            sizes, prices = (
                np.where(beyond, sizes * prices / limits, sizes),
                np.where(beyond, limits, prices),
            )
            self._hinder(stocks[~fills], Hindrance.LIMIT)
        sizes = self._within_cap(stocks, sizes)
        self._waiting[stocks[~fills]] = False
        self._trade(stocks, np.minimum(sizes, 0) * fills, prices, limits)

        # Cash is set aside for every order, since at the open nobody knows which limits will fill.
        buys = np.maximum(sizes, 0)
        cost = float(cash_needed(buys, prices, self._backtest, limits).sum())
        share = affordable_share(cost, self._account.cash, self._targets, equity)
        self._trade(stocks, buys * share * fills, prices, limits)
        self._unfunded[stocks] = (buys > 0) & fills & (share < 1)
        if share < 1:
            rate = (self._backtest.commission_bps + self._backtest.slippage_bps) * BASIS_POINT
            by_costs = (1 - share) * cost <= (2 * rate * self._rules.leverage + 1e-9) * equity
            self._hinder(self._unfunded, Hindrance.COSTS if by_costs else Hindrance.CASH)

    def _within_cap(self, stocks: Ints, sizes: Floats) -> Floats:
        """The sizes cut to the volume cap. A stock that is cut waits again."""
        if not self._rules.max_volume_share:
            return sizes
        room = self.room[stocks]
        capped = stocks[np.abs(sizes) > room]
        self._waiting[capped] = True
        self._hinder(capped, Hindrance.VOLUME)
        return np.clip(sizes, -room, room)

    def _trade(self, stocks: Ints, sizes: Floats, prices: Floats, limits: Floats | None) -> None:
        some = sizes != 0
        if some.any():
            own_limits = None if limits is None else limits[some]
            self._account.trade(stocks[some], sizes[some], prices[some], own_limits)
            self.room[stocks] -= np.abs(sizes)
