"""What the models share: from a history to windows, and from windows to a forecast."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from plugfolio import Arrays, Fitted, Floats, Forecast, History, TrainedModel, record_fallback
from plugfolio_plugins.signals.midterm.scaling import Scale, Step, roll_out


def forecast_from(paths: Floats, history: History, diagnostics: Arrays | None = None) -> Forecast:
    """From predicted closes, stocks x days ahead. Paths are kept as they are, to be scored."""
    growth = paths[:, -1] / history.array()[-1]
    if (growth < 0).any():
        record_fallback("a predicted path ended below zero, which counts as a loss of 100%")
    path = pd.DataFrame(paths.T, columns=history.symbols)
    expected = pd.Series(np.maximum(growth, 0) - 1, history.symbols)
    return Forecast(expected, paths.shape[1], path=path, diagnostics=diagnostics or {})


class PathModel(TrainedModel):
    """Predicts each stock's next days from its last ones."""

    window: Annotated[int, Field(ge=2)] = 59
    """The days that a prediction starts from."""
    horizon: PositiveInt = 60
    """The trading days ahead."""

    @property
    def lookback(self) -> int:
        return max(self.min_training_days, self.window + self.horizon + 1)

    @property
    def thread_safe(self) -> bool:
        return True

    def series(self, history: History) -> Floats:
        """Stocks x days x features. The first feature is the close."""
        return history.array().T[:, :, None]

    def training_series(self, history: History) -> list[Floats]:
        """Each stock's days x features, from where all its features have values."""
        series = self.series(history)
        starts = [np.flatnonzero(np.isnan(own).any(axis=1)).max(initial=-1) + 1 for own in series]
        return [own[start:] for own, start in zip(series, starts, strict=True)]

    @abstractmethod
    def learn(self, history: History, shared: Arrays, previous: Fitted | None) -> Sequence[Arrays]:
        """What `project` needs for each stock."""

    @abstractmethod
    def project(self, windows: Floats, stocks: Sequence[Arrays], shared: Arrays) -> Floats:
        """From stocks x origins x window x features to stocks x origins x horizon x features."""

    def fit_stocks(
        self, history: History, shared: Arrays, previous: Fitted | None
    ) -> Sequence[Arrays]:
        return self.learn(history, shared, previous)

    def latest(self, history: History) -> Floats:
        """Stocks x days x features: the span whose window today's paths start from."""
        return self.series(history.tail(self.window))

    def paths_of(self, spans: Floats, stocks: Sequence[Arrays], shared: Arrays) -> Floats:
        """`project` from the window with which each span of days begins."""
        return self.project(spans[:, :, : self.window], stocks, shared)

    def projected(self, history: History) -> Floats:
        """Today's paths: stocks x horizon x features."""
        fitted, spans = self.fitted(history), self.latest(history)
        if (np.ptp(spans[:, : self.window, 0], axis=1) == 0).any():
            record_fallback("a stock's price was flat, and gave nothing to predict from")
        stocks = [fitted.stocks[symbol] for symbol in history.symbols]
        return self.paths_of(spans[:, None], stocks, fitted.shared)[:, 0]

    def diagnostics(self, history: History) -> dict[str, np.ndarray]:
        """What the report shows about the fit."""
        return {}

    def predict(self, history: History) -> Forecast:
        return forecast_from(self.projected(history)[:, :, 0], history, self.diagnostics(history))


class SteppingModel(PathModel):
    """Predicts one day of a scaled window, and feeds it back."""

    @abstractmethod
    def step(self, stocks: Sequence[Arrays], shared: Arrays) -> Step:
        """The next day for these stocks' windows, stocks x origins x window x features."""

    def stocks_a_rollout(self, stocks: int, shared: Arrays) -> int:
        return stocks

    def scaled_samples(self, windows: Floats) -> Floats:
        """Windows whose last day is the target, each scaled by the days before it."""
        return Scale.of(windows[..., :-1, :]).apply(windows)

    def project(self, windows: Floats, stocks: Sequence[Arrays], shared: Arrays) -> Floats:
        scale = Scale.of(windows)
        return scale.undo(self.scaled_paths(scale.apply(windows), stocks, shared))

    def scaled_paths(self, scaled: Floats, stocks: Sequence[Arrays], shared: Arrays) -> Floats:
        """The rollout of each scaled window."""
        size = self.stocks_a_rollout(len(stocks), shared)
        paths = [
            roll_out(
                self.step(stocks[at : at + size], shared), scaled[at : at + size], self.horizon
            )
            for at in range(0, len(stocks), size)
        ]
        return np.concatenate(paths)
