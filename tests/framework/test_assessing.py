import json
from pathlib import Path

import ffn
import numpy as np
import pandas as pd
import pytest
from skfolio import measures

import plugfolio
from plugfolio import InputError
from plugfolio.assessing import robustness, statistics
from plugfolio.assessing.factors import read_factors, universe_factors
from plugfolio.assessing.verdict import regress
from tests.support import calibration
from tests.support.markets import long_bars

CONFIG = {
    "data": {"name": "synthetic", "stocks": 9, "days": 330, "planted": 1.0},
    "signal": {"name": "momentum", "days": 40},
    "select": {"top": 3},
    "strategy": {"every": 6},
}


@pytest.fixture(scope="module")
def assessment():
    return plugfolio.assess(CONFIG, trials=1, cache=False)


def test_the_verdict_rests_on_the_regression_on_the_universe(assessment):
    result = assessment.result
    beta, alpha = np.polyfit(result.universe_equity.pct_change()[1:], result.returns, 1)
    assert assessment.judgement.beta == pytest.approx(beta)
    assert assessment.judgement.annual_alpha == pytest.approx(alpha * 252)
    assert assessment.verdict == "edge"
    assert assessment.report().index("The edge looks real") < assessment.report().index("<table")


def test_errors_are_newey_and_wests():
    values = pd.Series(np.random.default_rng(0).normal(size=100)).rolling(3, 1).mean()
    centred = (values - values.mean()).to_numpy()
    lagged = sum(2 * (1 - lag / 5) * centred[lag:] @ centred[:-lag] for lag in range(1, 5))
    error = regress(values, pd.DataFrame(index=values.index))["error"]["alpha"]
    assert error == pytest.approx(np.sqrt((centred @ centred + lagged) / (100 * 99)))


def test_each_offset_is_that_run(assessment):
    assert list(assessment.offsets) == [0, 1, 2, 3, 4, 5]
    run = plugfolio.run(CONFIG, set={"strategy.offset": 4})
    assert assessment.offsets[4].iloc[-1] == run.metrics["final_equity"]


def test_no_rerun_starts_with_the_state_of_another():
    class Counts(plugfolio.Allocator):
        _calls: int = 0

        def allocate(self, history, selection):
            self._calls += 1
            return selection.sides / len(selection.sides) / self._calls

    assessed = plugfolio.assess(CONFIG, allocator=Counts())
    assert assessed.offsets[0].iloc[-1] == assessed.result.metrics["final_equity"]


def test_no_alpha_is_left_at_the_break_even_cost():
    weaker = {"data.planted": 0.4}
    costs = {
        "commission_bps": 0,
        "slippage_bps": plugfolio.assess(CONFIG, set=weaker).break_even_bps,
    }
    assert plugfolio.run(CONFIG, set=weaker, backtest=costs).metrics["alpha"] == pytest.approx(
        0, abs=2e-3
    )


def test_stocks_and_years_add_up_to_the_whole(assessment):
    total = assessment.result.metrics["total_return"]
    assert assessment.profits.sum() == pytest.approx(total * 1e6)
    assert (1 + assessment.years["strategy"]).prod() - 1 == pytest.approx(total)


@pytest.mark.parametrize("fill", ["next-open", "next-close", "same-close"])
@pytest.mark.parametrize("seed", range(3))
def test_the_arithmetic_of_random_selections_is_backtraders(seed, fill):
    result = plugfolio.run(
        data=long_bars(seed),
        signal={"name": "momentum", "days": 3},
        select={"top": 2},
        strategy={"every": 4},
        backtest={"fill": fill, "commission_bps": 0, "slippage_bps": 0},
    )
    own, random = robustness.among_random_selections(result)
    assert own == pytest.approx(result.metrics["total_return"], abs=1e-10)
    assert random.std() > 0


def test_the_universes_factors_use_only_the_past(assessment):
    shorter = plugfolio.run(CONFIG, set={"data.days": 200})
    whole, cut = universe_factors(assessment.result), universe_factors(shorter)
    pd.testing.assert_frame_equal(whole.loc[cut.index], cut)
    assert assessment.factors.loc["momentum", "t"] > 5


def test_a_factor_file_in_percent_with_a_rate(assessment):
    returns = assessment.result.returns
    table = pd.DataFrame({"Own": (returns - 1e-4) * 50, "RF": 0.01})
    table.to_csv("f.csv", sep=";", date_format="%Y%m%d")
    assert read_factors(Path("f.csv"))["RF"].iloc[0] == pytest.approx(1e-4)
    fit = plugfolio.assess(CONFIG, factors="f.csv").factors["estimate"]
    assert fit.to_dict() == pytest.approx({"alpha": 0, "Own": 2}, abs=1e-9)
    with pytest.raises(InputError, match="cover only 50 of"):
        plugfolio.assess(CONFIG, factors=table[:50])


def test_holding_everything_is_no_edge():
    assert plugfolio.assess(data=CONFIG["data"], strategy={"every": 3}).verdict == "no evidence"


def test_trials_are_counted_under_runs(cli):
    plugfolio.sweep(CONFIG, vary={"select.top": [1, 2, 3]}).save()
    for other in ({"select.top": 2}, {"select.top": 4}, {"data.seed": 1}):
        plugfolio.run(CONFIG, set=other).save(report=False)
    judged = plugfolio.assess(CONFIG).judgement
    assert (judged.trials, judged.t_needed) == (4, pytest.approx(2.4977, abs=1e-4))
    assert sorted(plugfolio.runs()["variants"]) == [1, 1, 1, 3]
    assert "sweep" in cli("runs").out


def test_the_command(cli):
    outcome = cli("assess", "momentum", "--set", "data.days=300", "--trials", 7, "--out", "a")
    facts = json.loads(Path("a/assessment.json").read_text())
    assert facts["trials"] == 7
    assert outcome.out.startswith(f"Verdict: {facts['verdict']}")
    assert cli("assess", "momentum", "--trials", 0).status == 2


def trial_returns(seed, days=200, variants=6):
    values = np.random.default_rng(seed).standard_t(5, (days, variants)) / 100 + 5e-4
    return pd.DataFrame(values, pd.bdate_range("2020-01-01", periods=days))


@pytest.mark.parametrize("seed", range(3))
def test_the_deflated_sharpe_ratio_agrees_with_skfolio_and_ffn(seed):
    returns = trial_returns(seed)
    ratios = statistics.daily_sharpe(returns.to_numpy())
    best = returns[ratios.argmax()]
    ours = statistics.deflated_sharpe_ratio(best.to_numpy(), ratios, len(ratios))
    assert ours == pytest.approx(measures.deflated_sharpe_ratio(best, ratios))
    theirs = ffn.calc_deflated_sharpe_ratio(best, ratios, nperiods=252, annualized_trials=False)
    assert ours == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize(("seed", "variants"), [(0, 5), (1, 6)])
def test_the_overfitting_probability_agrees_with_ffn(seed, variants, monkeypatch):
    monkeypatch.setattr(statistics, "OVERFITTING_BLOCKS", 10)  # ffn takes long over 16.
    returns = trial_returns(seed, 207, variants)
    theirs = ffn.calc_prob_backtest_overfitting(returns, 10)
    assert statistics.overfitting_probability(returns.to_numpy()) == pytest.approx(theirs)


def test_the_best_so_far_is_picked_on_the_past():
    wobble = np.resize([0.001, -0.001], 46)
    returns = pd.DataFrame({"a": [0.01] * 4 + [-0.01] * 42 + wobble, "b": wobble})
    held = statistics.best_so_far(returns, first=4)
    assert held.tolist() == [*returns["a"][4:25], *returns["b"][25:]]


def test_the_bootstrap_interval_of_independent_days():
    values = np.random.default_rng(0).normal(size=4000)
    low, high = statistics.bootstrap_interval(values, 0)
    assert (low + high) / 2 == pytest.approx(values.mean(), abs=3e-3)
    assert high - low == pytest.approx(2 * 1.96 / np.sqrt(4000), rel=0.15)


def test_the_verdict_is_calibrated():
    def edges(case, seeds):
        return sum(case(seed).verdict == "edge" for seed in range(seeds))

    assert edges(calibration.no_signal, 8) <= 1
    assert edges(calibration.high_beta, 8) <= 1
    assert edges(calibration.best_of_sweep, 2) == 0
    assert edges(lambda seed: calibration.planted(seed)[0], 6) >= 4


@pytest.mark.parametrize(
    "text",
    [
        "date,Mkt-RF,Remarks,Empty,SMB,RF\n2024-01-02,-0.5,checked,,1,0\n2024-01-03,1.5,,,2,0\n",
        "This file was made from the 202412 database.\nRates are daily, and simple.\n\n"
        ",Mkt-RF,SMB,RF\n20240102,   -0.50, 1, 0\n20240103,    1.50, 2, 0\n\nCopyright 2024 Its Authors\n",
    ],
)
def test_factor_files_as_they_are_saved(text):
    Path("f.csv").write_text(text)
    factors = read_factors(Path("f.csv"))
    assert factors.to_dict("list") == {"Mkt-RF": [-0.005, 0.015], "SMB": [0.01, 0.02], "RF": [0, 0]}
    assert factors.index[0].day == 2
