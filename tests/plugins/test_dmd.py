import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plugfolio
from plugfolio_plugins.signals.dmd.classic import modes_of
from plugfolio_plugins.signals.dmd.delayed import graph_of
from tests.support import literal_dmd as literal
from tests.support.markets import factor_closes, write

pytestmark = pytest.mark.filterwarnings("ignore:Input data condition number")


def forecast(closes, **signal):
    return plugfolio.forecast(data=closes, signal=signal, cache=False).to_numpy()


def last_day(closes, **signal):
    start = {"start": closes.index[-1]}
    return plugfolio.run(data=closes, signal=signal, backtest=start, cache=False)


@st.composite
def shapes(draw):
    horizon = draw(st.integers(1, 20))
    snapshots = horizon + draw(st.integers(2, 60))
    return {"horizon": horizon, "delays": draw(st.integers(1, 30)), "snapshots": snapshots}


@given(
    seed=st.integers(0, 999),
    stocks=st.integers(1, 14),
    shape=shapes(),
    graph=st.fixed_dictionaries(
        {
            "neighbours": st.integers(1, 8),
            "min_correlation": st.sampled_from([0.0, 0.3, 0.5]),
            "days": st.integers(20, 120),
        }
    ),
    strength=st.sampled_from([1e-7, 1e-3, 0.1, 1.0, 50.0]),
)
def test_gedmd_equals_one_svd_a_stock(seed, stocks, shape, graph, strength):
    closes = factor_closes(seed, 130, stocks)
    members = literal.neighbourhoods(closes.to_numpy(), **graph)
    expected = literal.gedmd(closes.to_numpy(), members, literal.tikhonov(strength), **shape)
    result = last_day(
        closes, name="gedmd", graph=graph, regulariser={"strength": strength}, **shape
    )
    made = result.decisions[0].forecast
    np.testing.assert_allclose(made.values, expected, atol=1e-9)
    for symbol, positions in zip(closes, members, strict=True):
        assert graph_of(made).neighbours(symbol) == list(closes.columns[positions])


@given(seed=st.integers(0, 999), stocks=st.integers(1, 30), shape=shapes())
def test_dmd_equals_pydmd(seed, stocks, shape):
    closes = factor_closes(seed, 130, stocks)
    expected = literal.pydmd(closes.to_numpy(), **shape)
    np.testing.assert_allclose(
        forecast(closes, name="dmd", **shape), expected, atol=1e-8, rtol=1e-8
    )


@pytest.mark.parametrize("stocks", [1, 2, 3, 4, 5, 40])
def test_dmd_equals_least_squares_at_the_papers_sizes(stocks):
    closes = factor_closes(stocks, 149, stocks)
    blocks = literal.hankels(closes.to_numpy())
    stacked = np.vstack(blocks)
    coefficients = np.linalg.lstsq(stacked[:, :100], stacked[:, -1])[0]
    expected = [block[-1, 20:] @ coefficients - 1 for block in blocks]
    np.testing.assert_allclose(forecast(closes, name="dmd"), expected, atol=1e-10)


def to_condition_number(target):
    def inverse(singular):
        from scipy.optimize import brentq

        def excess(strength):
            return np.sqrt((singular[0] ** 2 + strength) / (singular[-1] ** 2 + strength)) - target

        strength = brentq(excess, 0, 1e6, xtol=1e-15) if excess(0) > 0 else 0
        return literal.tikhonov(strength)(singular)

    return inverse


REGULARISERS = [
    ({"name": "tikhonov", "strength": 0.5}, literal.tikhonov(0.5)),
    ({"name": "tikhonov", "condition_number": 100}, to_condition_number(100)),
    ({"name": "truncated-svd"}, lambda s: literal.pseudo_inverse(s, s >= 0.04)),
    ({"name": "truncated-svd", "rank": 4}, lambda s: literal.pseudo_inverse(s, s >= s[3])),
    ({"name": "none"}, literal.pseudo_inverse),
]


@pytest.mark.parametrize(
    ("graph", "regulariser"),
    list(itertools.product(["correlation", "groups", "complete", "self"], REGULARISERS)),
)
def test_any_graph_works_with_any_regulariser(graph, regulariser):
    closes = factor_closes(3, 160, 9)
    rows = [f"{symbol},{'ab'[number % 2]}" for number, symbol in enumerate(closes)]
    table = write("sectors.csv", "\n".join(["Symbol,Sector", *rows]))
    members = {
        "correlation": literal.neighbourhoods(closes.to_numpy()),
        "groups": [range(stock % 2, 9, 2) for stock in range(9)],
        "complete": [range(9)] * 9,
        "self": [[stock] for stock in range(9)],
    }[graph]
    settings = {"name": graph} | ({"table": table} if graph == "groups" else {})
    np.testing.assert_allclose(
        forecast(closes, name="gedmd", graph=settings, regulariser=regulariser[0]),
        literal.gedmd(closes.to_numpy(), members, regulariser[1]),
        atol=1e-8,
    )


def test_graph_spans_blocks_of_stocks():
    closes = factor_closes(1, 40, 600)
    result = last_day(closes, name="gedmd", graph={"days": 39}, delays=2, snapshots=25)
    graph = graph_of(result.decisions[0].forecast)
    found = [list(graph.neighbourhood(stock)) for stock in range(600)]
    assert found == literal.neighbourhoods(closes.to_numpy(), days=39)


def test_a_stock_that_collapsed_is_still_exact():
    closes = factor_closes(2, 149, 6)
    closes.iloc[:, 0] *= np.geomspace(3000, 1, 149)
    expected = literal.gedmd(
        closes.to_numpy(), literal.neighbourhoods(closes.to_numpy()), literal.tikhonov(1.0)
    )
    np.testing.assert_allclose(forecast(closes, name="gedmd"), expected, atol=1e-8)


def test_constant_and_identical_stocks():
    closes = factor_closes(5, 149, 3).assign(FLAT=7.0, TWIN=lambda frame: frame["S000"])
    made = last_day(closes, name="gedmd").decisions[0].forecast
    assert graph_of(made).neighbours("FLAT") == ["FLAT"]
    assert graph_of(made).neighbours("TWIN")[:2] == ["TWIN", "S000"]
    # Every entry of X is 1, so the forecast is 3000 / (3000 + λ) - 1.
    assert made.values["FLAT"] == pytest.approx(-1 / 3001)
    assert made.values["TWIN"] == pytest.approx(made.values["S000"], abs=1e-12)
    assert forecast(closes[["FLAT"]], name="dmd") == pytest.approx(0, abs=1e-12)


def test_spectrum_before_and_after():
    closes = factor_closes(4, 149, 6)
    result = last_day(closes, name="gedmd")
    graph, history = graph_of(result.decisions[0].forecast), result.history(closes.index[-1])
    (spectrum,) = result.config.signal.spectra(history, graph, ["S002"])
    blocks = literal.hankels(closes.to_numpy())
    stacked = np.vstack([blocks[j] for j in literal.neighbourhoods(closes.to_numpy())[2]])[:, :100]
    assert spectrum.condition_before == pytest.approx(np.linalg.cond(stacked))
    np.testing.assert_allclose(spectrum.after**2, np.linalg.svdvals(stacked) ** 2 + 1)


def test_a_stock_without_a_group_stands_alone_and_is_reported():
    table = write("groups.csv", "symbol,sector\nS000,a\nS001,a\nS002,\n")
    result = last_day(
        factor_closes(0, 149, 4), name="gedmd", graph={"name": "groups", "table": table}
    )
    graph = graph_of(result.decisions[0].forecast)
    assert [graph.neighbours(s) for s in ("S001", "S002", "S003")] == [
        ["S000", "S001"],
        ["S002"],
        ["S003"],
    ]
    assert any("no sector" in warning for warning in result.warnings)


@pytest.mark.parametrize(("stocks", "rank"), [(4, None), (8, 3), (60, None)])
def test_classic_dmd_applies_the_one_day_operator(stocks, rank):
    closes = factor_closes(6, 50, stocks)
    prices = (closes / closes.iloc[-1]).to_numpy()[-40:].T
    u, singular, vt = np.linalg.svd(prices[:, :-1], full_matrices=False)
    operator = prices[:, 1:] @ np.linalg.pinv((u * singular)[:, :rank] @ vt[:rank], rcond=1e-12)
    expected = np.linalg.matrix_power(operator, 7) @ prices[:, -1] - 1
    made = forecast(closes, name="classic-dmd", snapshots=40, horizon=7, rank=rank)
    np.testing.assert_allclose(made, expected, atol=1e-8)


def test_classic_dmd_finds_a_planted_mode():
    day = np.arange(80)
    wave = 1.01**day * np.exp(2j * np.pi * day / 16)
    closes = pd.DataFrame(
        {"A": 50 + wave.real, "B": 30 + wave.imag, "C": 20 - wave.real},
        pd.bdate_range("2020-01-01", periods=80),
    )
    modes = modes_of(last_day(closes, name="classic-dmd", snapshots=80).decisions[0].forecast)
    assert list(modes["growth"]) == pytest.approx([0, 0.01], abs=1e-9)
    assert np.isnan(modes["period"][0]) and modes["period"][1] == pytest.approx(16)
