"""Minimum variance and maximum Sharpe with Ledoit-Wolf, against skfolio and PyPortfolioOpt."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from pypfopt import EfficientFrontier, expected_returns, risk_models
from skfolio.moments import LedoitWolf
from skfolio.optimization import MeanRisk, ObjectiveFunction
from skfolio.prior import EmpiricalPrior
from threadpoolctl import threadpool_limits

from benchmarks.timing import race, report
from plugfolio import Selection
from plugfolio.api import open_experiment
from tests.support.markets import factor_closes


def with_skfolio(returns: pd.DataFrame, sharpe: bool, **options) -> np.ndarray:
    objective = ObjectiveFunction.MAXIMIZE_RATIO if sharpe else ObjectiveFunction.MINIMIZE_RISK
    prior = EmpiricalPrior(covariance_estimator=LedoitWolf())
    model = MeanRisk(objective, prior_estimator=prior, risk_free_rate=0.015 / 252, **options)
    return model.fit(returns).weights_


def with_pyportfolioopt(returns: pd.DataFrame, sharpe: bool) -> np.ndarray:
    covariance = risk_models.CovarianceShrinkage(returns, returns_data=True).ledoit_wolf()
    mean = expected_returns.mean_historical_return(returns, True, False) if sharpe else None
    # Its default solver gives up on the largest Sharpe problem.
    solver = "CLARABEL" if sharpe and returns.shape[1] > 100 else None
    frontier = EfficientFrontier(mean, covariance, solver=solver)
    return np.array(
        [*(frontier.max_sharpe(0.015) if sharpe else frontier.min_volatility()).values()]
    )


def main() -> None:
    for stocks in (30, 100, 500):
        closes = factor_closes(stocks, 253, stocks)
        returns = closes.pct_change().dropna()
        for name, sharpe in (("min-variance", False), ("mean-variance", True)):
            experiment = open_experiment({"data": closes, "allocator": {"name": name}}, None, {})
            history = experiment.history(252, np.arange(stocks), 253)
            selection = Selection(pd.Series(1.0, history.symbols), None, pd.Series(dtype=float))
            # The peers get ready returns; plugfolio starts from prices and checks its output.
            rivals = [partial(experiment.config.allocator.weights, history, selection)]
            rivals += [
                partial(peer, returns, sharpe) for peer in (with_skfolio, with_pyportfolioopt)
            ]
            with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                (ours, weights), *peers = race(*rivals, rounds=5 if stocks > 100 else 20)
                # skfolio is timed at its default tolerance, which is too loose to compare by.
                tight = dict.fromkeys(("tol_gap_abs", "tol_gap_rel", "tol_feas"), 1e-12)
                exact = with_skfolio(returns, sharpe, solver_params=tight)
            np.testing.assert_allclose(weights, exact, atol=1e-5)
            np.testing.assert_allclose(weights, peers[1][1], atol=1e-3)
            report(f"{name}, {stocks} stocks", ours, "skfolio", peers[0][0], 10)
            report(f"{name}, {stocks} stocks", ours, "PyPortfolioOpt", peers[1][0], 2)
