"""The paper's portfolios: the ordinary allocators on the predicted paths, scored as it does."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from plugfolio import Floats, Forecast, History, Result, Selection
from plugfolio_plugins.allocators.frontier import frontier
from plugfolio_plugins.allocators.variance import MeanVariance, MinVariance
from plugfolio_plugins.signals.midterm.splice import Splice
from plugfolio_strategies.studies.mid_lstm import published
from plugfolio_strategies.studies.mid_lstm.paths import FUTURE, Paths
from plugfolio_strategies.studies.mid_lstm.setting import HORIZON, WINDOW, Setting

MAXIMUM_SHARPE = MeanVariance(covariance="forecast")
_ALLOCATORS = (MAXIMUM_SHARPE, MinVariance(covariance="forecast"))
_LEAST_GROWTH = {"all": 1.15, "HC": 1.05}
_DAYS_A_YEAR = 252
_KEYS = ["stocks", "allocator", "model", "scaling"]


@dataclass(frozen=True, eq=False)
class Choice:
    """The stocks that one model's paths pick on one origin."""

    stocks: str
    model: str
    scaling: str
    history: History
    selection: Selection
    real_returns: pd.DataFrame
    """The true daily log returns that followed."""


def choices(setting: Setting, paths: Paths, allocating: Result) -> Iterator[Choice]:
    """`allocating` is a run that supplies what the allocators may see of the past."""
    symbols, real = setting.closes.columns, _log_returns(setting.spans[:, :, WINDOW:])
    dates = setting.prices.dates[setting.origins]
    histories = [allocating.history(date) for date in dates]
    for scaling, models in paths.of.items():
        spliced = Splice().joined(models["random-forest"], models["mid-lstm"])
        for model, predicted in (models | {"mid-lstm": spliced}).items():
            for history, own, truth in zip(histories, predicted, real, strict=True):
                returns = _log_returns(own)
                for stocks, allowed in setting.asset_sets.items():
                    # The paper compounds log returns as if they were simple ones.
                    chosen = allowed & ((1 + returns).prod(axis=1) > _LEAST_GROWTH[stocks])
                    names = symbols[chosen]
                    forecast = Forecast(
                        pd.Series(returns[chosen].mean(axis=1) * HORIZON, names),
                        HORIZON,
                        path=pd.DataFrame(own[chosen].T, columns=names),
                    )
                    selection = Selection(pd.Series(1.0, names), forecast, pd.Series(dtype=float))
                    outcome = pd.DataFrame(truth[chosen].T, columns=names)
                    yield Choice(
                        stocks, model, scaling, history.only(list(names)), selection, outcome
                    )


def portfolio_tables(setting: Setting, made: list[Choice]) -> dict[str, pd.DataFrame]:
    """`portfolios`, the mean of each `portfolio_windows`. A window with no stock returns 0."""
    lines = []
    for choice, allocator in product(made, _ALLOCATORS):
        daily, selected = np.zeros(HORIZON - 1), len(choice.selection.sides)
        if selected:
            weights = allocator.weights(choice.history, choice.selection)
            daily = choice.real_returns[weights.index].to_numpy() @ weights.to_numpy()
        key = (choice.stocks, allocator.name, choice.model, choice.scaling)
        lines.append((*key, choice.history.date, selected, *_return_and_sharpe(daily)))
    for date, truth in zip(setting.prices.dates[setting.origins], setting.spans, strict=True):
        for stocks, allowed in setting.asset_sets.items():
            daily = _log_returns(truth[allowed, WINDOW:]).mean(axis=0)
            key = (stocks, "equal-weight", "every stock", "causal")
            lines.append((*key, date, int(allowed.sum()), *_return_and_sharpe(daily)))
    figures = ["selected", "annual_return", "sharpe_ratio"]
    windows = pd.DataFrame(lines, columns=[*_KEYS, "origin", *figures])
    grouped = windows.groupby(_KEYS, sort=False)
    means = grouped[figures].mean().assign(windows_held=grouped["sharpe_ratio"].count())
    means = means.reset_index()
    keys = list(means[_KEYS[:3]].itertuples(index=False, name=None))
    for column, known in (("return", published.RETURNS), ("sharpe", published.SHARPE_RATIOS)):
        values = [known.get(key, np.nan) for key in keys]
        means[f"published_{column}"] = np.where(means["scaling"] == FUTURE, values, np.nan)
    return {"portfolios": means, "portfolio_windows": windows}


def frontier_table(made: list[Choice]) -> pd.DataFrame:
    """The points of each choice's efficient frontier, as its own paths predict it."""
    lines = [
        (choice.stocks, choice.model, choice.scaling, found.date, *point)
        for choice in made
        if len(choice.selection.sides) > 1
        and (found := frontier(MAXIMUM_SHARPE, choice.history, choice.selection))
        for point in found.curve.to_numpy()
    ]
    columns = ["stocks", "model", "scaling", "origin", "volatility", "expected_return"]
    return pd.DataFrame(lines, columns=columns)


def _log_returns(paths: Floats) -> Floats:
    """NaN where a path is not above zero, which no rule then selects."""
    return np.diff(np.log(np.where(paths > 0, paths, np.nan)), axis=-1)


def _return_and_sharpe(daily: Floats) -> tuple[float, float]:
    yearly, risk = daily.mean() * _DAYS_A_YEAR, daily.std(ddof=1) * np.sqrt(_DAYS_A_YEAR)
    return yearly, (yearly - MAXIMUM_SHARPE.risk_free_rate) / risk if risk else np.nan
