"""GEDMD against one SVD a stock, DMD against PyDMD, and two cores against one."""

import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import race, report
from plugfolio.api import open_experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution
from tests.support import literal_dmd as literal
from tests.support.markets import factor_closes


def main() -> None:
    closes = factor_closes(seed=1, days=400, stocks=500)
    window, last = closes.to_numpy()[-149:], len(closes) - 1
    gedmd, dmd = (
        open_experiment({"data": closes, "signal": {"name": name}}, None, {})
        for name in ("gedmd", "dmd")
    )

    def one_day(experiment):
        # Cutting the history and checking the output are part of the time.
        history = experiment.history(last, experiment.eligible(last), experiment.lookback)
        return experiment.config.signal.forecast(history).values

    def one_svd_a_stock():
        return literal.gedmd(window, literal.neighbourhoods(window), literal.tikhonov(1.0))

    one_day(gedmd)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for work, experiment, peer, rival, target in (
            ("GEDMD, one day of 500 stocks", gedmd, "one SVD a stock", one_svd_a_stock, 35),
            ("DMD, one day of 500 stocks", dmd, "PyDMD", lambda: literal.pydmd(window), 50),
        ):
            (ours, forecast), (theirs, expected) = race(
                lambda e=experiment: one_day(e), rival, rounds=7
            )
            np.testing.assert_allclose(forecast, expected, atol=1e-8)
            report(work, ours, peer, theirs, target)

    def many_days(jobs):
        Forecaster(gedmd, Execution(jobs=jobs, cache=False)).compute(range(200, 400))

    (two, _), (one, _) = race(lambda: many_days(2), lambda: many_days(1), rounds=3)
    report("GEDMD, 200 days on two cores", two, "one core", one, 1.7)
