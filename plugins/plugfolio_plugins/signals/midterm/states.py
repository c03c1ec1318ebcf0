"""Hidden states of price and volume, from a Gaussian hidden Markov model."""

import logging
from typing import Any

import numpy as np

from plugfolio import Arrays, Floats, Ints, record_fallback

_MOST_ITERATIONS, _TOLERANCE_A_DAY = 200, 1e-4
_FEWEST_DAYS_IN_A_STATE = 5
# In standardised units. It keeps a state whose volume never varies from collapsing.
_COVARIANCE_PRIOR = 1e-2 * np.eye(2)

logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # Its notices are fallbacks here.


def fit_states(series: Floats, states: int) -> Arrays:
    """Fit to days x (close, volume). States are numbered by their mean volume, lowest first."""
    logs = _logs(series)
    centre, spread = logs.mean(axis=0), np.where(np.ptp(logs, axis=0) > 0, logs.std(axis=0), np.inf)
    standard = (logs - centre) / spread
    for count in range(states, 1, -1):
        if (model := _fitted(standard, count)) is not None:
            break
    else:
        count, model = 1, _model(np.ones(1), np.ones((1, 1)), np.zeros((1, 2)), np.eye(2)[None])
    if count < states:
        record_fallback("a stock's data supported fewer hidden states than asked, so it has fewer")
    order = np.lexsort(model.means_.T)
    return {
        "centre": centre,
        "spread": spread,
        "transitions": model.transmat_[np.ix_(order, order)],
        "means": model.means_[order],
        "covariances": model.covars_[order],
        "labels": np.linspace(0, states - 1, count).round().astype(np.int64),
    }


def decode(paths: Floats, fitted: Arrays) -> Ints:
    """The likeliest states of paths x days x (close, volume), each path alone."""
    count = len(fitted["means"])
    # A path may begin in any state, unlike the one training sequence.
    model = _model(
        np.full(count, 1 / count), fitted["transitions"], fitted["means"], fitted["covariances"]
    )
    standard = (_logs(paths).reshape(-1, 2) - fitted["centre"]) / fitted["spread"]
    states = model.predict(standard, [paths.shape[1]] * len(paths))
    return np.asarray(fitted["labels"][states].reshape(paths.shape[:2]))


def _logs(values: Floats) -> Floats:
    """A rollout can predict a price or a volume below zero."""
    return np.log(np.maximum(values, [1e-9, 1.0]))


def _model(
    start: Floats, transitions: Floats, means: Floats, covariances: Floats, **options: Any
) -> Any:
    from hmmlearn.hmm import GaussianHMM

    model = GaussianHMM(len(means), "full", init_params="", **options)
    model.n_features = 2
    model.startprob_, model.transmat_, model.means_, model.covars_ = (
        start,
        transitions,
        means,
        covariances,
    )
    return model


def _fitted(standard: Floats, count: int) -> Any:
    """The model, or None if a state died. It starts from bands of price, so needs no seed."""
    if len(np.unique(standard, axis=0)) < count * _FEWEST_DAYS_IN_A_STATE:
        return None
    bands = np.array_split(standard[np.lexsort(standard.T[::-1])], count)
    tolerance = _TOLERANCE_A_DAY * len(standard)
    model = _model(
        np.full(count, 1 / count),
        0.9 * np.eye(count) + 0.1 / count,
        np.array([band.mean(axis=0) for band in bands]),
        np.array([np.cov(band.T) + _COVARIANCE_PRIOR for band in bands]),
        covars_prior=_COVARIANCE_PRIOR,
        transmat_prior=1.001,  # No transition becomes impossible.
        n_iter=_MOST_ITERATIONS,
        tol=tolerance,
    )
    try:
        with np.errstate(all="ignore"):
            days = model.fit(standard).predict_proba(standard).sum(axis=0)
    except (ValueError, np.linalg.LinAlgError):
        return None
    if not (days >= _FEWEST_DAYS_IN_A_STATE).all():
        return None
    # hmmlearn's own `converged` is also true when it merely ran out of iterations.
    scores = list(model.monitor_.history)
    if len(scores) < 2 or scores[-1] - scores[-2] >= tolerance:
        record_fallback("a stock's hidden states had not settled at the limit of iterations")
    return model
