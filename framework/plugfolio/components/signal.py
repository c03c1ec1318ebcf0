"""Signal models and their forecasts."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from plugfolio.arrays import AnyArray
from plugfolio.components.base import Component, ContractError, blaming
from plugfolio.components.checks import checked_arrays, checked_values
from plugfolio.components.fallbacks import collecting_fallbacks
from plugfolio.data.history import History


@dataclass(frozen=True, eq=False)
class Forecast:
    """A view on each stock. One that is left out has no forecast, and is not selected."""

    values: "pd.Series[float]"
    """By symbol: the expected simple return over `horizon`, or a score if `ranks_only`."""
    horizon: int
    """The number of trading days that the view is about."""
    ranks_only: bool = False
    """True if the values only order the stocks, highest first."""
    path: pd.DataFrame | None = None
    """Predicted adjusted closes: a row for each day ahead, a column for each symbol."""
    diagnostics: Mapping[str, AnyArray] = field(default_factory=dict)
    """Arrays of numbers or text, which report sections read."""
    fallbacks: tuple[str, ...] = ()
    """What `record_fallback` was told while the forecast was made."""

    @property
    def column(self) -> str:
        """The heading under which the values are written."""
        return "score" if self.ranks_only else "expected_return"


class SignalModel(Component):
    """Turns the past into a forecast."""

    kind = "signal model"
    may_use_scipy: ClassVar[bool] = True
    """False spares a quick run the import by which SciPy's BLAS is held to one thread."""

    @abstractmethod
    def predict(self, history: History) -> Forecast:
        """Forecast the stocks in `history`, which holds `lookback` days."""

    def forecast(self, history: History) -> Forecast:
        """Call `predict` and check what it returns. Call this; override `predict`."""
        with blaming(self, history.date), collecting_fallbacks() as fallbacks:
            forecast = self.predict(history.tail(self.lookback))
            if not isinstance(forecast, Forecast):
                raise ContractError(f"it returned {type(forecast).__name__}, not a Forecast.")
            if not isinstance(forecast.horizon, int | np.integer) or forecast.horizon < 1:
                raise ContractError(f"the horizon {forecast.horizon} is not a number of days.")
            values = checked_values(forecast.values, history.symbols, "forecast")
            return replace(
                forecast,
                values=values,
                horizon=int(forecast.horizon),
                path=_checked_path(forecast.path, values.index),
                diagnostics=checked_arrays(forecast.diagnostics, "diagnostic"),
                fallbacks=(*forecast.fallbacks, *fallbacks),
            )


def _checked_path(path: pd.DataFrame | None, symbols: pd.Index) -> pd.DataFrame | None:
    if path is None:
        return None
    prices = path.reindex(columns=symbols).to_numpy(dtype=np.float64)
    if not np.isfinite(prices).all():
        raise ContractError("the path must hold a finite price for every forecast symbol.")
    return pd.DataFrame(prices, index=pd.RangeIndex(1, len(prices) + 1), columns=symbols)
