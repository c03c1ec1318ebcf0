from pathlib import Path

import numpy as np
import pandas as pd
from plugfolio_partial_correlation import PartialCorrelation

import plugfolio
from plugfolio.testing import check_component


def test_it_keeps_its_contract():
    check_component(PartialCorrelation(days=40))


def test_the_ends_of_a_chain_are_not_linked():
    returns = np.random.default_rng(0).normal(0, 0.01, (2001, 3)).cumsum(axis=1)
    days = pd.bdate_range("2010-01-01", periods=2001)
    closes = pd.DataFrame(np.exp(returns.cumsum(axis=0)), days, ["A", "B", "C"])
    graph = PartialCorrelation(days=2000).graph(
        plugfolio.run(data=closes, allocator={"name": "min-variance", "days": 2000}).history(
            days[-1]
        )
    )
    assert closes.pct_change().corr().loc["A", "C"] > 0.5
    assert graph.neighbours("A") == ["A", "B"]


def test_the_example_has_its_section():
    report = plugfolio.run(Path(__file__).parents[1] / "example.toml").report()
    assert "Partial correlations" in report and "is missing" not in report
