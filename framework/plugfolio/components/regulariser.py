"""Regularisers, which tame an ill-conditioned least-squares problem."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats
from plugfolio.components.base import Component, ContractError, blaming


@dataclass(frozen=True, eq=False)
class Spectrum:
    """A problem's singular values, largest first, before and after regularisation."""

    before: Floats
    after: Floats

    @property
    def condition_before(self) -> float:
        return _condition_number(self.before)

    @property
    def condition_after(self) -> float:
        return _condition_number(self.after)

    @property
    def inverse(self) -> Floats:
        """What takes the place of 1 / s in the pseudo-inverse."""
        kept = self.after > 0
        return np.divide(self.before, self.after**2, out=np.zeros_like(self.before), where=kept)


def _condition_number(singular_values: Floats) -> float:
    kept = singular_values[singular_values > 0]
    return float(kept.max() / kept.min()) if len(kept) else float("nan")


class Regulariser(Component):
    """Replaces the singular values s of a problem by r; the solution then uses s / r²."""

    kind = "regulariser"

    @abstractmethod
    def regularise(self, singular_values: Floats) -> Floats:
        """The new value of each singular value (given largest first); 0 drops it."""

    @property
    def ridge(self) -> float | None:
        """λ, if `regularise` is always sqrt(s² + λ). A model can then skip the SVD."""
        return None

    def spectrum(self, singular_values: Floats, size: int, date: pd.Timestamp) -> Spectrum:
        """Call `regularise` and check what it returns. `size` is the matrix's longer side."""
        # Values at the level of rounding error are zeros, as in numpy.linalg.lstsq.
        noise = singular_values[0] * size * np.finfo(np.float64).eps
        before = np.where(singular_values > noise, singular_values, 0.0)
        with blaming(self, date):
            after = np.asarray(self.regularise(before.copy()), dtype=np.float64)
            if after.shape != before.shape or not (np.isfinite(after) & (after >= 0)).all():
                raise ContractError("it must return one finite value, 0 or more, for each given.")
        return Spectrum(before, after)
