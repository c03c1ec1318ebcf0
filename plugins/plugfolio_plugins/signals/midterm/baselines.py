"""The paper's baselines that need no network, and the forecast that they must all beat."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

from plugfolio import Arrays, Fitted, Floats, Forecast, History, SignalModel
from plugfolio_plugins.signals.midterm.paths import SteppingModel, forecast_from
from plugfolio_plugins.signals.midterm.scaling import Step, windows_of


class NoChange(SignalModel):
    """Expect every price to stay where it is: the yardstick for predicted paths."""

    name = "no-change"
    may_use_scipy = False
    horizon: PositiveInt = 60
    """The trading days ahead."""

    def predict(self, history: History) -> Forecast:
        return forecast_from(np.repeat(history.array().T, self.horizon, axis=1), history)


class _Regressing(SteppingModel):
    def samples(self, history: History) -> Iterator[tuple[Floats, Floats]]:
        """Each stock's scaled windows, and the day after each."""
        windows = (windows_of(own, self.window + 1) for own in self.training_series(history))
        return ((own[:, :-1, 0], own[:, -1, 0]) for own in map(self.scaled_samples, windows))


class Linear(_Regressing):
    """Predict each day by least squares on the days before it."""

    name = "linear"

    def stocks_a_fit(self, days: int) -> int:
        return 16

    def coefficients(self, inputs: Floats, targets: Floats) -> Floats:
        return _least_squares(inputs, targets, 0.0)

    def learn(self, history: History, shared: Arrays, previous: Fitted | None) -> Sequence[Arrays]:
        return [{"coefficients": self.coefficients(*own)} for own in self.samples(history)]

    def step(self, stocks: Sequence[Arrays], shared: Arrays) -> Step:
        own = np.array([stock["coefficients"] for stock in stocks])
        return lambda windows: np.einsum("sodf,sd->sof", windows, own[:, :-1]) + own[:, None, -1:]


class Ridge(Linear):
    """Predict each day by ridge regression on the days before it."""

    name = "ridge"
    penalty: NonNegativeFloat = 1.0
    """The weight of the squared coefficients."""

    def coefficients(self, inputs: Floats, targets: Floats) -> Floats:
        return _least_squares(inputs, targets, self.penalty)


def _least_squares(inputs: Floats, targets: Floats, penalty: float) -> Floats:
    """The weights, then the intercept. Scaled windows are tame enough for the normal equations."""
    means = inputs.mean(axis=0)
    centred = inputs - means
    products = centred.T @ centred + penalty * np.eye(len(means))
    weights = np.linalg.pinv(products, 1e-12, hermitian=True) @ (targets @ centred)
    return np.append(weights, targets.mean() - means @ weights)


class RandomForest(_Regressing):
    """Predict each day with a random forest on the days before it."""

    name = "random-forest"
    trees: PositiveInt = 200
    """The number of trees."""

    def learn(self, history: History, shared: Arrays, previous: Fitted | None) -> Sequence[Arrays]:
        from plugfolio_plugins.signals.midterm.trees import grow_trees

        forests = []
        for symbol, (inputs, targets) in zip(history.symbols, self.samples(history), strict=True):
            rng, size = history.rng(symbol), len(targets)
            draws = rng.integers(size, size=(self.trees, size))
            counts = [np.bincount(drawn, minlength=size) for drawn in draws]
            forests.append(grow_trees(inputs, targets, counts, rng))
        return forests

    def stocks_a_rollout(self, stocks: int, shared: Arrays) -> int:
        return 1

    def step(self, stocks: Sequence[Arrays], shared: Arrays) -> Step:
        from plugfolio_plugins.signals.midterm.trees import tree_predictions

        (forest,) = stocks
        return lambda days: tree_predictions(forest, days[0, :, :, 0]).mean(axis=1)[None, :, None]
