"""Many networks as one: LSTM, dropout, LSTM, LSTM, dropout, linear."""

from collections.abc import Sequence
from types import ModuleType
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from plugfolio_plugins.signals.midterm.network import recurrence

PARTS = ("layer1", "layer2", "layer3", "head")
Weights = dict[str, NDArray[np.float32]]


def new_weights(features: int, hidden: int, rng: np.random.Generator) -> Weights:
    """One network's weights, drawn as torch draws them."""
    shapes = [(4 * hidden, inputs + hidden + 2) for inputs in (features, hidden, hidden)]
    drawn = (
        rng.uniform(-1, 1, shape) / np.sqrt(hidden) for shape in (*shapes, (features, hidden + 1))
    )
    return {part: values.astype(np.float32) for part, values in zip(PARTS, drawn, strict=True)}


def recurrence_for(device: torch.device) -> ModuleType:
    if device.type != "cpu":
        return recurrence
    from plugfolio_plugins.signals.midterm.network import compiled_recurrence

    return compiled_recurrence


class Stack:
    """K networks whose forward and backward passes run together."""

    def __init__(self, weights: Sequence[Tensor]) -> None:
        self.weights = list(weights)
        *self._layers, self._head = self.weights
        self._recurrence = recurrence_for(self._head.device)
        self._hidden = self._head.shape[2] - 1
        self._buffers: list[tuple[Tensor, Tensor, Tensor]] = []

    @classmethod
    def of(cls, networks: Sequence[Weights], device: str) -> Self:
        stacked = (np.stack([network[part] for network in networks]) for part in PARTS)
        return cls([torch.from_numpy(values).to(device) for values in stacked])

    def separate(self) -> list[Weights]:
        """Each network's weights."""
        arrays = [values.cpu().numpy() for values in self.weights]
        return [dict(zip(PARTS, own, strict=True)) for own in zip(*arrays, strict=True)]

    def forward(self, inputs: Tensor, masks: tuple[Tensor, Tensor] | None = None) -> Tensor:
        """From networks x samples x days x features to networks x samples x features.

        `masks` are dropout's factors: days x K x H x samples, and K x H x samples.
        """
        self._allocate(inputs.shape[2], inputs.shape[1])
        below = inputs.permute(2, 0, 3, 1)
        for depth, (layer, (states, gates, cells)) in enumerate(
            zip(self._layers, self._buffers, strict=True)
        ):
            if masks is not None and depth == 1:
                torch.mul(below, masks[0], out=states[:-1, :, : self._hidden])
            else:
                states[:-1, :, : below.shape[2]] = below
            self._recurrence.forward(layer, states, gates, cells)
            below = states[1:, :, -self._hidden - 2 : -2]
        self._last = self._buffers[-1][0][-1, :, -self._hidden - 2 : -1].clone()  # With a row of 1.
        if masks is not None:
            self._last[:, :-1] *= masks[1]
        return torch.bmm(self._head, self._last).mT

    def backward(self, into_outputs: Tensor, masks: tuple[Tensor, Tensor] | None) -> None:
        """Set each weight's `grad` from that of the last forward pass's outputs."""
        self._head.grad = torch.bmm(into_outputs.mT, self._last.mT)
        flow = torch.zeros_like(self._buffers[0][2][1:])
        flow[-1] = torch.bmm(self._head[:, :, :-1].mT, into_outputs.mT)
        if masks is not None:
            flow[-1] *= masks[1]
        for depth in reversed(range(len(self._layers))):
            layer = self._layers[depth]
            if masks is not None and depth == 0:
                flow *= masks[0]
            layer.grad = torch.empty_like(layer)
            self._recurrence.backward(layer, *self._buffers[depth], flow, layer.grad)

    def _allocate(self, days: int, samples: int) -> None:
        networks, hidden = len(self._head), self._hidden
        if self._buffers and self._buffers[0][1].shape == (days, networks, 4 * hidden, samples):
            return
        self._buffers.clear()
        for layer in self._layers:
            states = layer.new_zeros(days + 1, networks, layer.shape[2], samples)
            states[:, :, -2:] = 1
            gates = layer.new_empty(days, networks, 4 * hidden, samples)
            self._buffers.append(
                (states, gates, layer.new_zeros(days + 1, networks, hidden, samples))
            )
