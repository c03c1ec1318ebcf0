import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

import plugfolio
from plugfolio_plugins.signals.midterm.trees import grow_trees, tree_predictions
from tests.support.markets import factor_closes


def sample(seed, features):
    rng = np.random.default_rng(seed)
    inputs = rng.random((300, features)).round(2 if seed % 2 else 5)
    targets = np.sin(4 * inputs.sum(axis=1)) + rng.normal(0, 0.3, 300)
    return inputs, targets, np.bincount(rng.integers(300, size=300), minlength=300), rng


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_on_one_input_predicts_as_scikit_learns(seed):
    inputs, targets, counts, rng = sample(seed, 1)
    new = rng.random((500, 1))
    theirs = DecisionTreeRegressor().fit(inputs, targets, counts).predict(new)
    ours = tree_predictions(grow_trees(inputs, targets, [counts], rng), new)
    np.testing.assert_allclose(ours[:, 0], theirs, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_parts_the_samples_as_scikit_learns(seed):
    inputs, targets, counts, rng = sample(seed, 7)
    drawn = inputs[counts > 0].astype(np.float32)
    paths = DecisionTreeRegressor().fit(inputs, targets, counts).decision_path(drawn).toarray()
    tree, members = grow_trees(inputs, targets, [counts], rng), {}
    for number, row in enumerate(drawn):
        node = 0
        while members.setdefault(node, set()).add(number) or (day := tree["days"][node]) >= 0:
            node += 1 if row[day] <= tree["values"][node] else int(tree["rights"][node])
    assert {*map(frozenset, members.values())} == {frozenset(np.flatnonzero(n)) for n in paths.T}


def test_constant_inputs_give_the_mean():
    forest = grow_trees(
        np.ones((3, 2)), np.arange(3.0), [np.array([2, 0, 1])], np.random.default_rng(0)
    )
    assert tree_predictions(forest, np.zeros((1, 2))) == pytest.approx(2 / 3)


def test_the_forest_forecasts_as_scikit_learns_up_to_chance():
    closes = factor_closes(1, 200, 1)
    prices, day = closes["S000"].to_numpy(), closes.index[-1]
    signal = {"name": "random-forest", "window": 4, "horizon": 1, "trees": 1500, "refit": day}
    ours = plugfolio.forecast(data=closes, signal=signal | {"min_training_days": 50})["S000"]
    windows = np.lib.stride_tricks.sliding_window_view(np.append(prices, np.nan), 5)
    low, span = windows[:, :4].min(axis=1)[:, None], np.ptp(windows[:, :4], axis=1)[:, None]
    rows = (windows - low) / span
    forest = RandomForestRegressor(600, random_state=0).fit(rows[:-1, :4], rows[:-1, 4])
    each = [tree.predict(rows[-1:, :4]) for tree in forest.estimators_]
    scaled = ((1 + ours) * prices[-1] - low[-1, 0]) / span[-1, 0]
    assert abs(scaled - np.mean(each)) < 4 * np.std(each) * np.sqrt(1 / 600 + 1 / 1500)
