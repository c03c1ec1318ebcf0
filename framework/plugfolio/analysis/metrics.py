"""The headline figures. The terminal, summary.json and the tear sheet all take them from here."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.formatting import Style, shown

Metrics = dict[str, float | None]


@dataclass(frozen=True)
class Metric:
    """How a figure is shown."""

    label: str
    style: Style


METRICS = {
    "total_return": Metric("Total return", "percent"),
    "annual_return": Metric("Annual return", "percent"),
    "annual_volatility": Metric("Annual volatility", "percent"),
    "sharpe_ratio": Metric("Sharpe ratio", "ratio"),
    "sortino_ratio": Metric("Sortino ratio", "ratio"),
    "max_drawdown": Metric("Maximum drawdown", "percent"),
    "calmar_ratio": Metric("Calmar ratio", "ratio"),
    "alpha": Metric("Annual alpha", "percent"),
    "beta": Metric("Beta", "ratio"),
    "final_equity": Metric("Final equity", "money"),
    "trades": Metric("Trades", "count"),
    "annual_turnover": Metric("Annual turnover", "percent"),
    "commission": Metric("Commission paid", "money"),
    "slippage": Metric("Slippage paid", "money"),
    "interest": Metric("Net interest paid", "money"),
}


def daily_returns(equity: "pd.Series[float]", capital: float) -> "pd.Series[float]":
    """One return for each day after the first. The first day's costs count in the first return."""
    values = equity.to_numpy()
    previous = np.append(capital, values[1:-1])[: len(values) - 1]
    return pd.Series(values[1:] / previous - 1, equity.index[1:], name=equity.name)


def performance(
    equity: "pd.Series[float]", benchmark: "pd.Series[float]", capital: float, days_per_year: int
) -> Metrics:
    """Return and risk, with no risk-free rate. A figure that is not defined is None.

    They equal empyrical's, whose import takes longer than most runs.
    """
    returns = np.asarray(daily_returns(equity, capital))
    factor = np.asarray(daily_returns(benchmark, capital))
    growth, root = np.append(1, np.cumprod(1 + returns)), np.sqrt(days_per_year)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        yearly = growth[-1] ** (days_per_year / len(returns)) - 1 if len(returns) else np.nan
        mean, spread = (returns.mean(), returns.std(ddof=1)) if len(returns) > 1 else [np.nan] * 2
        drawdown = (growth / np.maximum.accumulate(growth) - 1).min() if len(returns) else np.nan
        beta = np.mean((factor - factor.mean()) * returns) / _above_rounding(factor.std()) ** 2
        figures = {
            "total_return": equity.iloc[-1] / capital - 1,
            "annual_return": yearly,
            "annual_volatility": spread * root,
            "sharpe_ratio": mean / _above_rounding(spread) * root,
            "sortino_ratio": mean / np.sqrt(np.mean(np.minimum(returns, 0) ** 2)) * root,
            "max_drawdown": drawdown,
            "calmar_ratio": np.divide(yearly, -drawdown),
            "alpha": (1 + mean - beta * factor.mean()) ** days_per_year - 1,
            "beta": beta,
            "final_equity": equity.iloc[-1],
        }
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}


def _above_rounding(spread: float) -> float:
    return spread if spread > 1e-15 else np.nan


def daily_turnover(transactions: pd.DataFrame, equity: "pd.Series[float]") -> "pd.Series[float]":
    """Half of the value traded, as a share of equity: replacing every holding is 100%."""
    traded = (transactions["shares"] * transactions["price"]).abs().groupby(transactions["date"])
    turnover = traded.sum().reindex(equity.index, fill_value=0.0) / 2 / equity
    return turnover.where(equity > 0, 0.0)


def trading(transactions: pd.DataFrame, equity: "pd.Series[float]", days_per_year: int) -> Metrics:
    """How much the strategy traded."""
    years = (len(equity) - 1) / days_per_year
    return {
        "trades": len(transactions),
        "annual_turnover": float(daily_turnover(transactions, equity).sum() / years)
        if years
        else None,
    }


def as_text(columns: Mapping[str, Metrics]) -> pd.DataFrame:
    """A row for each figure. A figure that a column does not have is left blank."""
    text = {
        name: {
            metric.label: shown(figures[key], metric.style) if key in figures else ""
            for key, metric in METRICS.items()
        }
        for name, figures in columns.items()
    }
    has_interest = any(figures.get("interest") for figures in columns.values())
    return pd.DataFrame(text).drop(index=[] if has_interest else METRICS["interest"].label)
