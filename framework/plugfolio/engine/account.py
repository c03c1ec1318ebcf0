"""What the rebalancer needs of an account, and one kept in plain arrays."""

from typing import Protocol

import numpy as np

from plugfolio.arrays import Floats, Ints
from plugfolio.config.model import Backtest
from plugfolio.engine.sizing import cash_needed


class Account(Protocol):
    """Cash and shares, by column of the market."""

    cash: float
    shares: Floats

    def trade(self, stocks: Ints, sizes: Floats, prices: Floats, limits: Floats | None) -> None:
        """Fill every trade at its price, with commission, and with slippage up to any limit."""


class ArrayAccount:
    """The broker's arithmetic without its orders, for yardsticks that need no record of fills."""

    def __init__(self, backtest: Backtest, stocks: int) -> None:
        self.cash = backtest.cash
        self.shares = np.zeros(stocks)
        self._backtest = backtest

    def trade(self, stocks: Ints, sizes: Floats, prices: Floats, limits: Floats | None) -> None:
        self.cash -= float(cash_needed(sizes, prices, self._backtest, limits).sum())
        self.shares[stocks] += sizes
