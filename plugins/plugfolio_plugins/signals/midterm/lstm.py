"""Mid-LSTM, and the LSTM on prices alone."""

from collections.abc import Collection, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat, PositiveInt

from plugfolio import Arrays, Fitted, Floats, History, InputError
from plugfolio_plugins.signals.midterm.paths import SteppingModel
from plugfolio_plugins.signals.midterm.refined import Refined, require_extra
from plugfolio_plugins.signals.midterm.scaling import Step, windows_of

_POINTS_OF_LOSS = 200


class LSTM(SteppingModel):
    """Predict each day with three LSTM layers on the prices before it. Needs the extra `lstm`."""

    name = "lstm"
    hidden: PositiveInt = 60
    """The units in each layer."""
    dropout: Annotated[float, Field(ge=0, le=0.9)] = 0.2
    """The share of units dropped after the first and the last layer, in training."""
    epochs: PositiveInt = 2
    """The passes over the training windows."""
    batch_size: PositiveInt = 60
    """The windows in one step of Adam."""
    learning_rate: PositiveFloat = 1e-3
    """Adam's step size."""
    pooled: bool = False
    """Train one network for all stocks, and not one for each."""
    pooled_windows: PositiveInt = 30_000
    """The most windows that a pooled network trains on, drawn evenly from the stocks."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where the networks run. `auto` takes a CUDA GPU if there is one."""

    def check_data(self, columns: Collection[str], attributes: pd.DataFrame) -> None:
        require_extra(self.display_name, "torch")
        super().check_data(columns, attributes)
        if self.device == "cuda" and not _has_gpu():
            raise InputError('[signal] device is "cuda", but torch finds no GPU.')

    @property
    def _device(self) -> str:
        return "cuda" if self.device != "cpu" and _has_gpu() else "cpu"

    @property
    def uses_one_device(self) -> bool:
        return self._device != "cpu"

    def stocks_a_fit(self, days: int) -> int:
        from plugfolio_plugins.signals.midterm.network.training import networks_that_fit

        return networks_that_fit(self._device, days, self.window, self.hidden, self.batch_size)

    def stocks_a_rollout(self, stocks: int, shared: Arrays) -> int:
        return stocks if shared else self.stocks_a_fit(self.window)

    def fit(self, history: History, previous: Fitted | None) -> Arrays:
        if not self.pooled:
            return {}
        rng, each = history.rng(), -(-self.pooled_windows // len(history.symbols))
        windows = (windows_of(own, self.window + 1) for own in self.training_series(history))
        drawn = np.concatenate([own[rng.permutation(len(own))[:each]] for own in windows])
        return self._trained([drawn], [previous.shared if previous else None], [rng])[0]

    def learn(self, history: History, shared: Arrays, previous: Fitted | None) -> Sequence[Arrays]:
        if self.pooled:
            return [{}] * len(history.symbols)
        series = dict(zip(history.symbols, self.training_series(history), strict=True))
        learned: dict[str, Arrays] = {}
        # Networks that take their steps together must have as many windows.
        for days in {len(own) for own in series.values()}:
            symbols = [symbol for symbol, own in series.items() if len(own) == days]
            windows = [windows_of(series[symbol], self.window + 1) for symbol in symbols]
            starts = [previous.stocks.get(symbol) if previous else None for symbol in symbols]
            trained = self._trained(windows, starts, [history.rng(symbol) for symbol in symbols])
            learned.update(zip(symbols, trained, strict=True))
        return [learned[symbol] for symbol in history.symbols]

    def _trained(
        self, windows: list[Floats], starts: list[Arrays | None], rngs: list[np.random.Generator]
    ) -> list[Arrays]:
        from plugfolio_plugins.signals.midterm.network.stack import Stack, new_weights
        from plugfolio_plugins.signals.midterm.network.training import Recipe, train

        features = windows[0].shape[-1]
        networks: list[Any] = [
            start or new_weights(features, self.hidden, rng)
            for start, rng in zip(starts, rngs, strict=True)
        ]
        stack = Stack.of(networks, self._device)
        samples = np.stack([self.scaled_samples(own).astype(np.float32) for own in windows])
        losses = train(
            stack,
            samples,
            Recipe(self.epochs, self.batch_size, self.learning_rate, self.dropout),
            rngs,
        )
        return [{**own, "loss": loss} for own, loss in zip(stack.separate(), losses, strict=True)]

    def step(self, stocks: Sequence[Arrays], shared: Arrays) -> Step:
        from plugfolio_plugins.signals.midterm.network.stack import Stack
        from plugfolio_plugins.signals.midterm.network.training import predictor

        networks: list[Any] = [shared] if shared else list(stocks)
        predict = predictor(Stack.of(networks, self._device))

        def step(windows: Floats) -> Floats:
            by_network = windows.reshape(len(networks), -1, *windows.shape[2:])
            return predict(by_network).reshape(*windows.shape[:2], -1)

        return step

    def diagnostics(self, history: History) -> dict[str, np.ndarray]:
        fitted = self.fitted(history)
        losses = [
            own["loss"] for own in ([fitted.shared] if self.pooled else fitted.stocks.values())
        ]
        points = np.linspace(0, 1, min(max(map(len, losses)), _POINTS_OF_LOSS))
        curves = [np.interp(points, np.linspace(0, 1, len(own)), own) for own in losses]
        return {"loss": np.median(curves, axis=0)}


class MidLSTM(LSTM, Refined):
    """LSTM paths of the close, the volume and the market, refined by hidden states.

    Needs the extra `lstm`, and volume.
    """

    name = "mid-lstm"


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()
