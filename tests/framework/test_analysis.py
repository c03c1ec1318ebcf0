import empyrical
import ffn
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import linregress, spearmanr

import plugfolio
from plugfolio.analysis.metrics import performance
from plugfolio.analysis.signal_quality import precision_and_recall, rank_ic, return_by_quintile
from tests.support.markets import factor_closes, typed


@pytest.mark.parametrize(("frequency", "days_per_year"), [("B", 252), ("D", 365)])
def test_metrics_follow_the_calendar(frequency, days_per_year):
    closes = factor_closes(1, 400, 4).set_axis(
        pd.date_range("2020-01-01", periods=400, freq=frequency)
    )
    result = plugfolio.run(data=closes, backtest={"benchmark": "S000"})
    equity, metrics = result.equity["equity"], result.metrics
    returns = equity.pct_change().dropna()
    assert metrics["annual_return"] == pytest.approx(
        (equity.iloc[-1] / 1e6) ** (days_per_year / 399) - 1
    )
    assert metrics["annual_volatility"] == pytest.approx(returns.std() * days_per_year**0.5)
    assert metrics["sharpe_ratio"] == pytest.approx(
        ffn.calc_sharpe(returns, nperiods=days_per_year)
    )
    assert metrics["max_drawdown"] == pytest.approx(ffn.calc_max_drawdown(equity))
    line = linregress(closes["S000"].pct_change().dropna(), returns)
    assert metrics["beta"] == pytest.approx(line.slope)
    assert metrics["alpha"] == pytest.approx((1 + line.intercept) ** days_per_year - 1)


@given(st.integers(0, 10_000), st.integers(2, 300), st.sampled_from([252, 365]))
def test_metrics_equal_empyricals(seed, days, days_per_year):
    curves = factor_closes(seed, days + 1, 2)
    curves /= curves.iloc[0]
    returns, factor = curves.pct_change().dropna().to_numpy().T
    yearly = {"annualization": days_per_year}
    ratios = "annual_return", "annual_volatility", "sharpe_ratio", "sortino_ratio", "calmar_ratio"
    with np.errstate(divide="ignore"):
        expected = {name: getattr(empyrical, name)(returns, **yearly) for name in ratios}
    expected["max_drawdown"] = empyrical.max_drawdown(returns)
    expected["alpha"], expected["beta"] = empyrical.alpha_beta_aligned(returns, factor, **yearly)
    figures = performance(curves["S000"], curves["S001"], 1.0, days_per_year)
    for name, value in expected.items():
        assert figures[name] == (pytest.approx(value) if np.isfinite(value) else None), name


def test_the_first_days_costs_count():
    backtest = {"fill": "same-close", "commission_bps": 100, "slippage_bps": 0}
    result = plugfolio.run(data=typed(A=[10, 10, 10]), backtest=backtest)
    assert result.metrics["total_return"] == pytest.approx(1 / 1.01 - 1)
    assert result.metrics["max_drawdown"] == pytest.approx(1 / 1.01 - 1)
    assert result.metrics["annual_turnover"] == pytest.approx(0.5 * 252 / 2)


def test_outcomes_look_past_the_end_but_not_past_the_data():
    result = plugfolio.run(
        data=typed(A=[10, 11, 12, 22, 30]),
        signal={"name": "momentum", "days": 1, "horizon": 2},
        strategy={"every": 1},
        backtest={"end": "2024-01-04"},
    )
    assert list(result.outcomes["realised"]) == pytest.approx([1.0, 1.5])


def test_signal_quality():
    outcomes = pd.DataFrame(
        {
            "date": [1] * 5 + [2] * 5,
            "forecast": [0.1, 0.2, 0.3, -0.1, 0.0, 0.5, 0.4, -0.3, 0.2, 0.1],
            "realised": [0.2, -0.1, 0.1, 0.3, -0.2, 0.1, 0.1, -0.1, -0.3, 0.4],
        }
    )
    scores = precision_and_recall(outcomes, [0.0, 0.6])
    assert scores.loc[0.0].to_dict() == pytest.approx(
        {"calls": 7, "precision": 5 / 7, "baseline": 0.6, "recall": 5 / 6}
    )
    assert np.isnan(scores.loc[0.6, "precision"])
    days = outcomes.groupby("date")
    expected = [spearmanr(day["forecast"], day["realised"]).statistic for _, day in days]
    assert list(rank_ic(outcomes)) == pytest.approx(expected)
    assert list(return_by_quintile(outcomes)) == pytest.approx([0.1, 0.1, -0.05, 0.0, 0.1])
