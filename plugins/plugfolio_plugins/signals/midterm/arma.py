"""Mid-ARMA."""

import warnings
from collections.abc import Sequence

import numpy as np
from pydantic import NonNegativeInt

from plugfolio import Arrays, Fitted, Floats, History, record_fallback
from plugfolio_plugins.signals.midterm.refined import VOLUME, Refined


class MidARMA(Refined):
    """ARMA forecasts of the close, the volume and the market, refined by hidden states."""

    name = "mid-arma"
    ar: NonNegativeInt = 1
    """The autoregressive order."""
    ma: NonNegativeInt = 1
    """The moving-average order."""

    @property
    def thread_safe(self) -> bool:
        return False  # statsmodels' fits hold the GIL.

    def learn(self, history: History, shared: Arrays, previous: Fitted | None) -> Sequence[Arrays]:
        stocks = []
        for own in self.training_series(history):
            values = _stationary(own)
            gains = [self._gain(column) for column in values.T]
            stocks.append({"mean": values.mean(axis=0), "gains": np.array(gains)})
        return stocks

    def project(self, windows: Floats, stocks: Sequence[Arrays], shared: Arrays) -> Floats:
        means = np.array([stock["mean"] for stock in stocks])[:, None, None]
        gains = np.array([stock["gains"] for stock in stocks])
        ahead = means + np.einsum("sfhd,sodf->sohf", gains, _stationary(windows) - means)
        paths = windows[:, :, -1:] * np.exp(
            np.where(np.arange(3) == VOLUME, 0, ahead).cumsum(axis=2)
        )
        paths[..., VOLUME] = np.expm1(ahead[..., VOLUME])
        return np.asarray(paths)

    def _gain(self, values: Floats) -> Floats:
        """Horizon x days: the fitted process's best linear forecast from a window, exactly."""
        from scipy.linalg import toeplitz
        from statsmodels.tsa.arima.model import ARIMA
        from statsmodels.tsa.arima_process import arma_acovf

        days = self.window - 1
        try:
            if not np.ptp(values) > 1e-12:
                raise ValueError("the series is constant")
            with warnings.catch_warnings(action="ignore"):
                standard = (values - values.mean()) / values.std()
                model = ARIMA(
                    standard, order=(self.ar, 0, self.ma), trend="n", concentrate_scale=True
                )
                fit = (
                    model.fit(cov_type="none", low_memory=True)
                    if self.ar + self.ma
                    else model.filter([])
                )
            if not getattr(fit, "mle_retvals", {}).get("converged", True):
                raise ValueError("the fit did not converge")
            covariances = toeplitz(
                arma_acovf(fit.polynomial_ar, fit.polynomial_ma, days + self.horizon)
            )
            return np.asarray(
                np.linalg.solve(covariances[:days, :days], covariances[:days, days:]).T
            )
        except (ValueError, np.linalg.LinAlgError):
            record_fallback("an ARMA model could not be fitted, so its series' mean was predicted")
            return np.zeros((self.horizon, days))


def _stationary(series: Floats) -> Floats:
    """Log returns of the close and the market, and log volume: one day fewer."""
    logs = np.log(series + (np.arange(3) == VOLUME))
    values = np.diff(logs, axis=-2)
    values[..., VOLUME] = logs[..., 1:, VOLUME]
    return np.asarray(values)
