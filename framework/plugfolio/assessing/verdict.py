"""The one rule behind the verdict."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd

from plugfolio.analysis.metrics import daily_returns
from plugfolio.result import Result

LEVEL = 0.025
FEWEST_DAYS = 60
"""With fewer, the errors themselves are too uncertain to judge by."""


@dataclass(frozen=True)
class Verdict:
    """The strategy's alpha against the equally weighted universe, and what follows from it."""

    verdict: Literal["edge", "no evidence", "worse"]
    annual_alpha: float
    beta: float
    t: float
    t_needed: float
    trials: int


def regress(returns: "pd.Series[float]", factors: pd.DataFrame) -> pd.DataFrame:
    """`estimate,error,t` of the daily `alpha` and of each factor's beta, with HAC errors."""
    from statsmodels.regression.linear_model import OLS

    lags = int(4 * (len(returns) / 100) ** (2 / 9))  # Newey and West's rule.
    inputs = np.column_stack([np.ones(len(factors)), factors])
    fit = OLS(returns.to_numpy(), inputs).fit(
        cov_type="HAC", cov_kwds={"maxlags": lags, "use_correction": True}
    )
    # A strategy that is its own yardstick leaves only rounding errors, which are no evidence.
    t = fit.params / np.where(fit.bse > 1e-12, fit.bse, np.inf)
    return pd.DataFrame(
        {"estimate": fit.params, "error": fit.bse, "t": t}, ["alpha", *factors.columns]
    )


def over_cash(result: Result, curve: "pd.Series[float]") -> "pd.Series[float]":
    """Daily returns less the interest on cash, which is no skill."""
    years = np.diff(curve.index.to_numpy()) / np.timedelta64(365, "D")
    return (
        daily_returns(curve, result.config.backtest.cash) - result.config.strategy.cash_rate * years
    )


def judge(result: Result, trials: int) -> Verdict:
    """An edge is an alpha that the best of so many worthless trials reaches at most 1 in 40."""
    universe = over_cash(result, result.universe_equity).to_frame("universe")
    fit = regress(over_cash(result, result.equity["equity"]), universe)
    (alpha, beta), t = fit["estimate"].tolist(), float(fit["t"].iloc[0])
    t_needed = -NormalDist().inv_cdf(LEVEL / trials)
    verdict: Literal["edge", "no evidence", "worse"] = "no evidence"
    if result.books.equity[-1] <= 0 or t < NormalDist().inv_cdf(LEVEL):
        verdict = "worse"
    elif t > t_needed:
        verdict = "edge"
    return Verdict(verdict, alpha * result.days_per_year, beta, t, t_needed, trials)
