"""Allocators, which turn the selected stocks into weights."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.components.base import Component, ContractError, blaming
from plugfolio.components.checks import checked_values
from plugfolio.components.signal import Forecast
from plugfolio.data.history import History
from plugfolio.errors import listing

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Selection:
    """The stocks to weigh on a decision day."""

    sides: "pd.Series[float]"
    """By symbol: 1 for a stock to buy, -1 for one to sell short."""
    forecast: Forecast | None
    """The day's forecast for all eligible stocks, or None when the config has no signal."""
    held: "pd.Series[float]"
    """The weights held now, in selected stocks and others, without leverage and the hedge."""


class Allocator(Component):
    """Weighs the selected stocks. What it leaves unallocated is held in cash."""

    kind = "allocator"

    @abstractmethod
    def allocate(self, history: History, selection: Selection) -> "pd.Series[float]":
        """Fractions of equity by symbol. `history` holds the selected stocks, at least one."""

    @property
    def gross_limit(self) -> float:
        """The most that the absolute weights may add up to."""
        return 1.0

    @property
    def chooses_sides(self) -> bool:
        """True if it may be short a stock that was selected to buy, or the reverse."""
        return False

    @property
    def may_keep_holdings(self) -> bool:
        """True if `history` should also hold the eligible holdings that were not selected."""
        return False

    def check(self, forecast: Forecast | None) -> None:
        """Raise `InputError` for a kind of forecast that it cannot use. Called before the run."""

    def weights(self, history: History, selection: Selection) -> "pd.Series[float]":
        """Call `allocate` and check what it returns. Call this; override `allocate`."""
        with blaming(self, history.date):
            allocated = self.allocate(history.tail(self.lookback), selection)
            weights = checked_values(allocated, history.symbols, "weight")
            values = weights.to_numpy()
            gross = np.abs(values).sum()
            if gross > self.gross_limit + _ROUNDING:
                raise ContractError(
                    f"its absolute weights add up to {gross:.6g}, "
                    f"above its gross_limit of {self.gross_limit:g}."
                )
            # A holding that was not selected has the side 0.
            sides = np.append(selection.sides, 0)[selection.sides.index.get_indexer(weights.index)]
            if (wrong_side := values * sides < 0).any() and not self.chooses_sides:
                raise ContractError(
                    f"the weights of {listing(weights.index[wrong_side])} have the wrong sign for "
                    "the side on which they were selected."
                )
            return weights
