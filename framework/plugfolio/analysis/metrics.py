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
    """Return and risk, with no risk-free rate. A figure that is not defined is None."""
    import empyrical

    returns = daily_returns(equity, capital).to_numpy()
    factor = daily_returns(benchmark, capital).to_numpy()
    yearly = {"annualization": days_per_year}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        alpha, beta = empyrical.alpha_beta_aligned(returns, factor, **yearly)
        figures = {
            "total_return": equity.iloc[-1] / capital - 1,
            "annual_return": empyrical.annual_return(returns, **yearly),
            "annual_volatility": empyrical.annual_volatility(returns, **yearly),
            "sharpe_ratio": empyrical.sharpe_ratio(returns, **yearly),
            "sortino_ratio": empyrical.sortino_ratio(returns, **yearly),
            "max_drawdown": empyrical.max_drawdown(returns),
            "calmar_ratio": empyrical.calmar_ratio(returns, **yearly),
            "alpha": alpha,
            "beta": beta,
            "final_equity": equity.iloc[-1],
        }
    return {name: float(value) if np.isfinite(value) else None for name, value in figures.items()}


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
