"""One model's path for the first days, and another's after."""

import numpy as np
from pydantic import PositiveInt

from plugfolio import Floats, Forecast, History, InputError, SignalModel, record_fallback
from plugfolio_plugins.signals.midterm.baselines import RandomForest
from plugfolio_plugins.signals.midterm.lstm import MidLSTM
from plugfolio_plugins.signals.midterm.paths import forecast_from


class Splice(SignalModel):
    """Follow one model's path for the first days, and then another's daily returns."""

    name = "splice"
    first: SignalModel = RandomForest()
    """The model for the first days."""
    second: SignalModel = MidLSTM()
    """The model for the rest. Its path's length is the horizon."""
    days: PositiveInt = 30
    """The days that the first model predicts."""

    @property
    def lookback(self) -> int:
        return max(self.first.lookback, self.second.lookback)

    @property
    def thread_safe(self) -> bool:
        return self.first.thread_safe and self.second.thread_safe

    def predict(self, history: History) -> Forecast:
        first, second = self.first.forecast(history), self.second.forecast(history)
        early, late = (
            self._path(first, history, self.days),
            self._path(second, history, self.days + 1),
        )
        for reason in (*first.fallbacks, *second.fallbacks):
            record_fallback(reason)
        return forecast_from(self.joined(early, late), history, second.diagnostics)

    def joined(self, early: Floats, late: Floats) -> Floats:
        """Both are ... x days ahead."""
        joint = late[..., self.days - 1 : self.days]
        if (joint <= 0).any():
            record_fallback("a second path was not above zero at the joint, so it counts as flat")
        growth = np.divide(late, joint, out=np.ones_like(late), where=joint > 0)[..., self.days :]
        start = early[..., : self.days]
        return np.concatenate([start, start[..., -1:] * growth], axis=-1)

    def _path(self, forecast: Forecast, history: History, days: int) -> Floats:
        """Stocks x days ahead."""
        if (
            forecast.path is None
            or len(forecast.path) < days
            or len(forecast.values) < len(history.symbols)
        ):
            raise InputError(
                f"splice needs price paths for all stocks: of {self.days} days from the first "
                "model, and longer ones from the second."
            )
        return np.asarray(forecast.path).T
