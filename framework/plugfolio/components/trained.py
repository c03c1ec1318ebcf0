"""Signal models that are fitted on a walk-forward schedule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveInt, WrapValidator, model_validator

from plugfolio.arrays import AnyArray
from plugfolio.components.signal import SignalModel
from plugfolio.data.history import History
from plugfolio.settings import Date, one_message

Arrays = Mapping[str, AnyArray]
"""What a fit learned: arrays of numbers or text, which can be stored without any code."""

Refit = Annotated[
    Literal["year", "quarter", "month"] | Annotated[int, Field(gt=0, strict=True)] | Date,
    WrapValidator(one_message('"year", "quarter", "month", a number of trading days or a date')),
]


@dataclass(frozen=True, eq=False)
class Fitted:
    """The results of `fit` and of `fit_stocks`."""

    shared: Arrays
    stocks: Mapping[str, Arrays]
    fallbacks: tuple[str, ...] = ()


class TrainedModel(SignalModel):
    """A signal model with a `fit` for all stocks together, or `fit_stocks` for each, or both.

    They get the training window, which ends on the day of the fit. In it a stock's prices are NaN
    before its unbroken history begins. `predict` reads what they returned from `self.fitted`.
    """

    refit: Refit = "year"
    """Fit as each year, quarter or month begins, every N trading days, or once on a date."""
    training_days: PositiveInt | None = None
    """The length of a rolling training window. By default, the window grows."""
    min_training_days: PositiveInt = 252
    """The history that a stock needs in order to be eligible."""
    warm_start: bool = False
    """Start each fit from the one before, where the model can."""

    @model_validator(mode="after")
    def _window_holds_the_minimum(self) -> Self:
        if self.training_days is not None and self.training_days < self.lookback:
            raise ValueError(
                f"training_days ({self.training_days}) is less than the {self.lookback} days that "
                "the model needs. Raise it, or lower min_training_days."
            )
        return self

    @property
    def lookback(self) -> int:
        return self.min_training_days

    @property
    def uses_one_device(self) -> bool:
        """True if each call fills a GPU, so that calls must not run side by side."""
        return False

    def stocks_a_fit(self, days: int) -> int:
        """How many stocks one call of `fit_stocks` should get, for a window of this length."""
        return 1

    def fit(self, history: History, previous: Fitted | None) -> Arrays:
        """Learn from all eligible stocks. `previous` is the last fit, under `warm_start`."""
        return {}

    def fit_stocks(
        self, history: History, shared: Arrays, previous: Fitted | None
    ) -> Sequence[Arrays]:
        """Learn about each stock of `history`. Calls run in parallel, and are cached one by one.

        A stock that becomes eligible between refits gets a call on that day.
        """
        return [{}] * len(history.symbols)

    def fitted(self, history: History) -> Fitted:
        """The fit that is in force on the day of `history`."""
        fitted: Any = history.fits[self.fit_key]
        assert isinstance(fitted, Fitted)
        return fitted

    @property
    def fit_key(self) -> str:
        return repr((type(self).__qualname__, self.as_table()))
