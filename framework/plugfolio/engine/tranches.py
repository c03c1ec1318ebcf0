"""Splits the capital over staggered schedules, and nets their targets."""

from collections.abc import Callable

import numpy as np

from plugfolio.arrays import Floats, Mask
from plugfolio.experiment import Experiment


class Tranches:
    """Each tranche is a notional portfolio that drifts with prices between its own decisions."""

    def __init__(self, experiment: Experiment) -> None:
        self._close = experiment.market.close
        self._schedules = [set(rows.tolist()) for rows in experiment.schedules]
        self._shares = np.zeros((len(self._schedules), len(experiment.market.symbols)))
        self._last_row = experiment.first_row
        self._cash = np.ones(len(self._schedules))

    def targets(
        self, row: int, held: Floats, decide: Callable[[Floats], Floats], closing_prices: Floats
    ) -> tuple[Floats, Mask | None]:
        """The whole portfolio's weights, and the stocks to trade (None: all).

        `held` are the account's weights. `decide` maps a tranche's weights to its new ones.
        `closing_prices` are those of the positions closed since the last call, and NaN elsewhere.
        """
        if len(self._schedules) == 1:
            return decide(held), None
        close = self._close[row]
        # What the account has left, or never got, is cash for the tranches too.
        gone = (held == 0) & (np.abs(self._shares.sum(axis=0)) * close > 1e-12)
        left_at = np.where(np.isnan(closing_prices), self._close[self._last_row], closing_prices)
        self._cash += self._shares[:, gone] @ left_at[gone]
        self._last_row = row
        self._shares[:, gone] = 0
        values = self._cash + self._shares @ close
        changed = np.zeros(len(close), dtype=bool)
        due = [index for index, rows in enumerate(self._schedules) if row in rows]
        for index in due or range(len(values)):
            shares, value = self._shares[index], values[index]
            weights = decide(shares * close / value if value > 0 else shares * 0) * max(value, 0)
            changed |= (shares != 0) | (weights != 0)
            self._shares[index] = np.divide(weights, close, out=weights * 0, where=weights != 0)
            self._cash[index] = value - weights.sum()
        total = self._shares.sum(axis=0) * close / max(values.sum(), 1e-12)
        total[np.abs(total) < 1e-12] = 0
        return total, changed | ((held != 0) & (total == 0))
