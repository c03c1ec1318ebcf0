"""The short position in the benchmark that offsets a portfolio."""

import numpy as np

from plugfolio.arrays import Floats
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment


def hedge_weight(experiment: Experiment, row: int, weights: Floats) -> float:
    """The benchmark's weight that cancels the net value or the beta of `weights`."""
    rules, stocks = experiment.config.strategy, np.flatnonzero(weights)
    if rules.hedge == "value" or not len(stocks):
        return -float(weights.sum())
    history = experiment.history(row, stocks, rules.hedge_days + 1)
    assert history.benchmark is not None
    index = history.benchmark.pct_change().to_numpy()[1:]
    index = index - index.mean()
    if not index @ index > 0:
        raise InputError(
            f"A hedge by beta needs benchmark prices that vary over the {len(history)} days "
            f"up to {history.date:%Y-%m-%d}. Set a later [backtest] start, or fewer hedge_days."
        )
    # A strategy may weigh a stock that is too young to be eligible. It counts as the market.
    betas = np.nan_to_num(index @ history.returns.to_numpy() / (index @ index), nan=1.0)
    return -float(betas @ weights[stocks])
