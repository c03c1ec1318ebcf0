"""Statistics that allow for luck and for trying many times."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats

BLOCK_DAYS, DRAWS, OVERFITTING_BLOCKS = 21, 2000, 16


def daily_sharpe(returns: Floats) -> Floats:
    """By column; 0 where the returns do not vary."""
    spread = returns.std(axis=0, ddof=1)
    return np.asarray(returns.mean(axis=0) / np.where(spread > 1e-15, spread, np.inf))


def bootstrap_interval(values: Floats, seed: int) -> tuple[float, float]:
    """The 95% interval of the mean, from circular blocks, which keep the days' dependence."""
    block = min(BLOCK_DAYS, len(values) // 10 + 1)
    means = np.convolve(np.append(values, values[: block - 1]), np.ones(block) / block, "valid")
    draws = (
        np.random.default_rng(seed).choice(means, (DRAWS, -(-len(values) // block))).mean(axis=1)
    )
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def deflated_sharpe_ratio(returns: Floats, tried: Sequence[float], trials: int) -> float:
    """Bailey and López de Prado's (2014) probability that the true Sharpe ratio is above zero.

    `tried` are the known trials' daily Sharpe ratios. Unknown ones are taken to be independent.
    """
    from skfolio.measures import expected_max_sharpe_ratio, probabilistic_sharpe_ratio

    spread = float(np.std(tried, ddof=1)) if len(tried) >= max(trials, 2) else len(returns) ** -0.5
    return float(probabilistic_sharpe_ratio(returns, expected_max_sharpe_ratio(trials, spread)))


def overfitting_probability(returns: Floats) -> float:
    """How often the best variant in half of the days is in the worse half in the other days.

    This is combinatorially symmetric cross-validation, over days x variants.
    """
    size = len(returns) // OVERFITTING_BLOCKS
    if size < 2 or returns.shape[1] < 2:
        return np.nan
    blocks = returns[: size * OVERFITTING_BLOCKS].reshape(OVERFITTING_BLOCKS, size, -1)
    sums, squares, days = blocks.sum(axis=1), (blocks**2).sum(axis=1), size * OVERFITTING_BLOCKS / 2
    halves = np.array(list(combinations(range(OVERFITTING_BLOCKS), OVERFITTING_BLOCKS // 2)))
    chosen = np.eye(OVERFITTING_BLOCKS)[halves].sum(axis=1)

    def sharpe(part: Floats) -> Floats:
        mean = part @ sums / days
        variance = part @ squares / days - mean**2
        # Rounded, so that variants with the same returns tie.
        return np.asarray((mean / np.sqrt(np.where(variance > 1e-30, variance, np.inf))).round(12))

    below_median = 0
    for part in np.array_split(chosen, 30):
        later = sharpe(1 - part)
        best = np.take_along_axis(later, sharpe(part).argmax(axis=1)[:, None], axis=1)
        below_median += int(((later < best).sum(axis=1) <= (later > best).sum(axis=1)).sum())
    return below_median / len(chosen)


def best_so_far(returns: pd.DataFrame, first: int = 126) -> "pd.Series[float]":
    """Holds, for each 21 days from day `first`, the variant with the best Sharpe ratio so far."""
    values, held = returns.to_numpy(), [np.zeros(0)]
    for start in range(first, len(values), BLOCK_DAYS):
        held.append(values[start : start + BLOCK_DAYS, daily_sharpe(values[:start]).argmax()])
    return pd.Series(np.concatenate(held), returns.index[first:])
