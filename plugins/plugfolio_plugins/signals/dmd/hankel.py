"""The least-squares problem of each neighbourhood, solved by the fastest route that is exact.

Stack the Hankel matrices of a neighbourhood. With X its first M - τ columns and x its last, the
coefficients are c = (XᵀX + λI)⁻¹ Xᵀx, and a stock's forecast is its own targets times c.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from plugfolio import Floats, Graph, Ints, Regulariser, Spectrum

# With refinement, the normal equations are as exact as an SVD up to this condition number of XᵀX.
_REFINABLE_CONDITION = 1e12


@dataclass(frozen=True, eq=False)
class HankelProblem:
    """One day's problems."""

    prices: Floats
    """Stocks x (M + L - 1) days, each divided by its last price."""
    delays: int
    horizon: int

    @property
    def snapshots(self) -> int:
        return int(self.prices.shape[1]) - self.delays + 1

    @property
    def size(self) -> int:
        """The number of coefficients, M - τ."""
        return self.snapshots - self.horizon

    @property
    def targets(self) -> Floats:
        """Stocks x size: the price τ days after each training snapshot."""
        return self.prices[:, -self.size :]

    def coefficients(self, graph: Graph, regulariser: Regulariser, date: pd.Timestamp) -> Floats:
        """Neighbourhoods x size."""
        ridge = regulariser.ridge
        solved = np.full((len(graph.starts) - 1, self.size), np.nan)
        if ridge:
            from plugfolio_plugins.signals.dmd.kernel import solve_ridge

            solve_ridge(self.prices, graph, self.delays, ridge, solved)
        for index in np.flatnonzero(np.isnan(solved[:, 0])).tolist():
            members = graph.neighbourhood(index)
            refined = None if ridge is None else self._by_refined_cholesky(members, ridge)
            solved[index] = self._by_svd(members, regulariser, date) if refined is None else refined
        return solved

    def spectrum(self, members: Ints, regulariser: Regulariser, date: pd.Timestamp) -> Spectrum:
        """The singular values of X."""
        training = self._stacked(members)[:, : self.size]
        values = np.linalg.svdvals(training).astype(float)
        return regulariser.spectrum(values, max(training.shape), date)

    def _stacked(self, members: Ints) -> Floats:
        windows = sliding_window_view(self.prices[members], self.snapshots, axis=1)
        return windows.reshape(-1, self.snapshots)

    def _by_svd(self, members: Ints, regulariser: Regulariser, date: pd.Timestamp) -> Floats:
        stacked = self._stacked(members)
        longer_side = max(len(stacked), self.size)
        columns = np.column_stack([stacked[:, : self.size], stacked[:, -1]])
        if len(columns) > self.size + 1:
            # R of [X x] poses the same problem with fewer rows, and spares the tall U.
            columns = np.asarray(np.linalg.qr(columns, mode="r"))[: self.size]
        left, values, right = np.linalg.svd(columns[:, :-1], full_matrices=False)
        inverse = regulariser.spectrum(values, longer_side, date).inverse
        return np.asarray((columns[:, -1] @ left * inverse) @ right)

    def _by_refined_cholesky(self, members: Ints, ridge: float) -> Floats | None:
        """The normal equations, corrected with residuals of X itself; None if ill-conditioned."""
        from scipy.linalg import lapack

        prices, size, delays = self.prices[members], self.size, self.delays
        if len(members) * delays < size and not ridge:
            return None
        early = prices[:, : size + delays - 1]
        products = early.T @ early
        gram = ridge * np.eye(size)
        for lag in range(delays):
            gram += products[lag : lag + size, lag : lag + size]
        factor, failed = lapack.dpotrf(gram)
        if failed or lapack.dpocon(factor, gram.sum(axis=0).max())[0] < 1 / _REFINABLE_CONDITION:
            return None
        # Row l of X's block for a stock is its prices from day l on, so X acts as a band matrix.
        lags, columns = np.arange(delays), np.arange(size)[:, None]
        band = np.zeros((size + delays - 1, delays))
        coefficients = np.zeros(size)
        for _ in range(3):
            band[columns + lags, lags] = coefficients[:, None]
            residual = prices[:, -delays:] - early @ band
            gradient = (early.T @ residual)[columns + lags, lags].sum(axis=1) - ridge * coefficients
            coefficients += lapack.dpotrs(factor, gradient)[0]
        return coefficients
