"""Trains a stack of networks, and applies it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from plugfolio_plugins.signals.midterm.network.stack import Stack

_SAMPLES_A_PASS = {"cpu": 64, "cuda": 4096}


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    dropout: float


def train(
    stack: Stack, samples: NDArray[np.float32], recipe: Recipe, rngs: Sequence[np.random.Generator]
) -> NDArray[np.float32]:
    """Adam on the mean squared error. Return each network's loss on each batch.

    `samples` is networks x samples x (days + 1) x features; the last day is the target.
    """
    device, hidden = stack.weights[0].device, stack.weights[0].shape[1] // 4
    data = torch.from_numpy(samples).to(device)
    networks, count, days = len(data), data.shape[1], data.shape[2] - 1
    optimiser = torch.optim.Adam(stack.weights, lr=recipe.learning_rate, fused=True)
    noise = torch.Generator(device).manual_seed(int(rngs[0].integers(2**63)))
    own, losses = torch.arange(networks, device=device)[:, None], []
    with _one_thread():
        for _ in range(recipe.epochs):
            orders = torch.from_numpy(np.stack([rng.permutation(count) for rng in rngs])).to(device)
            for chosen in orders.split(recipe.batch_size, dim=1):  # type: ignore[no-untyped-call]
                batch = data[own, chosen]
                factors = _dropout(
                    (days + 1, networks, hidden, chosen.shape[1]), recipe.dropout, noise
                )
                masks = factors[:-1], factors[-1]
                errors = stack.forward(batch[:, :, :-1], masks) - batch[:, :, -1]
                stack.backward(errors * (2 / errors[0].numel()), masks)
                optimiser.step()
                losses.append(errors.square().mean(dim=(1, 2)))
    return torch.stack(losses, dim=1).cpu().numpy()


def predictor(stack: Stack) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    """From networks x samples x days x features to the next day's features."""
    device = stack.weights[0].device
    size = _SAMPLES_A_PASS.get(device.type, 4096)

    def predict(windows: NDArray[np.float64]) -> NDArray[np.float64]:
        inputs = torch.from_numpy(windows.astype(np.float32)).to(device)
        with _one_thread():
            outputs = [
                stack.forward(inputs[:, at : at + size]) for at in range(0, inputs.shape[1], size)
            ]
            return torch.cat(outputs, dim=1).cpu().numpy().astype(np.float64)

    return predict


def networks_that_fit(device: str, days: int, window: int, hidden: int, batch_size: int) -> int:
    """How many networks to train together: one on a CPU core, or half a GPU's memory's worth."""
    if torch.device(device).type != "cuda":
        return 1
    floats = days * (window + 1) * 3 + 28 * (window + 1) * hidden * max(batch_size, days // 10)
    return max(int(torch.cuda.get_device_properties(device).total_memory / 2 / (4 * floats)), 1)


def _dropout(shape: tuple[int, ...], rate: float, noise: torch.Generator) -> Tensor:
    """Each 64 random bits serve four units, which is several times faster than `bernoulli_`."""
    count = int(np.prod(shape))
    bits = torch.empty(-(-count // 4), dtype=torch.int64, device=noise.device)
    draws = bits.random_(-(2**63), None, generator=noise).view(torch.int16)[:count].view(shape)
    return (draws >= round(rate * 2**16) - 2**15).to(torch.float32).mul_(1 / (1 - rate))


@contextmanager
def _one_thread() -> Iterator[None]:
    """The workers are the parallelism. A second thread would also change the rounding."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
