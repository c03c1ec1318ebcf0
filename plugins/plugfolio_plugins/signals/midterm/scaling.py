"""The one scaling and the one rollout.

A window is scaled by its own days alone, and that scale is frozen for all that is predicted from
it. The authors' code takes the scale from the true prices of the forecast's own days.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from plugfolio import Floats

Step = Callable[[Floats], Floats]
"""From scaled windows, ... x days x features, to the next day, ... x features."""


@dataclass(frozen=True, eq=False)
class Scale:
    """Each window's least value and its range, by feature."""

    low: Floats
    span: Floats

    @classmethod
    def of(cls, windows: Floats) -> Self:
        low = windows.min(axis=-2, keepdims=True)
        return cls(low, windows.max(axis=-2, keepdims=True) - low)

    def apply(self, values: Floats) -> Floats:
        """A flat window has no range: it becomes 0, and what is predicted from it stays flat."""
        return np.asarray((values - self.low) / np.where(self.span > 0, self.span, np.inf))

    def undo(self, scaled: Floats) -> Floats:
        return np.asarray(self.low + scaled * self.span)


def windows_of(series: Floats, days: int) -> Floats:
    """From days x features to every window of them: windows x days x features."""
    return np.asarray(sliding_window_view(series, days, axis=0).swapaxes(1, 2))


def roll_out(step: Step, scaled: Floats, horizon: int) -> Floats:
    """Feed each predicted day back in: ... x horizon x features, still scaled."""
    days = scaled.shape[-2]
    run = np.concatenate(
        [scaled, np.empty((*scaled.shape[:-2], horizon, scaled.shape[-1]))], axis=-2
    )
    for ahead in range(horizon):
        run[..., days + ahead, :] = step(run[..., ahead : days + ahead, :])
    return run[..., days:, :]
