import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from skfolio import RiskMeasure, moments, optimization
from skfolio.optimization import MeanRisk, ObjectiveFunction
from skfolio.prior import EmpiricalPrior
from sklearn.covariance import LedoitWolf

import plugfolio
from plugfolio import Forecast, InputError, SignalModel
from plugfolio_plugins.allocators.estimates import ledoit_wolf
from plugfolio_plugins.allocators.frontier import frontier
from tests.support.markets import FREE, factor_closes, write

TIGHT = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-13, "tol_feas": 1e-11}
pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


class Given(SignalModel):
    values: dict[str, float]
    ranks_only: bool = False
    paths: dict[str, list[float]] | None = None

    def predict(self, history):
        path = self.paths and pd.DataFrame(self.paths)
        return Forecast(pd.Series(self.values), 21, self.ranks_only, path)


def decide(closes, tables=None, **allocator):
    backtest = {"start": closes.index[-1]}
    result = plugfolio.run(
        tables or {},
        data=closes,
        allocator={"days": len(closes) - 1, **allocator},
        backtest=backtest,
    )
    (decision,) = result.decisions
    return decision.weights.reindex(closes.columns, fill_value=0.0), " ".join(
        f.reason for f in decision.fallbacks
    )


def sectors(closes):
    labels = {symbol: "abc"[number % 3] for number, symbol in enumerate(closes)}
    rows = (f"{symbol},{label}" for symbol, label in labels.items())
    return labels, {
        "universe": {"table": write("sectors.csv", "\n".join(["symbol,sector", *rows]))}
    }


@given(st.integers(0, 999), st.integers(1, 40), st.integers(4, 60))
def test_ledoit_wolf_is_scikit_learns(seed, stocks, days):
    returns = factor_closes(seed, days, stocks).pct_change().dropna().to_numpy()
    np.testing.assert_allclose(
        ledoit_wolf(returns), LedoitWolf().fit(returns).covariance_, rtol=1e-9, atol=1e-18
    )


OBJECTIVES = [
    ({"name": "min-variance"}, {}),
    (
        {"name": "mean-variance"},
        {"objective_function": ObjectiveFunction.MAXIMIZE_RATIO, "risk_free_rate": 0.015 / 252},
    ),
    (
        {"name": "mean-variance", "risk_aversion": 8},
        {"objective_function": ObjectiveFunction.MAXIMIZE_UTILITY, "risk_aversion": 8},
    ),
]
CONSTRAINTS = [
    ({}, {}),
    ({"covariance": "sample"}, {"prior_estimator": EmpiricalPrior()}),
    ({"max_weight": 0.08}, {"max_weights": 0.08}),
    ({"group_limits": {"A": 0.2, "b": 0.35}}, {"linear_constraints": ["a <= 0.2", "b <= 0.35"]}),
    (
        {"long_short": True, "gross": 1.4, "max_weight": 0.3},
        {"min_weights": -0.3, "max_weights": 0.3, "max_short": 0.2},
    ),
]


@pytest.mark.parametrize(("constraints", "their_constraints"), CONSTRAINTS)
@pytest.mark.parametrize(("objective", "their_objective"), OBJECTIVES)
@pytest.mark.parametrize("stocks", [15, 60])
def test_weights_equal_skfolios(objective, their_objective, constraints, their_constraints, stocks):
    closes = factor_closes(stocks, 253, stocks)
    labels, tables = sectors(closes)
    settings = {"prior_estimator": EmpiricalPrior(covariance_estimator=moments.LedoitWolf())}
    model = MeanRisk(
        groups={s: [label] for s, label in labels.items()},
        solver_params=TIGHT,
        **settings | their_objective | their_constraints,
    )
    weights, fallbacks = decide(closes, tables, **objective, **constraints)
    np.testing.assert_allclose(weights, model.fit(closes.pct_change().dropna()).weights_, atol=1e-4)
    assert not fallbacks


def test_the_forecast_is_scaled_by_its_horizon():
    closes = factor_closes(2, 100, 3)
    expected = np.array([0.02, 0.025, 0.03])
    tables = {"signal": Given(values=dict(zip(closes, expected, strict=True)))}
    direction = np.linalg.solve(closes.pct_change().cov(), expected * 12 - 0.015)
    weights, _ = decide(
        closes, tables, name="mean-variance", covariance="sample", long_short=True, gross=9
    )
    np.testing.assert_allclose(weights, direction / direction.sum(), atol=1e-7)


def test_the_covariance_of_predicted_paths():
    closes = factor_closes(2, 30, 3)
    paths = factor_closes(3, 21, 3).pipe(lambda path: path / path.iloc[0] * closes.iloc[-1])
    tables = {"signal": Given(values=dict.fromkeys(closes, 0.1), paths=paths.to_dict("list"))}
    direction = np.linalg.solve(np.log(paths).diff().cov(), np.ones(3))
    weights, _ = decide(
        closes, tables, name="min-variance", covariance="forecast", long_short=True, gross=9
    )
    np.testing.assert_allclose(weights, direction / direction.sum(), atol=1e-7)
    with pytest.raises(InputError, match="predicts price paths"):
        decide(closes, name="min-variance", covariance="forecast")


def test_selected_sides_are_kept():
    closes = factor_closes(2, 100, 4)
    signal = Given(values=dict(zip(closes, [0.04, 0.03, -0.03, -0.04], strict=True)))
    weights, _ = decide(
        closes, {"signal": signal, "select": {"top": 2, "bottom": 2}}, name="mean-variance", net=0.0
    )
    assert (weights * [1, 1, -1, -1] >= 0).all()
    assert (weights.sum(), weights.abs().sum()) == pytest.approx((0, 1), abs=1e-7)


def rolling(closes, **allocator):
    return plugfolio.run(
        data=closes,
        signal={"name": "momentum", "days": 20},
        select={"top": 4},
        allocator={"days": 40, **allocator},
        strategy={"every": 10},
        backtest={"fill": "same-close", **FREE},
    )


@pytest.mark.parametrize("name", ["min-variance", "mean-variance"])
def test_a_turnover_limit_holds_although_the_selection_changes(name):
    closes, extra = (
        factor_closes(4, 160, 10),
        {"fallback": "min-variance"} if name == "mean-variance" else {},
    )

    def turnover(result):
        lines = result.rebalances
        return (lines["target"] - lines["before"]).abs().groupby(lines["date"]).sum().iloc[1:] / 2

    assert turnover(rolling(closes, name=name)).max() > 0.5
    assert turnover(rolling(closes, name=name, max_turnover=0.1, **extra)).max() == pytest.approx(
        0.1, abs=1e-6
    )


def test_a_turnover_penalty_equals_a_general_optimiser():
    closes = factor_closes(4, 52, 4)
    last = rolling(
        closes, name="min-variance", covariance="sample", turnover_penalty=0.002
    ).decisions[-1]
    held = last.selection.held.reindex(closes.columns, fill_value=0).to_numpy()
    covariance = closes.loc[: last.date].pct_change().tail(40).cov().to_numpy() * 252

    def cost(x):
        weights = held + x[:4] - x[4:]
        return 1e3 * (weights @ covariance @ weights + 0.002 * x.sum() / 2)

    limits = [{"type": "eq", "fun": lambda x: (held + x[:4] - x[4:]).sum() - 1}]
    x = minimize(
        cost,
        np.zeros(8),
        bounds=[(0, 1)] * 4 + [(0, h) for h in held],
        constraints=limits,
        tol=1e-13,
    ).x
    np.testing.assert_allclose(
        last.weights.reindex(closes.columns, fill_value=0), held + x[:4] - x[4:], atol=1e-5
    )
    assert x.sum() > 1e-3


def test_a_turnover_limit_that_cannot_be_met_is_loosened_and_reported():
    result = rolling(
        factor_closes(4, 100, 4), name="min-variance", max_weight=0.25, max_turnover=0.0
    )
    assert result.targets["weight"].tolist() == pytest.approx([0.25] * 24)
    assert any("least turnover" in warning for warning in result.warnings)


class TestAwkwardCases:
    closes = factor_closes(7, 61, 4)

    @pytest.mark.parametrize("fallback", ["cash", "equal-weight", "min-variance"])
    def test_nothing_beats_the_risk_free_rate(self, fallback):
        tables = {"signal": Given(values=dict.fromkeys(self.closes, 0.001))}
        expected = {
            "cash": 0,
            "equal-weight": 0.25,
            "min-variance": decide(self.closes, name="min-variance")[0],
        }
        weights, why = decide(self.closes, tables, name="mean-variance", fallback=fallback)
        np.testing.assert_allclose(weights, expected[fallback], atol=1e-7)
        assert "risk-free rate" in why

    @pytest.mark.parametrize("name", ["min-variance", "mean-variance"])
    def test_more_stocks_than_days(self, name):
        closes = factor_closes(1, 11, 30)
        weights, why = decide(closes, name=name, covariance="sample")
        np.testing.assert_allclose(weights, decide(closes, name=name)[0])
        assert "more stocks than days" in why and weights.sum() == pytest.approx(1)

    @pytest.mark.parametrize("name", ["min-variance", "mean-variance"])
    def test_two_identical_stocks_share_one_weight(self, name):
        alone, _ = decide(self.closes, name=name, covariance="sample")
        twin = alone.idxmax()
        weights, _ = decide(
            self.closes.assign(TWIN=self.closes[twin]), name=name, covariance="sample"
        )
        assert list(weights[[twin, "TWIN"]]) == pytest.approx([alone[twin] / 2] * 2, abs=1e-4)

    @pytest.mark.parametrize("name", ["min-variance", "mean-variance", "skfolio"])
    @pytest.mark.parametrize("still", [slice(None), slice(5, 40), slice(55, None)])
    def test_a_constant_or_stale_price_is_left_out(self, name, still):
        closes = self.closes.assign(STALE=self.closes["S000"] * 1.1)
        closes.iloc[still, -1] = closes.iloc[still, -1].iloc[0]
        weights, why = decide(closes, name=name)
        np.testing.assert_allclose(weights, [*decide(self.closes, name=name)[0], 0], atol=1e-7)
        assert "stale prices: STALE" in why
        assert not decide(closes[["STALE"]], name=name)[0].any()

    @pytest.mark.parametrize(
        "allocator",
        [
            {"name": "min-variance", "max_weight": 0.1},
            {"name": "mean-variance", "max_weight": 0.1},
            {"name": "mean-variance", "max_weight": 0.1, "long_short": True},
            {"name": "skfolio", "parameters": {"max_weights": 0.1}},
        ],
    )
    def test_a_cap_that_few_stocks_cannot_fill(self, allocator):
        weights, why = decide(
            self.closes, {"signal": Given(values=dict.fromkeys(self.closes, 0.05))}, **allocator
        )
        assert list(weights) == pytest.approx([0.1] * 4) and "no room" in why

    def test_group_limits_that_leave_no_room(self):
        weights, why = decide(
            self.closes, sectors(self.closes)[1], name="min-variance", group_limits=0.2
        )
        assert weights.sum() == pytest.approx(0.6) and "no room" in why
        with pytest.raises(InputError, match="no stock has sector 'z'"):
            decide(
                self.closes, sectors(self.closes)[1], name="min-variance", group_limits={"z": 0.2}
            )

    @pytest.mark.parametrize("name", ["min-variance", "mean-variance", "skfolio"])
    @pytest.mark.parametrize(
        ("expected", "invested"), [([0.1, -1, -1, -1], 1), ([0.1, 0.1, -1, -1], 1), ([-1] * 4, 0)]
    )
    def test_one_stock_two_and_none(self, name, expected, invested):
        signal = Given(values=dict(zip(self.closes, expected, strict=True)))
        weights, _ = decide(self.closes, {"signal": signal}, name=name)
        assert weights.sum() == pytest.approx(invested) and not weights[2:].any()

    def test_a_score_is_refused_only_where_returns_are_needed(self):
        tables = {
            "signal": Given(values=dict.fromkeys(self.closes, 1), ranks_only=True),
            "select": {"top": 3},
        }
        with pytest.raises(InputError, match="needs expected returns"):
            decide(self.closes, tables, name="mean-variance")
        assert decide(self.closes, tables, name="min-variance")[0].sum() == pytest.approx(1)


def test_the_frontier_of_two_stocks_by_hand():
    closes, allocator = factor_closes(2, 253, 2), {"name": "min-variance", "covariance": "sample"}
    result = plugfolio.run(data=closes, allocator=allocator, backtest={"start": closes.index[-1]})
    history, selection = result.history(closes.index[-1]), result.decisions[0].selection
    found = frontier(result.config.allocator, history, selection)
    means = found.stocks["expected_return"].to_numpy()
    share = (found.curve["expected_return"].to_numpy() - means[1]) / (means[0] - means[1])
    mixes = closes.pct_change().dropna().to_numpy() @ [share, 1 - share]
    np.testing.assert_allclose(found.curve["volatility"], mixes.std(axis=0, ddof=1) * 252**0.5)
    assert found.curve["expected_return"].iloc[-1] == pytest.approx(means.max(), abs=1e-4)


def test_the_report_has_the_frontier_the_fallbacks_dates_and_each_rebalance():
    result = rolling(factor_closes(4, 160, 10), name="mean-variance", max_weight=0.2)
    page = result.report()
    assert "Maximum Sharpe" in page and "Minimum variance" in page and "is missing" not in page
    assert ", ".join(f"{day.date:%Y-%m-%d}" for day in result.decisions) in page
    assert page.count("<details") == len(result.decisions)


@pytest.mark.parametrize(
    ("optimiser", "parameters", "model"),
    [
        ("hierarchical-risk-parity", {}, optimization.HierarchicalRiskParity()),
        (
            "RiskBudgeting",
            {"risk_measure": "cvar"},
            optimization.RiskBudgeting(risk_measure=RiskMeasure.CVAR),
        ),
        (
            "MeanRisk",
            {"risk_measure": "CVAR", "max_weights": 0.3},
            MeanRisk(risk_measure=RiskMeasure.CVAR, max_weights=0.3),
        ),
        (
            "MaximumDiversification",
            {"prior_estimator": {"name": "EmpiricalPrior", "covariance_estimator": "LedoitWolf"}},
            optimization.MaximumDiversification(
                prior_estimator=EmpiricalPrior(covariance_estimator=moments.LedoitWolf())
            ),
        ),
    ],
)
def test_skfolio_by_name(optimiser, parameters, model):
    closes = factor_closes(9, 120, 8)
    weights, _ = decide(closes, name="skfolio", optimiser=optimiser, parameters=parameters)
    np.testing.assert_allclose(weights, model.fit(closes.pct_change().dropna()).weights_, atol=1e-5)


@pytest.mark.parametrize(
    ("optimiser", "parameters"),
    [
        *(
            (name, {})
            for name in ("EqualWeighted", "InverseVolatility", "Random", "SchurComplementary")
        ),
        *(
            (name, {})
            for name in ("HierarchicalEqualRiskContribution", "NestedClustersOptimization")
        ),
        *((name, {}) for name in ("DistributionallyRobustCVaR", "BenchmarkTracker")),
        ("StackingOptimization", {"estimators": ["InverseVolatility", "MeanRisk"]}),
    ],
)
def test_every_skfolio_optimiser_runs_and_repeats(optimiser, parameters):
    allocator = {"name": "skfolio", "optimiser": optimiser, "parameters": parameters}
    one, other = (
        plugfolio.run(
            data=factor_closes(9, 42, 9),
            signal={"name": "momentum", "days": 5},
            select={"top": 8},
            allocator=allocator | {"days": 40},
            backtest={"benchmark": "S008"},
        )
        for _ in range(2)
    )
    assert one.targets["weight"].sum() == pytest.approx(1, abs=1e-4) and one.targets.equals(
        other.targets
    )


def test_skfolio_uses_the_forecast_and_names_mistakes():
    closes = factor_closes(9, 120, 4)
    tables = {"signal": Given(values=dict(zip(closes, [0.01, 0.02, 0.09, 0.03], strict=True)))}
    weights, _ = decide(
        closes,
        tables,
        name="skfolio",
        optimiser="MeanRisk",
        parameters={"objective_function": "maximize-return"},
    )
    assert weights["S002"] == pytest.approx(1, abs=1e-5)
    with pytest.raises(InputError, match="Did you mean 'RiskBudgeting'"):
        decide(closes, name="skfolio", optimiser="RiskBudget")
    with pytest.raises(InputError, match="Did you mean 'risk_measure'"):
        decide(closes, name="skfolio", parameters={"riskmeasure": "cvar"})


def test_a_turnover_limit_is_no_reason_to_sell_everything():
    class Turning(SignalModel):
        def predict(self, history):
            first = len(history.calendar) == 41
            return Forecast(
                pd.Series([0.05, -0.05] if first else [-0.05, 0.05], history.symbols), 21
            )

    allocator = {"name": "mean-variance", "days": 40, "max_turnover": 0.1}
    result = plugfolio.run(
        data=factor_closes(1, 42, 2), signal=Turning(), allocator=allocator, strategy={"every": 1}
    )
    assert list(result.decisions[1].weights) == pytest.approx([0.9, 0.1], abs=1e-6)
    assert "within the turnover" in result.fallbacks["reason"][0]


def test_the_smaller_side_bounds_a_neutral_portfolio():
    closes = factor_closes(2, 100, 6)
    tables = {
        "signal": Given(values=dict(zip(closes, range(6), strict=True))),
        "select": {"top": 5, "bottom": 1},
    }
    weights, why = decide(closes, tables, name="min-variance", net=0, max_weight=0.1)
    assert (weights.iloc[0], weights.sum()) == pytest.approx(
        (-0.1, 0), abs=1e-6
    ) and "no room" in why


def test_skfolio_falls_back_and_knows_the_holdings():
    closes = factor_closes(4, 100, 6)
    tables = {"signal": Given(values=dict.fromkeys(closes, -0.01)), "select": {"top": 6}}
    weights, why = decide(
        closes,
        tables,
        name="skfolio",
        optimiser="MeanRisk",
        parameters={"objective_function": "maximize-ratio"},
    )
    assert not weights.any() and "found no solution" in why
    lines = rolling(
        closes.iloc[:, :4], name="skfolio", optimiser="MeanRisk", parameters={"max_turnover": 0.01}
    ).rebalances[4:]
    assert (lines["target"] - lines["before"]).abs().max() == pytest.approx(0.01, abs=1e-5)
    weights, _ = decide(
        closes,
        name="skfolio",
        optimiser="MeanRisk",
        gross=1.2,
        parameters={"min_weights": -1, "objective_function": "maximize-return"},
    )
    assert weights.abs().sum() == pytest.approx(1.2, abs=1e-4)
