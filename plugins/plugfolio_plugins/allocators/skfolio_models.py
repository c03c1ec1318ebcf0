"""Builds and fits skfolio's estimators from plain config values. Importing it is slow."""

import enum
import inspect
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import cvxpy
import numpy as np
import pandas as pd
import skfolio
from skfolio import cluster, distance, moments, optimization, prior, uncertainty_set

from plugfolio import Floats, suggestion

_MODULES = (optimization, prior, moments, distance, cluster, uncertainty_set)
_ENUMS: dict[str, tuple[type[enum.Enum], ...]] = {
    "risk_measure": (skfolio.RiskMeasure, skfolio.ExtraRiskMeasure),
    "objective_function": (optimization.ObjectiveFunction,),
    "linkage_method": (cluster.LinkageMethod,),
}


class GivenMu(moments.BaseMu):  # type: ignore[misc]
    """Expected returns that come from the signal, whichever stocks an optimiser looks at."""

    def __init__(self, by_symbol: Mapping[str, float]) -> None:
        self.by_symbol = by_symbol

    def fit(self, X: Any, y: object = None) -> "GivenMu":
        if hasattr(X, "columns"):
            self.mu_ = np.array([self.by_symbol[symbol] for symbol in X.columns])
        else:
            self.mu_ = np.array(list(self.by_symbol.values()))
        return self


def optimiser_from(name: str, parameters: Mapping[str, Any]) -> Any:
    """A new optimiser. A wrong name or argument is a ValueError."""
    return _estimator(name, parameters, (optimization,))


def fitted_weights(
    model: Any,
    returns: pd.DataFrame,
    expected: Floats | None,
    benchmark: "pd.Series[float] | None",
    rng: np.random.Generator,
) -> Floats | None:
    """The optimiser's weights, or None if its solver finds none."""
    settings = model.get_params(deep=False)
    if expected is not None and settings.get("prior_estimator", "absent") is None:
        given = GivenMu(dict(zip(returns.columns, expected, strict=True)))
        model.set_params(prior_estimator=prior.EmpiricalPrior(mu_estimator=given))
    target = benchmark if isinstance(model, optimization.BenchmarkTracker) else None
    try:
        with warnings.catch_warnings(action="ignore"), _seeded_globally(rng):
            return np.array(model.fit(returns, target).weights_, dtype=float)
    except cvxpy.SolverError:
        return None
    except ValueError as error:
        too_few_to_cluster = returns.shape[1] <= 3 and any("cluster" in key for key in settings)
        if too_few_to_cluster or "Maximum Ratio" in str(error):  # Or nothing beats cash.
            return None
        raise


@contextmanager
def _seeded_globally(rng: np.random.Generator) -> Iterator[None]:
    """skfolio's random optimisers draw from NumPy's global generator."""
    before = np.random.mtrand.get_bit_generator()
    np.random.mtrand.set_bit_generator(rng.bit_generator)
    try:
        yield
    finally:
        np.random.mtrand.set_bit_generator(before)


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()


def _estimator(name: str, parameters: Mapping[str, Any], modules: tuple[Any, ...]) -> Any:
    classes = {
        own: found
        for module in modules
        for own in vars(module)
        if not own.startswith("Base") and hasattr(found := getattr(module, own), "fit")
    }
    chosen = next((found for own, found in classes.items() if _plain(own) == _plain(name)), None)
    if chosen is None:
        raise ValueError(f"skfolio has no '{name}'. {suggestion(name, classes)}")
    known = inspect.signature(chosen).parameters
    for key in parameters.keys() - known.keys():
        raise ValueError(f"{chosen.__name__} has no argument '{key}'. {suggestion(key, known)}")
    try:
        return chosen(**{key: _argument(key, value) for key, value in parameters.items()})
    except TypeError as error:
        raise ValueError(str(error)) from None


def _argument(key: str, value: Any) -> Any:
    if key in _ENUMS:
        members = {member.name: member for kind in _ENUMS[key] for member in kind}
        for name, member in members.items():
            if _plain(name) == _plain(str(value)):
                return member
        raise ValueError(f"'{value}' is no {key}. {suggestion(str(value), members)}")
    if key == "estimators":
        return [(str(place), _argument("estimator", one)) for place, one in enumerate(value)]
    if key.endswith("estimator"):
        table = {"name": value} if isinstance(value, str) else dict(value)
        return _estimator(str(table.pop("name", "")), table, _MODULES)
    return value
