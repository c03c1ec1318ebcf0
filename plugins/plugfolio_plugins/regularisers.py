"""Regularisers."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from plugfolio import Floats, Regulariser


class _Stateless(Regulariser):
    @property
    def thread_safe(self) -> bool:
        return True


class Tikhonov(_Stateless):
    """Penalise the size of the operator, which lifts each singular value s to sqrt(s² + λ)."""

    name = "tikhonov"
    strength: NonNegativeFloat = 1.0
    """λ."""
    condition_number: Annotated[float, Field(gt=1)] | None = None
    """In place of `strength`: give each problem the least λ that brings it down to this."""

    @model_validator(mode="before")
    @classmethod
    def _one_way(cls, given: Any) -> Any:
        if isinstance(given, dict) and "strength" in given and given.get("condition_number"):
            raise ValueError("give strength or condition_number, not both.")
        return given

    def as_table(self) -> dict[str, Any]:
        unused = "strength" if self.condition_number else None
        return {key: value for key, value in super().as_table().items() if key != unused}

    @property
    def ridge(self) -> float | None:
        return None if self.condition_number else self.strength

    def regularise(self, singular_values: Floats) -> Floats:
        squares, strength = singular_values**2, self.strength
        if self.condition_number:
            ratio = self.condition_number**2
            strength = max((squares[0] - ratio * squares[-1]) / (ratio - 1), 0.0)
        return np.sqrt(squares + strength)


class TruncatedSVD(_Stateless):
    """Drop the small singular values."""

    name = "truncated-svd"
    threshold: PositiveFloat | None = None
    """Drop those below this. With neither parameter given, it is 0.04."""
    rank: PositiveInt | None = None
    """Keep at most this many."""

    @model_validator(mode="after")
    def _default_threshold(self) -> Self:
        if self.threshold is None and self.rank is None:
            self.__dict__["threshold"] = 0.04  # The model is frozen.
        return self

    def regularise(self, singular_values: Floats) -> Floats:
        kept = np.where(singular_values >= (self.threshold or 0.0), singular_values, 0.0)
        kept[self.rank or len(kept) :] = 0.0
        return kept


class NoRegulariser(_Stateless):
    """Use the pseudo-inverse: plain least squares."""

    name = "none"

    @property
    def ridge(self) -> float:
        return 0.0

    def regularise(self, singular_values: Floats) -> Floats:
        return singular_values
