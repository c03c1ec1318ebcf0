"""The stacked networks against torch's own LSTM, on the CPU's path and on the GPU's."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from plugfolio_plugins.signals.midterm.network import recurrence, stack
from plugfolio_plugins.signals.midterm.network.stack import Stack, new_weights
from plugfolio_plugins.signals.midterm.network.training import Recipe, _dropout, predictor, train
from tests.support.plain_lstm import PlainNetwork


@pytest.fixture(params=["compiled", "torch", "cuda"])
def device(request, monkeypatch):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU; the `torch` case runs the same code on the CPU")
    if request.param == "torch":
        monkeypatch.setattr(stack, "recurrence_for", lambda _: recurrence)
    return "cuda" if request.param == "cuda" else "cpu"


@pytest.mark.parametrize(
    ("features", "hidden", "days", "samples"), [(3, 60, 59, 5), (1, 7, 4, 1), (3, 3, 9, 13)]
)
def test_outputs_and_gradients_equal_separate_lstms(device, features, hidden, days, samples):
    torch.manual_seed(0)
    networks = [PlainNetwork(features, hidden) for _ in range(3)]
    for parameter in networks[0].parameters():
        parameter.data *= 3  # So that some gates saturate.
    inputs, pull = torch.randn(3, samples, days, features), torch.randn(3, samples, features)
    factors = _dropout((days + 1, 3, hidden, samples), 0.3, torch.Generator().manual_seed(1))
    masks = factors[:-1].to(device), factors[-1].to(device)
    ours = Stack(
        [
            torch.stack(parts).to(device)
            for parts in zip(*(n.packed() for n in networks), strict=True)
        ]
    )
    outputs = ours.forward(inputs.to(device), masks).cpu()
    ours.backward(pull.to(device), masks)
    for at, network in enumerate(networks):
        expected = network(inputs[at], (factors[:-1, at].permute(2, 0, 1), factors[-1, at].T))
        expected.backward(pull[at])
        torch.testing.assert_close(outputs[at], expected.detach(), atol=1e-5, rtol=1e-4)
        for weights, gradient in zip(ours.weights, network.packed(lambda p: p.grad), strict=True):
            assert (weights.grad[at].cpu() - gradient).abs().max() <= 1e-4 * gradient.abs().max()


def test_training_together_equals_adam_on_each(device):
    samples = np.random.default_rng(0).random((2, 25, 7, 3), dtype=np.float32)
    starts = [new_weights(3, 5, np.random.default_rng(seed)) for seed in range(2)]
    ours = Stack.of(starts, device)
    losses = train(
        ours, samples, Recipe(2, 10, 0.01, 0.0), [np.random.default_rng(seed) for seed in range(2)]
    )
    predicted = predictor(ours)(samples[:, :, :-1])
    for at, start in enumerate(starts):
        network, rng, expected = (
            PlainNetwork(3, 5, 0.0).load(start.values()),
            np.random.default_rng(at),
            [],
        )
        if at == 0:
            rng.integers(2**63)  # The first network's generator also seeds dropout.
        optimiser, data = (
            torch.optim.Adam(network.parameters(), 0.01),
            torch.from_numpy(samples[at]),
        )
        for batch in (b for _ in range(2) for b in data[rng.permutation(25)].split(10)):
            optimiser.zero_grad()
            loss = (network(batch[:, :-1]) - batch[:, -1]).square().mean()
            loss.backward()
            optimiser.step()
            expected.append(loss.item())
        np.testing.assert_allclose(losses[at], expected, rtol=1e-4)
        np.testing.assert_allclose(predicted[at], network(data[:, :-1]).detach(), atol=1e-4)


def test_dropout_keeps_the_mean():
    factors = _dropout((100, 1, 61, 33), 0.2, torch.Generator().manual_seed(0))
    assert set(factors.unique().tolist()) == {0, 1.25} and factors.mean() == pytest.approx(
        1, abs=0.005
    )


def test_the_network_needs_only_torch_and_numpy():
    code = "import sys, plugfolio_plugins.signals.midterm.network.training; print({'pandas', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
