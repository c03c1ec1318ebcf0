"""The paper's baselines that need no network, and the forecast that they must all beat."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from plugfolio import Arrays, Fitted, Floats, Forecast, History, SignalModel
from plugfolio_plugins.signals.midterm.paths import SteppingModel, forecast_from
from plugfolio_plugins.signals.midterm.scaling import Step, scaled_samples, windows_of


class NoChange(SignalModel):
    """Expect every price to stay where it is: the yardstick for predicted paths."""

    name = "no-change"
    horizon: PositiveInt = 60
    """The trading days ahead."""

    def predict(self, history: History) -> Forecast:
        return forecast_from(np.repeat(history.array().T, self.horizon, axis=1), history)


class _Regressing(SteppingModel):
    def samples(self, history: History) -> list[tuple[Floats, Floats]]:
        """Each stock's scaled windows, and the day after each."""
        windows = (windows_of(own, self.window + 1) for own in self.training_series(history))
        return [(own[:, :-1, 0], own[:, -1, 0]) for own in map(scaled_samples, windows)]


class Linear(_Regressing):
    """Predict each day by least squares on the days before it."""

    name = "linear"

    def stocks_a_fit(self, days: int) -> int:
        return 16

    def estimator(self) -> Any:
        from sklearn import linear_model

        return linear_model.LinearRegression()

    def learn(self, history: History, shared: Arrays, previous: Fitted | None) -> Sequence[Arrays]:
        fits = (self.estimator().fit(*own) for own in self.samples(history))
        return [{"coefficients": np.append(fit.coef_, fit.intercept_)} for fit in fits]

    def step(self, stocks: Sequence[Arrays], shared: Arrays) -> Step:
        own = np.array([stock["coefficients"] for stock in stocks])
        return lambda windows: np.einsum("sodf,sd->sof", windows, own[:, :-1]) + own[:, None, -1:]


class Ridge(Linear):
    """Predict each day by ridge regression on the days before it."""

    name = "ridge"
    penalty: NonNegativeFloat = 1.0
    """The weight of the squared coefficients."""

    def estimator(self) -> Any:
        from sklearn import linear_model

        return linear_model.Ridge(self.penalty)


class RandomForest(_Regressing):
    """Predict each day with a random forest on the days before it."""

    name = "random-forest"
    trees: PositiveInt = 200
    """The number of trees."""

    def learn(self, history: History, shared: Arrays, previous: Fitted | None) -> Sequence[Arrays]:
        from sklearn.ensemble import RandomForestRegressor

        forests = (
            RandomForestRegressor(self.trees, random_state=history.rng(symbol).integers(2**32)).fit(
                *own
            )
            for symbol, own in zip(history.symbols, self.samples(history), strict=True)
        )
        return [_as_arrays([one.tree_ for one in forest.estimators_]) for forest in forests]

    def stocks_a_rollout(self, stocks: int, shared: Arrays) -> int:
        return 1

    def step(self, stocks: Sequence[Arrays], shared: Arrays) -> Step:
        (forest,) = stocks
        days, values, rights = forest["days"], forest["values"], forest["rights"]

        def predict(windows: Floats) -> Floats:
            inputs = windows[0, :, :, 0].astype(np.float32)  # As scikit-learn compares them.
            origins, nodes = (
                np.arange(len(inputs))[:, None],
                np.tile(forest["roots"], (len(inputs), 1)),
            )
            while (inner := days[nodes] >= 0).any():
                nodes += inner * np.where(
                    inputs[origins, days[nodes]] <= values[nodes], 1, rights[nodes]
                )
            return np.asarray(values[nodes].mean(axis=1, dtype=np.float64)[None, :, None])

        return predict


def _as_arrays(trees: list[Any]) -> Arrays:
    """The nodes in depth-first order, where a left child follows its parent.

    `values` is a split's threshold or a leaf's mean, and `rights` the way to the right child.
    """
    sizes = [tree.node_count for tree in trees]
    days = np.concatenate([np.maximum(tree.feature, -1) for tree in trees])
    exact = np.concatenate([np.where(t.feature < 0, t.value[:, 0, 0], t.threshold) for t in trees])
    rights = np.concatenate(
        [np.maximum(t.children_right - np.arange(t.node_count), 0) for t in trees]
    )
    values = exact.astype(np.float32)
    # A threshold is rounded down, so that it still parts the same single-precision inputs.
    values = np.where(
        (days >= 0) & (values > exact), np.nextafter(values, np.float32(-np.inf)), values
    )
    return {
        "roots": np.cumsum([0, *sizes[:-1]]),
        "days": days.astype(np.min_scalar_type(-days.max() - 2)),
        "values": values,
        "rights": rights.astype(np.min_scalar_type(rights.max())),
    }
