import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge

import plugfolio
from plugfolio import InputError
from plugfolio.components.fallbacks import collecting_fallbacks
from plugfolio_plugins.signals.midterm import refined, regression, states
from plugfolio_plugins.signals.midterm.arma import MidARMA
from plugfolio_plugins.signals.midterm.lstm import LSTM
from tests.support.markets import factor_closes, long_bars

SMALL = {"window": 8, "horizon": 6, "min_training_days": 40, "refit": "month"}
NETWORK = {**SMALL, "hidden": 4, "epochs": 1, "batch_size": 16}
MODELS = {
    "no-change": {"name": "no-change", "horizon": 6},
    "linear": {"name": "linear", **SMALL},
    "ridge": {"name": "ridge", **SMALL, "training_days": 45},
    "random-forest": {"name": "random-forest", **SMALL, "trees": 3},
    "lstm": {"name": "lstm", **NETWORK, "warm_start": True},
    "mid-lstm": {"name": "mid-lstm", **NETWORK},
    "pooled": {"name": "mid-lstm", **NETWORK, "pooled": True, "warm_start": True},
    "levels": {"name": "mid-lstm", **NETWORK, "form": "levels"},
    "mid-arma": {"name": "mid-arma", **SMALL, "refit": "quarter"},
    "splice": {
        "name": "splice",
        "days": 3,
        "first": {"name": "linear", **SMALL},
        "second": {"name": "mid-lstm", **NETWORK},
    },
}


def run(signal, bars, **options):
    options = {"cache": False, "jobs": 1, "strategy": {"every": 9}} | options
    return plugfolio.run(data=bars, signal=signal, **options)


def paths(result, until="2099"):
    return pd.concat(
        {day.date: day.forecast.path for day in result.decisions if day.date <= pd.Timestamp(until)}
    ).dropna(axis=1, how="all")


@pytest.mark.parametrize("model", MODELS)
def test_nothing_after_the_origin_changes_a_forecast(model):
    bars, other = long_bars(11, days=110, stocks=5), long_bars(12, days=110, stocks=7)
    whole = run(MODELS[model], bars)
    cut = whole.decisions[-3].date
    past = bars[bars["date"] <= cut]
    for changed in (past, pd.concat([past, other[other["date"] > cut]])):
        pd.testing.assert_frame_equal(
            paths(whole, cut), paths(run(MODELS[model], changed), cut), check_exact=True
        )
    one_day = plugfolio.forecast(data=past, signal=MODELS[model], cache=False)
    np.testing.assert_array_equal(one_day, whole.decisions[-3].forecast.values)


@pytest.mark.parametrize("model", ["mid-lstm", "pooled", "random-forest"])
def test_the_seed_repeats_a_run_whatever_the_jobs_and_the_cache(model):
    bars = long_bars(3, days=70, stocks=4)
    plain = paths(run(MODELS[model], bars))
    for options in ({"jobs": 2, "cache": True}, {"cache": True}):
        pd.testing.assert_frame_equal(
            plain, paths(run(MODELS[model], bars, **options)), check_exact=True
        )
    assert not plain.equals(paths(run(MODELS[model], bars, backtest={"seed": 1})))


def test_networks_can_be_trained_in_chunks_as_on_a_gpu(monkeypatch):
    bars, signal = long_bars(11, days=110, stocks=5), MODELS["mid-lstm"] | {"dropout": 0.0}
    alone = paths(run(signal, bars))
    monkeypatch.setattr(LSTM, "stocks_a_fit", lambda self, days: 3)
    together = paths(run(signal, bars))
    assert together.isna().equals(alone.isna()) and np.nanmax(np.abs(together / alone - 1)) < 0.02


@pytest.mark.parametrize("model", ["linear", "ridge"])
def test_baselines_equal_scikit_learn_rolled_out_by_hand(model):
    closes = factor_closes(1, 90, 1)
    signal = MODELS[model] | {"refit": closes.index[-1], "training_days": None}
    result = run(signal, closes, backtest={"start": closes.index[-1]})
    estimator = {"linear": LinearRegression(), "ridge": Ridge(1)}[model]
    prices = closes["S000"].to_numpy()
    rows = np.array(
        [
            (prices[t : t + 9] - prices[t : t + 8].min()) / np.ptp(prices[t : t + 8])
            for t in range(82)
        ]
    )
    estimator.fit(rows[:, :-1], rows[:, -1])
    low, span = prices[-8:].min(), np.ptp(prices[-8:])
    scaled = list((prices[-8:] - low) / span)
    for _ in range(6):
        scaled.append(estimator.predict([scaled[-8:]])[0])
    forecast = result.decisions[0].forecast
    np.testing.assert_allclose(forecast.path["S000"], low + span * np.array(scaled[8:]), rtol=1e-7)
    assert forecast.values["S000"] == pytest.approx(forecast.path["S000"].iloc[-1] / prices[-1] - 1)


def test_arma_forecasts_equal_statsmodels():
    from statsmodels.tsa.arima.model import ARIMA
    from statsmodels.tsa.arima_process import arma_generate_sample

    values = arma_generate_sample(
        [1, -0.7], [1, 0.4], 500, distrvs=np.random.default_rng(0).standard_normal
    )
    values -= values.mean()
    expected = ARIMA(values, order=(1, 0, 1), trend="n").fit().apply(values[-7:]).forecast(6)
    np.testing.assert_allclose(MidARMA(**SMALL)._gain(values) @ values[-7:], expected, atol=1e-3)
    assert not MidARMA(**SMALL, ar=0, ma=0)._gain(values).any()


def test_splice_joins_by_returns():
    bars = long_bars(3, days=45, ragged=False)
    spliced, first, second = (
        run(MODELS[name], bars).decisions[0].forecast.path
        for name in ("splice", "linear", "mid-lstm")
    )
    pd.testing.assert_frame_equal(spliced[:3], first[:3])
    np.testing.assert_allclose(spliced.pct_change()[3:], second.pct_change()[3:], atol=1e-12)


def wavy(amplitude):
    days = np.arange(700)[:, None]
    closes = factor_closes(5, 700, 6) ** 0.5 * np.exp(
        amplitude * np.sin(2 * np.pi * days / 24 + np.arange(6))
    )
    bars = closes.rename_axis(columns="symbol").stack().rename("close").reset_index()
    return bars.assign(volume=np.random.default_rng(0).uniform(1e5, 2e5, len(bars)))


@pytest.mark.parametrize(("amplitude", "has_skill"), [(0.1, True), (0.0, False)])
def test_mid_lstm_beats_no_change_only_where_there_is_a_pattern(amplitude, has_skill):
    sizes = {
        "window": 24,
        "horizon": 12,
        "hidden": 16,
        "epochs": 25,
        "batch_size": 32,
        "learning_rate": 0.01,
    }
    signal = {"name": "mid-lstm", "refit": 1000, "min_training_days": 450, **sizes}
    error = 1 - run(signal, wavy(amplitude), jobs=None).path_accuracy.second_half
    assert (
        error["model"] < 0.5 * error["no_change"]
        if has_skill
        else 0.97 < error["model"] / error["no_change"] < 1.1
    )


def test_the_regression_equals_least_squares_with_errors_by_origin():
    import statsmodels.api as sm

    rng = np.random.default_rng(0)
    own, market = rng.normal(size=(2, 200, 10)).cumsum(axis=2)
    inputs = regression.terms(own, market, rng.integers(0, 2, own.shape), 2)
    assert inputs[7, 0, 2] == pytest.approx(np.corrcoef(own[7], market[7])[0, 1])
    target = inputs @ [0.5, -0.2, 0.1, 0, 1] + rng.normal(size=own.shape).cumsum(axis=1)
    weights, errors, _ = regression.solve(regression.moments(inputs, target), 0.0)
    model = sm.OLS(target.ravel(), inputs.reshape(-1, 5))
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": np.repeat(np.arange(200), 10)})
    np.testing.assert_allclose(weights, clustered.params)
    np.testing.assert_allclose(errors, clustered.bse, rtol=0.06)
    assert errors[0] > 2 * model.fit().bse[0]


class TestHiddenStates:
    rng = np.random.default_rng(0)
    truth = np.repeat([2, 0, 1, 0, 2, 1], 50)
    series = np.exp(np.array([[3.5, 12], [3, 14], [4, 16]])[truth] + rng.normal(0, 0.1, (300, 2)))

    @pytest.mark.parametrize("units", [(1, 1), (1e-4, 1e3)])
    def test_states_are_found_in_any_units_and_numbered_by_volume(self, units):
        series = self.series * units
        np.testing.assert_array_equal(
            states.decode(series[None], states.fit_states(series, 3))[0], self.truth
        )

    def test_each_path_is_decoded_alone(self):
        fitted, both = states.fit_states(self.series, 3), self.series.reshape(30, 10, 2)
        np.testing.assert_array_equal(
            states.decode(both, fitted), [states.decode(p[None], fitted)[0] for p in both]
        )

    @pytest.mark.parametrize(
        "series", [np.ones((99, 2)) * [5, 0], np.repeat([[5.0, 9], [6, 90]], 50, axis=0)]
    )
    def test_states_that_would_die_are_dropped_and_recorded(self, series):
        with collecting_fallbacks() as reasons:
            fitted = states.fit_states(series, 4)
        assert (
            "fewer hidden states" in reasons[0]
            and states.decode(series[None] * -3, fitted).max() < 4
        )

    def test_the_limit_of_iterations_is_not_convergence(self, monkeypatch):
        monkeypatch.setattr(states, "_MOST_ITERATIONS", 2)
        with collecting_fallbacks() as reasons:
            states.fit_states(self.series, 2)
        assert "had not settled" in reasons[0]


@pytest.mark.parametrize("model", sorted(set(MODELS) - {"no-change"}))
def test_flat_prices_and_zero_volume_give_no_nan(model):
    bars = long_bars(2, days=50, stocks=3, ragged=False).assign(volume=0.0)
    bars.loc[bars["symbol"] == "S001", ["open", "high", "low", "close", "adj_close"]] = 7.0
    result = run(MODELS[model], bars)
    assert np.isfinite(paths(result)).all(axis=None)
    assert result.fallbacks["reason"].str.contains("flat").any()


def test_a_gap_in_volume_is_recorded_and_no_volume_is_refused():
    bars = long_bars(2, days=70, stocks=3, ragged=False)
    stock = bars["symbol"] == "S001"
    bars.loc[stock & (bars["date"] > bars["date"].unique()[44]), "volume"] = np.nan
    assert run(MODELS["mid-arma"], bars).fallbacks["reason"].str.contains("missing volume").any()
    with pytest.raises(InputError, match="S001 has none up to"):
        run(MODELS["mid-arma"], bars.assign(volume=bars["volume"].mask(stock)))


@pytest.mark.parametrize(
    "allocator",
    [
        {"name": "mean-variance", "covariance": "forecast"},
        {"name": "min-variance", "days": 20},
        {"name": "skfolio", "days": 20},
    ],
)
def test_paths_work_with_every_allocator_and_reach_the_report(allocator):
    result = run(
        MODELS["splice"],
        long_bars(4, days=90, ragged=False),
        allocator=allocator,
        select={"top": 3},
    )
    assert result.metrics["trades"] > 0
    if allocator["name"] == "mean-variance":
        page = result.report()
        titles = (
            "by day ahead",
            "Trend accuracy",
            "predicted paths",
            "Training loss",
            "hidden states over the volume",
            "Regression weights",
        )
        assert all(title in page for title in titles) and "is missing" not in page


def test_what_is_lacking_stops_the_run_at_once(monkeypatch):
    with pytest.raises(InputError, match="needs volume"):
        plugfolio.run("mid-lstm", data=factor_closes(0, 9, 2), backtest={})
    monkeypatch.setattr(refined, "find_spec", lambda name: name != "torch" or None)
    with pytest.raises(InputError, match=r"needs torch. Install plugfolio's extra `lstm`"):
        plugfolio.run("mid-lstm")
    assert run(MODELS["linear"], long_bars(1)).metrics["trades"]


@pytest.mark.parametrize("name", ["mid-lstm-all", "mid-lstm-hc"])
def test_the_papers_portfolios_run_on_a_small_market(name):
    small = {
        "signal.first": MODELS["random-forest"],
        "signal.second": MODELS["mid-lstm"],
        "signal.days": 3,
    }
    result = plugfolio.run(
        name,
        data={"name": "synthetic", "stocks": 3, "days": 130},
        backtest={"benchmark": "^MKT"},
        set=small,
    )
    assert result.forecasts["expected_return"].notna().all() and result.config.select.threshold in (
        0.05,
        0.15,
    )
