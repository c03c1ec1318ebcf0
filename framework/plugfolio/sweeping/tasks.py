"""The two steps of a sweep that workers run. They need no file and no state."""

import pickle
from dataclasses import dataclass, field

import numpy as np

from plugfolio.analysis.metrics import Metrics
from plugfolio.arrays import Floats
from plugfolio.backtest import simulate
from plugfolio.components.signal import Forecast
from plugfolio.config.model import Config
from plugfolio.data.market import Market
from plugfolio.data.universe import ResolvedUniverse
from plugfolio.engine.books import Books
from plugfolio.errors import PlugfolioError
from plugfolio.experiment import Experiment
from plugfolio.forecasting.fingerprint import source_digest
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.local_plugins import PREFIX
from plugfolio.parallel import Execution, one_blas_thread
from plugfolio.registry import Registry


@dataclass(frozen=True, eq=False)
class Forecasts:
    """One signal's forecasts by row, and the error of each schedule that it could not serve."""

    made: dict[int, Forecast | None]
    errors: dict[bytes, str]


@dataclass(frozen=True, eq=False)
class Ground:
    """The data that variants share."""

    market: Market
    universe: ResolvedUniverse
    code: dict[str, str | None] = field(default_factory=dict)
    """The `source_digest` that each package must have on a worker."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """One variant's result, or its error."""

    metrics: Metrics = field(default_factory=dict)
    equity: Floats = field(default_factory=lambda: np.zeros(0))
    error: str = ""


def packed(config: Config) -> bytes:
    """The config without its source. Workers unpack it themselves, to name what they lack."""
    import cloudpickle

    return bytes(cloudpickle.dumps(config.model_copy(update={"data": None})))


def packages_of(config: Config) -> set[str]:
    """The packages that a worker imports for it. Other classes travel with their code."""
    parts = config.model_copy(update={"data": None}).components()
    roots = {type(part).__module__.partition(".")[0] for part in parts}
    return {"plugfolio", *(root for root in roots if not root.startswith((PREFIX, "__main__")))}


def _experiments(ground: Ground, configs: list[bytes]) -> list[Experiment]:
    registry = Registry()
    try:
        unpacked = [pickle.loads(config) for config in configs]
    except (ImportError, AttributeError) as error:
        raise PlugfolioError(
            f"A worker lacks a plugin that the config uses ({error}). Install the same packages on "
            "every worker."
        ) from None
    for package, digest in ground.code.items():
        if source_digest(package) != digest:
            raise PlugfolioError(
                f"A worker lacks {package}, or has other code for it. Install the same version "
                "everywhere, and restart the workers."
            )
    return [Experiment(config, registry, ground.market, ground.universe, ()) for config in unpacked]


def make_forecasts(ground: Ground, configs: list[bytes], execution: Execution) -> Forecasts:
    """The forecasts of all the days of variants that share a signal."""
    experiments = _experiments(ground, configs)
    forecaster, errors = Forecaster(experiments[0], execution), {}
    schedules = {one.decision_rows.tobytes(): one.decision_rows for one in experiments}
    try:
        forecaster.compute(np.unique(np.concatenate(list(schedules.values()))))
    except PlugfolioError:  # Only the variants that need the bad day fail.
        for key, rows in schedules.items():
            try:
                forecaster.compute(rows)
            except PlugfolioError as error:
                errors[key] = str(error)
    return Forecasts(forecaster.made, errors)


@one_blas_thread(with_scipy=False)
def simulate_variants(ground: Ground, forecasts: Forecasts, configs: list[bytes]) -> list[Outcome]:
    """Each variant's outcome."""
    outcomes, yardsticks = [], dict[object, Books]()
    for experiment in _experiments(ground, configs):
        forecaster = Forecaster(experiment, Execution(jobs=1, cache=False))
        forecaster.made = dict(forecasts.made)
        try:
            if failure := forecasts.errors.get(experiment.decision_rows.tobytes()):
                raise PlugfolioError(failure)
            result = simulate(experiment, forecaster, yardsticks=yardsticks)
            outcomes.append(Outcome(result.metrics, np.array(result.books.equity)))
        except PlugfolioError as error:
            outcomes.append(Outcome(error=str(error)))
    return outcomes
