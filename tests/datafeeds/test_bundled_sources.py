import numpy as np
import pandas as pd

import plugfolio
from plugfolio.analysis.signal_quality import rank_ic
from plugfolio_datafeeds.sample import Sample
from plugfolio_datafeeds.synthetic import Synthetic


def test_the_sample_is_skfolios():
    from skfolio.datasets import load_sp500_dataset, load_sp500_index

    expected = load_sp500_dataset().join(load_sp500_index())
    prices = Sample().prices()
    np.testing.assert_array_equal(prices.columns["adj_close"], expected)
    assert list(prices.symbols) == [*expected.columns[:-1], "^GSPC"]
    assert list(prices.dates) == list(expected.index)


def test_a_longer_synthetic_market_begins_as_the_shorter():
    short, long, other = (
        Synthetic(stocks=6, days=days, seed=seed, planted=0.2).prices().to_frame()
        for days, seed in ((50, 1), (80, 1), (50, 2))
    )
    pd.testing.assert_frame_equal(short, long.iloc[: len(short)])
    assert not np.isin(short["close"], other["close"]).any()
    assert plugfolio.data_check(long).findings.empty


def test_momentum_works_only_where_it_is_planted():
    def t_statistic(planted):
        data = Synthetic(stocks=100, days=2520, planted=planted)
        correlations = rank_ic(plugfolio.run(data=data, signal={"name": "momentum"}).outcomes)
        return correlations.mean() / correlations.sem()

    assert abs(t_statistic(0)) < 2.5 and t_statistic(0.25) > 5


def test_synthetic_sectors_reach_the_universe():
    result = plugfolio.run(
        data=Synthetic(stocks=6, days=9, sectors=3), universe={"where": {"sector": "Sector 2"}}
    )
    assert set(result.targets["symbol"]) == {"S002", "S005"}
