"""What the rebalancer needs of an account, and one kept in plain arrays."""

from typing import Protocol

import numpy as np

from plugfolio.arrays import Floats, Ints
from plugfolio.config.model import Backtest

BASIS_POINT = 1e-4


class Account(Protocol):
    """Cash and shares, by column of the market."""

    cash: float
    shares: Floats

    def trade(self, stocks: Ints, sizes: Floats, prices: Floats, slips: bool = True) -> None:
        """Fill every trade at its price, with commission, and with slippage if `slips`."""


class ArrayAccount:
    """The broker's arithmetic without its orders, for yardsticks that need no record of fills."""

    def __init__(self, backtest: Backtest, stocks: int) -> None:
        self.cash = backtest.cash
        self.shares = np.zeros(stocks)
        self._backtest = backtest

    def trade(self, stocks: Ints, sizes: Floats, prices: Floats, slips: bool = True) -> None:
        self.cash -= float(cash_needed(sizes, prices, self._backtest, slips).sum())
        self.shares[stocks] += sizes


def cash_needed(sizes: Floats, prices: Floats, backtest: Backtest, slips: bool = True) -> Floats:
    """What each trade takes from the cash, costs included; negative for a sale."""
    slippage = backtest.slippage_bps * BASIS_POINT if slips else 0.0
    values = sizes * prices * (1 + slippage * np.sign(sizes))
    return np.asarray(values + np.abs(values) * backtest.commission_bps * BASIS_POINT)
