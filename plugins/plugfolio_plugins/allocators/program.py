"""Portfolio problems as quadratic programs, solved by PIQP."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from plugfolio import Floats

_NEGLIGIBLE_WEIGHT = 1e-7


@dataclass(frozen=True, eq=False)
class Limits:
    """What the weights w must satisfy."""

    lowest: Floats
    highest: Floats
    """Bounds on each weight. Where they differ in sign, the optimiser chooses the side."""
    gross: tuple[float, float]
    """The range of the sum of |w|."""
    net: tuple[float, float] | None = None
    """The range of the sum of w."""
    groups: list[tuple[Floats, float]] = field(default_factory=list)
    """A 1 for each stock of a group, and the most that their |w| may add up to."""
    held: Floats | None = None
    turnover: float | None = None
    """The most that half the sum of |w - held| may be."""
    turnover_penalty: float = 0.0

    def without_turnover(self) -> Self:
        return replace(self, held=None, turnover=None, turnover_penalty=0.0)


class Program:
    """The feasible set in PIQP's terms.

    Its variables are all at least 0: a long and a short part of each weight, where the bounds
    allow one, and then the absolute change of each weight, if turnover matters.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        long, short = np.flatnonzero(limits.highest > 0), np.flatnonzero(limits.lowest < 0)
        self._stocks = np.concatenate([long, short])
        self._signs = np.repeat([1.0, -1.0], [len(long), len(short)])
        parts, count = len(self._stocks), len(limits.highest)
        self._size = parts + (0 if limits.held is None else count)
        self._upper = np.full(self._size, np.inf)
        self._upper[:parts] = np.concatenate([limits.highest[long], -limits.lowest[short]])
        self._changes = np.zeros(self._size)
        self._changes[parts:] = 0.5

        self._rows: list[tuple[Floats, float, float]] = [
            (self._padded(np.ones(parts)), *limits.gross)
        ]
        if limits.net is not None:
            self._rows.append((self._padded(self._signs), *limits.net))
        self._rows += [(self._padded(g[self._stocks]), -np.inf, most) for g, most in limits.groups]
        if limits.held is not None:
            for stock, held in enumerate(limits.held):
                weight, change = self._of_weights(np.arange(count) == stock), np.zeros(self._size)
                change[parts + stock] = 1
                self._rows += [(weight - change, -np.inf, held), (-weight - change, -np.inf, -held)]
        if limits.turnover is not None:
            self._rows.append((self._changes, -np.inf, limits.turnover))

    def least_variance(
        self,
        covariance: Floats,
        rewards: Floats | None = None,
        floor: tuple[Floats, float] | None = None,
    ) -> Floats | None:
        """Minimise wᵀCw - rewards·w, with floor[0]·w at least floor[1]. None if infeasible."""
        linear = self._changes * self._limits.turnover_penalty
        if rewards is not None:
            linear = linear - self._of_weights(rewards)
        rows = (
            self._rows
            if floor is None
            else [*self._rows, (self._of_weights(floor[0]), floor[1], np.inf)]
        )
        return self._weights(_solve(self._quadratic(covariance, 0), linear, rows, self._upper))

    def most(self, rewards: Floats) -> Floats | None:
        """Maximise rewards·w, less the penalty on turnover."""
        linear = self._changes * self._limits.turnover_penalty - self._of_weights(rewards)
        return self._weights(_solve(None, linear, self._rows, self._upper))

    def least_turnover(self) -> float | None:
        """The least turnover that meets every limit."""
        solution = _solve(None, self._changes, self._rows, self._upper)
        return None if solution is None else float(self._changes @ solution)

    def highest_sharpe(self, covariance: Floats, excess: Floats) -> Floats | None:
        """Maximise excess·w over the volatility. None if no portfolio has an excess above 0.

        With y = κw scaled so that its excess is 1, this is least variance in y and κ.
        """
        gain = self._of_weights(excess) - self._changes * self._limits.turnover_penalty
        rows = [(np.append(gain / np.abs(excess).max(), 0.0), 1.0, 1.0)]
        binding = np.flatnonzero(self._upper < self._limits.gross[1])
        caps = [(np.arange(self._size) == at, -np.inf, self._upper[at]) for at in binding]
        for row, low, high in (*self._rows, *caps):
            if np.isfinite(high):
                rows.append((np.append(row, -high), 0.0 if low == high else -np.inf, 0.0))
            if np.isfinite(low) and low != high:
                rows.append((np.append(row, -low), 0.0, np.inf))
        size = self._size + 1
        scaled = _solve(self._quadratic(covariance, 1), np.zeros(size), rows, np.full(size, np.inf))
        return None if scaled is None else self._weights(scaled[:-1] / scaled[-1])

    def _padded(self, values: Floats) -> Floats:
        row = np.zeros(self._size)
        row[: len(values)] = values
        return row

    def _of_weights(self, values: np.ndarray) -> Floats:
        """The row that gives values·w."""
        return self._padded(values[self._stocks] * self._signs)

    def _quadratic(self, covariance: Floats, extra: int) -> Floats:
        parts = len(self._stocks)
        if parts != len(covariance) or (self._signs < 0).any():
            covariance = covariance[np.ix_(self._stocks, self._stocks)] * np.outer(
                self._signs, self._signs
            )
        quadratic = np.zeros((self._size + extra,) * 2, order="F")
        np.multiply(covariance.T, 2, out=quadratic[:parts, :parts])
        return quadratic

    def _weights(self, solution: Floats | None) -> Floats | None:
        """The weights, without the solver's last traces on either side of a limit."""
        if solution is None:
            return None
        limits = self._limits
        signed = solution[: len(self._stocks)] * self._signs
        weights = np.bincount(self._stocks, signed, len(limits.highest)).astype(float)
        weights[np.abs(weights) < _NEGLIGIBLE_WEIGHT] = 0
        if gross := np.abs(weights).sum():
            weights *= min(max(gross, limits.gross[0]), limits.gross[1]) / gross
        return np.asarray(np.clip(weights, limits.lowest, limits.highest))


def _solve(
    quadratic: Floats | None, linear: Floats, rows: list[tuple[Floats, float, float]], upper: Floats
) -> Floats | None:
    """Minimise ½xᵀPx + c·x with low ≤ row·x ≤ high and 0 ≤ x ≤ upper."""
    import piqp

    size = len(linear)
    quadratic = np.zeros((size, size), order="F") if quadratic is None else quadratic
    scale = np.trace(quadratic) / size or 1.0  # The tolerances are for numbers near 1.
    quadratic /= scale
    matrix = np.array([row for row, _, _ in rows])
    low, high = np.array([bounds for _, *bounds in rows], dtype=float).T
    fixed = low == high
    solver = piqp.DenseSolver()
    solver.settings.eps_abs = solver.settings.eps_duality_gap_abs = 1e-11
    solver.settings.eps_rel = solver.settings.eps_duality_gap_rel = 1e-10
    equal, between = np.asfortranarray(matrix[fixed]), np.asfortranarray(matrix[~fixed])
    solver.setup(
        quadratic,
        linear / scale,
        equal,
        low[fixed],
        between,
        low[~fixed],
        high[~fixed],
        np.zeros(size),
        upper,
    )
    status = solver.solve()
    # At the iteration limit the last point may be as good as these tight tolerances can get.
    nearly = status == piqp.PIQP_MAX_ITER_REACHED and (
        max(
            solver.result.info.primal_res,
            solver.result.info.dual_res,
            solver.result.info.duality_gap,
        )
        < 1e-7
    )
    return np.array(solver.result.x) if status == piqp.PIQP_SOLVED or nearly else None
