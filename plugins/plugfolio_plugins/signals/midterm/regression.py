"""The paper's last stage: a regression of the true path on the predicted ones."""

import numpy as np

from plugfolio import Floats, Ints

SHRINKAGES = (0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


def term_names(states: int) -> list[str]:
    return [
        "Own path",
        "Correlation x market path",
        "Correlation",
        *(f"State {n + 1}" for n in range(states)),
    ]


def terms(own: Floats, market: Floats, states: Ints, count: int) -> Floats:
    """... x days x terms, from paths of ... x days. Each state has a constant of its own."""
    centred = [path - path.mean(axis=-1, keepdims=True) for path in (own, market)]
    product, *squares = (
        (a * b).sum(axis=-1, keepdims=True) for a, b in (centred, centred[:1] * 2, centred[1:] * 2)
    )
    size = np.sqrt(squares[0] * squares[1])
    correlation = np.broadcast_to(product / np.where(size > 1e-18, size, np.inf), own.shape)
    return np.concatenate(
        [np.stack([own, correlation * market, correlation], -1), np.eye(count)[states]], -1
    )


def moments(inputs: Floats, target: Floats) -> Floats:
    """For each origin, XᵀX beside Xᵀy. They add up over stocks."""
    return np.asarray(
        inputs.swapaxes(-1, -2) @ np.concatenate([inputs, target[..., None]], axis=-1)
    )


def solve(by_origin: Floats, shrinkage: float | None) -> tuple[Floats, Floats, float]:
    """The weights, their standard errors and the shrinkage, from origins x terms x (terms + 1).

    The days of a path, and the stocks on one date, err together, so an origin is one observation:
    the errors are a jackknife over origins, and so is the choice of a shrinkage that is not given.
    """
    total, count = by_origin.sum(axis=0), len(by_origin)
    others = total - by_origin

    def held_out_error(strength: float) -> float:
        weights = _ridge(others, strength)
        fit = np.einsum("ot,otu->ou", weights, by_origin[:, :, :-1]) - 2 * by_origin[:, :, -1]
        return float((fit * weights).sum())

    if shrinkage is None:
        shrinkage = min(SHRINKAGES, key=held_out_error) if count > 1 else SHRINKAGES[-1]
    errors = _ridge(others, shrinkage).std(axis=0) * np.sqrt(count - 1 if count > 1 else np.nan)
    return _ridge(total, shrinkage), errors, shrinkage


def _ridge(moments: Floats, strength: float) -> Floats:
    """The penalty on each weight is `strength` times its term's own sum of squares."""
    products = moments[..., :-1] * (1 + strength * np.eye(moments.shape[-2]))
    return np.asarray((np.linalg.pinv(products, 1e-12, hermitian=True) @ moments[..., -1:])[..., 0])
