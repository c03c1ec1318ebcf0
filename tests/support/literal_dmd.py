"""GEDMD and DMD as the paper writes them, sharing no code with the product."""

import numpy as np


def neighbourhoods(closes, neighbours=5, min_correlation=0.3, days=120):
    returns = (closes[1:] / closes[:-1] - 1)[-days:]
    with np.errstate(all="ignore"):
        strength = np.nan_to_num(np.abs(np.atleast_2d(np.corrcoef(returns.T))))
        lower_end = np.tanh(np.arctanh(np.minimum(strength, 1)) - 2.5758293 / np.sqrt(days - 3))
    chosen = []
    for stock, row in enumerate(strength):
        ranked = np.argsort(-row, kind="stable")
        others = ranked[ranked != stock][: neighbours - 1]
        chosen.append([stock, *(j for j in others if lower_end[stock, j] > min_correlation)])
    return chosen


def hankels(closes, delays=30, snapshots=120):
    scaled = (closes / closes[-1])[-(snapshots + delays - 1) :]
    index = np.arange(delays)[:, None] + np.arange(snapshots)
    return [scaled[:, stock][index] for stock in range(closes.shape[1])]


def tikhonov(strength):
    return lambda singular: singular / (singular**2 + strength)


def pseudo_inverse(singular, keep=None):
    keep = singular > 1e-13 * singular[0] if keep is None else keep
    return np.where(keep, 1 / np.where(keep, singular, 1), 0)


def gedmd(closes, members, inverse, horizon=20, delays=30, snapshots=120):
    """One SVD a stock."""
    blocks = hankels(closes, delays, snapshots)
    forecasts = []
    for stock, neighbours in enumerate(members):
        stacked = np.vstack([blocks[j] for j in neighbours])
        u, singular, vt = np.linalg.svd(stacked[:, :-horizon], full_matrices=False)
        coefficients = vt.T @ (inverse(singular) * (u.T @ stacked[:, -1]))
        forecasts.append(blocks[stock][-1, horizon:] @ coefficients - 1)
    return np.array(forecasts)


def pydmd(closes, horizon=20, delays=30, snapshots=120):
    from pydmd import DMD

    stacked = np.vstack(hankels(closes, delays, snapshots))
    model = DMD(svd_rank=-1, exact=True).fit(stacked[:, :-horizon], stacked[:, horizon:])
    # PyDMD's own `predict` projects with the modes' pseudo-inverse, which is another operator.
    weights = np.linalg.solve(model.operator.eigenvectors, model._svd_modes.T @ stacked[:, -1])
    return (model.modes @ weights).real[delays - 1 :: delays] - 1
