"""The stage that Mid-LSTM and Mid-ARMA share: hidden states, correlator and regression."""

from collections.abc import Collection, Sequence
from importlib.util import find_spec
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat

from plugfolio import Arrays, Fitted, Floats, Forecast, History, InputError, record_fallback
from plugfolio_plugins.signals.midterm import regression
from plugfolio_plugins.signals.midterm.paths import PathModel, forecast_from
from plugfolio_plugins.signals.midterm.scaling import windows_of
from plugfolio_plugins.signals.midterm.states import decode, fit_states

CLOSE, VOLUME, MARKET = range(3)


def require_extra(model: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"{model} needs {module}. Install plugfolio's extra `lstm`: pip install '.[lstm]'."
            )


class Refined(PathModel):
    """Predicts the close, the volume and the market, and corrects the close by a regression."""

    states: Annotated[int, Field(ge=1, le=16)] = 4
    """The number of hidden states."""
    form: Literal["returns", "levels"] = "returns"
    """Regress returns from the origin, pooled over stocks; or each stock's levels, as the paper."""
    shrinkage: NonNegativeFloat | None = None
    """How far the weights are drawn to 0. By default cross-validated, or none for `levels`."""

    def check_data(self, columns: Collection[str], attributes: pd.DataFrame) -> None:
        super().check_data(columns, attributes)
        require_extra(self.display_name, "hmmlearn")
        if "volume" not in columns:
            raise InputError(
                f"{self.display_name} needs volume. Supply prices with a volume column."
            )

    def series(self, history: History) -> Floats:
        close, volume = history.array(), history.array("volume")
        if (np.isnan(volume) & np.isfinite(close)).any():
            record_fallback("a missing volume counted as 0")
        market = np.broadcast_to(history.index.to_numpy()[:, None], close.shape)
        if np.isnan(market[-self.lookback :]).any():
            raise InputError(
                f"{self.display_name} needs the benchmark's prices for the {self.lookback} trading "
                f"days up to {history.date:%Y-%m-%d}."
            )
        return np.stack([close.T, np.nan_to_num(volume.T), market.T], axis=-1)

    def fit_stocks(
        self, history: History, shared: Arrays, previous: Fitted | None
    ) -> Sequence[Arrays]:
        without_volume = np.flatnonzero(np.isnan(history.array("volume")).all(axis=0))
        if len(lacking := history.symbols[without_volume]):
            raise InputError(
                f"{self.display_name} needs volume, and {lacking[0]} has none up to "
                f"{history.date:%Y-%m-%d}."
            )
        learned, series = self.learn(history, shared, previous), self.training_series(history)
        # Origins count back from the last day, so that all stocks share them.
        spans = [windows_of(own, self.window + self.horizon)[:: -self.horizon] for own in series]
        most = max(map(len, spans))
        padded = np.array([own[np.minimum(np.arange(most), len(own) - 1)] for own in spans])
        paths = self.paths_of(padded, learned, shared)
        stocks = []
        for own, own_spans, own_paths, arrays in zip(series, spans, paths, learned, strict=True):
            stock = {**arrays, **fit_states(own[:, :MARKET], self.states), "last": own[-1]}
            origins = own_spans[:, self.window - 1 : self.window]
            inputs = self._terms(own_paths[: len(own_spans)], origins, stock)
            real = self._relative(own_spans[:, self.window :], origins, stock)[..., CLOSE]
            day = np.array(history.date.toordinal())
            stocks.append({**stock, "moments": regression.moments(inputs, real), "day": day})
        return stocks

    def predict(self, history: History) -> Forecast:
        fitted, projected = self.fitted(history), self.projected(history)
        origins = self.latest(history)[:, None, self.window - 1 : self.window]
        pooled = self._pooled_weights(fitted) if self.form == "returns" else None
        paths, solutions = [], []
        for symbol, own, origin in zip(history.symbols, projected, origins, strict=True):
            stock = fitted.stocks[symbol]
            solutions.append(pooled or regression.solve(stock["moments"], self.shrinkage or 0.0))
            relative = self._terms(own[None], origin, stock)[0] @ solutions[-1][0]
            paths.append(
                (1 + relative) * origin[0, 0, CLOSE] if pooled else relative * stock["last"][CLOSE]
            )
        weights, errors, shrinkage = solutions[0]
        example = self.series(history.only(history.symbols[:1].tolist()))[:, :, :MARKET]
        explained = {
            "weights": weights,
            "errors": errors,
            "shrinkage": np.array(shrinkage),
            "example_states": decode(example, fitted.stocks[history.symbols[0]])[0],
        }
        return forecast_from(np.array(paths), history, self.diagnostics(history) | explained)

    def _pooled_weights(self, fitted: Fitted) -> tuple[Floats, Floats, float]:
        # Stocks that came after the refit have other origins, and take the others' weights.
        refit_day = min(stock["day"] for stock in fitted.stocks.values())
        cohort = [stock["moments"] for stock in fitted.stocks.values() if stock["day"] == refit_day]
        total = np.zeros_like(max(cohort, key=len))
        for own in cohort:
            total[: len(own)] += own
        return regression.solve(total, self.shrinkage)

    def _relative(self, paths: Floats, origins: Floats, stock: Arrays) -> Floats:
        """Returns from the origin, or levels in units of the last training day's."""
        with np.errstate(divide="ignore", invalid="ignore"):  # Volume can be 0, and is not used.
            return np.asarray(
                paths / origins - 1 if self.form == "returns" else paths / stock["last"]
            )

    def _terms(self, paths: Floats, origins: Floats, stock: Arrays) -> Floats:
        relative = self._relative(paths, origins, stock)
        states = decode(paths[..., :MARKET], stock)
        return regression.terms(relative[..., CLOSE], relative[..., MARKET], states, self.states)
