"""Training plus rollouts at the paper's sizes, against one nn.LSTM after another."""

import numpy as np
import torch

from benchmarks.timing import race, report
from plugfolio.api import open_experiment
from plugfolio.parallel import map_in_order, one_blas_thread
from plugfolio_plugins.signals.midterm.lstm import LSTM
from plugfolio_plugins.signals.midterm.network.stack import new_weights
from plugfolio_plugins.signals.midterm.scaling import Scale, roll_out, windows_of
from tests.support.plain_lstm import PlainNetwork

DAYS, WINDOW, HORIZON = 2380, 59, 60


def origins(series: np.ndarray) -> np.ndarray:
    return windows_of(series, WINDOW)[::HORIZON]


def one_after_another(all_series: list, rngs: list, device: str) -> list:
    """Each stock's loss over its last epoch, from plugfolio's own first weights and batches."""
    losses = []
    for series, rng in zip(all_series, rngs, strict=True):
        network = PlainNetwork().load(new_weights(3, 60, rng).values()).to(device)
        torch.manual_seed(rng.integers(2**63))
        optimiser = torch.optim.Adam(network.parameters(), 1e-3)
        samples = torch.tensor(
            LSTM().scaled_samples(windows_of(series, WINDOW + 1)),
            dtype=torch.float32,
            device=device,
        )
        for _ in range(2):
            epoch = []
            for batch in samples[rng.permutation(len(samples))].split(60):
                optimiser.zero_grad()
                loss = (network(batch[:, :-1]) - batch[:, -1]).square().mean()
                loss.backward()
                optimiser.step()
                epoch.append(loss.detach())
        losses.append(float(torch.stack(epoch).mean()))
        network.eval()

        def step(windows, network=network):
            with torch.no_grad():
                return (
                    network(torch.tensor(windows, dtype=torch.float32, device=device)).cpu().numpy()
                )

        roll_out(step, Scale.of(origins(series)).apply(origins(series)), HORIZON)
    return losses


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    stocks = 451 if device == "cuda" else 12
    data = {"name": "synthetic", "stocks": stocks, "days": DAYS}
    experiment = open_experiment({"data": data, "signal": {"name": "mid-lstm"}}, None, {})
    model = experiment.config.signal
    history = experiment.history(DAYS - 1, experiment.eligible(DAYS - 1), DAYS)
    size = model.stocks_a_fit(DAYS)
    batches = [history.only(history.symbols[at : at + size]) for at in range(0, stocks, size)]

    def train_and_roll_out(batch) -> list:
        learned = model.learn(batch, {}, None)
        model.project(np.array([origins(own) for own in model.series(batch)]), learned, {})
        return [np.array_split(own["loss"], 2)[1].mean() for own in learned]

    def ours() -> list:
        with one_blas_thread():
            jobs = 1 if model.uses_one_device else None
            return [
                loss
                for own in map_in_order(train_and_roll_out, batches, jobs, True)
                for loss in own
            ]

    train_and_roll_out(batches[0])

    def rival() -> list:
        rngs = [history.rng(symbol) for symbol in history.symbols]
        return one_after_another(list(model.series(history)), rngs, device)

    (seconds, loss), (theirs, their_loss) = race(ours, rival, rounds=3 if device == "cpu" else 1)
    peer = f"nn.LSTM on {torch.get_num_threads()} threads" if device == "cpu" else "nn.LSTM"
    report(
        f"{stocks} networks on the {device}", seconds, peer, theirs, 50 if device == "cuda" else 2
    )
    print(f"Loss in the last epoch: {np.mean(loss):.4f}; the peer's: {np.mean(their_loss):.4f}")
    assert np.mean(loss) < 1.01 * np.mean(their_loss)
