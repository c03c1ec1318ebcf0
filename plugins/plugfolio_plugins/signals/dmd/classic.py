"""Classic DMD.

After Mann and Kutz (2016), as section 2 of "Graph embedded dynamic mode decomposition for stock
price prediction" describes it.
"""

from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from plugfolio import Forecast, History, SignalModel
from plugfolio_plugins.regularisers import NoRegulariser


class ClassicDMD(SignalModel):
    """Fit a one-day operator to all prices, and apply it once for each day ahead."""

    name = "classic-dmd"
    horizon: PositiveInt = 20
    """The trading days ahead."""
    snapshots: Annotated[int, Field(ge=2)] = 120
    """The days of prices that the operator is fitted to."""
    rank: PositiveInt | None = None
    """The most modes to keep. By default, all."""

    @property
    def lookback(self) -> int:
        return self.snapshots

    @property
    def thread_safe(self) -> bool:
        return True

    def predict(self, history: History) -> Forecast:
        close = history.array()
        prices = (close / close[-1]).T
        before, after = prices[:, :-1], prices[:, 1:]
        left, values, right = np.linalg.svd(before, full_matrices=False)
        nonzero = NoRegulariser().spectrum(values, max(before.shape), history.date).after > 0
        rank = min(int(nonzero.sum()), self.rank or len(values))
        # The operator is `lift @ left.T`. Its powers are taken in the space of the modes.
        left, lift = left[:, :rank], after @ right[:rank].T / values[:rank]
        reduced, state = left.T @ lift, left.T @ prices[:, -1]
        growth = lift @ (np.linalg.matrix_power(reduced, self.horizon - 1) @ state)

        eigenvalues, vectors = np.linalg.eig(reduced)
        amplitudes = np.abs(np.linalg.lstsq(vectors, state.astype(vectors.dtype))[0])
        return Forecast(
            pd.Series(growth - 1, history.symbols),
            self.horizon,
            diagnostics={"eigenvalues": eigenvalues.astype(complex), "amplitudes": amplitudes},
        )


def modes_of(forecast: Forecast) -> pd.DataFrame:
    """Each mode, largest first: `eigenvalue`, `amplitude`, daily `growth` and `period` in days.

    A conjugate pair is one oscillation, so it is one row. A mode that does not turn has no period.
    """
    eigenvalues, amplitudes = (
        forecast.diagnostics["eigenvalues"],
        forecast.diagnostics["amplitudes"],
    )
    modes = pd.DataFrame(
        {
            "eigenvalue": eigenvalues,
            "amplitude": amplitudes * np.where(eigenvalues.imag > 0, 2, 1),
            "growth": np.abs(eigenvalues) - 1,
            "period": 2 * np.pi / pd.Series(np.abs(np.angle(eigenvalues))).replace(0, np.nan),
        }
    )
    return modes[eigenvalues.imag >= 0].sort_values("amplitude", ascending=False, ignore_index=True)
