"""Against an independent implementation, on real prices."""

import numpy as np
import pandas as pd
import pytest

import plugfolio
from plugfolio.analysis.signal_quality import precision_and_recall
from plugfolio_plugins.signals.dmd.delayed import graph_of
from tests.support.markets import FREE


@pytest.fixture(scope="module")
def paper(reference):
    prices = plugfolio.read_prices(reference / "data/sp500_2021.parquet")

    def run(model, etf="XLV"):
        return plugfolio.run(
            data=prices,
            universe={"table": reference / "data/sectors.csv", "where": {"etf": etf}},
            signal={"name": model},
            select={"threshold": 0.05},
            backtest={"start": "2019-01-01", "end": "2021-11-15", "fill": "same-close", **FREE},
        )

    return run


@pytest.mark.parametrize("model", ["gedmd", "dmd"])
def test_forecasts_and_neighbourhoods(paper, reference, model):
    expected = pd.read_csv(reference / "expected/xlv_forecasts.csv", parse_dates=["date"])
    forecasts = {decision.date: decision.forecast for decision in paper(model).decisions}
    for date, day in expected.groupby("date"):
        made = forecasts[date]
        assert list(made.values.index) == list(day["symbol"])
        np.testing.assert_allclose(made.values, day[model], atol=1e-8, rtol=0)
        if model == "gedmd":
            found = [" ".join(graph_of(made).neighbours(symbol)) for symbol in day["symbol"]]
            assert found == list(day["neighbours"])


def test_equity(paper, reference):
    expected = pd.read_csv(reference / "expected/xlv_equity.csv", parse_dates=["date"])
    equity = paper("gedmd").equity["equity"]
    assert list(equity.index) == list(expected["date"])
    np.testing.assert_allclose(equity / 1e6, expected["equity"], atol=1e-8, rtol=0)


def test_means_over_the_eleven_sectors(paper, reference):
    expected = pd.read_csv(reference / "expected/gedmd_tables.csv", index_col=0).loc[5]
    figures = []
    for etf in pd.read_csv(reference / "data/sectors.csv")["etf"].unique():
        result = paper("gedmd", etf)
        scores = 100 * precision_and_recall(result.outcomes, [0.05]).iloc[0]
        figures.append(
            {
                "gedmd_recall": scores["recall"],
                "gedmd_precision": scores["precision"],
                "baseline_precision": scores["baseline"],
                "gedmd_return": 100 * result.metrics["total_return"],
                "gedmd_sharpe": result.metrics["sharpe_ratio"],
                "equal_weight_return": result.universe_equity.iloc[-1] / 1e4 - 100,
            }
        )
    means = pd.DataFrame(figures).mean()
    np.testing.assert_allclose(means, expected[means.index], atol=0.006)
