"""Momentum."""

from pydantic import PositiveInt

from plugfolio import Forecast, History, SignalModel


class Momentum(SignalModel):
    """Expect the recent pace of returns to continue."""

    name = "momentum"
    may_use_scipy = False
    days: PositiveInt = 120
    """The trading days over which the pace is measured."""
    horizon: PositiveInt = 20
    """The trading days ahead."""

    @property
    def lookback(self) -> int:
        return self.days + 1

    def predict(self, history: History) -> Forecast:
        growth = history.close.iloc[-1] / history.close.iloc[0]
        return Forecast(growth ** (self.horizon / self.days) - 1, self.horizon)
