"""The two steps of a sweep that workers run. They need no file and no state."""

import pickle
from dataclasses import dataclass, field, replace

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
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution
from plugfolio.registry import Registry

Forecasts = dict[int, Forecast | None]


@dataclass(frozen=True, eq=False)
class Ground:
    """The data that variants share."""

    market: Market
    universe: ResolvedUniverse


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


def _experiments(ground: Ground, configs: list[bytes]) -> list[Experiment]:
    registry = Registry()
    try:
        unpacked = [pickle.loads(config) for config in configs]
    except (ImportError, AttributeError) as error:
        raise PlugfolioError(
            f"A worker lacks a plugin that the config uses ({error}). Install the same packages on "
            "every worker."
        ) from None
    return [Experiment(config, registry, ground.market, ground.universe, ()) for config in unpacked]


def make_forecasts(ground: Ground, configs: list[bytes], execution: Execution) -> Forecasts | str:
    """The forecasts of all the days of variants that share a signal, or why there are none."""
    experiments = _experiments(ground, configs)
    forecaster = Forecaster(experiments[0], execution)
    try:
        forecaster.compute(np.unique(np.concatenate([one.decision_rows for one in experiments])))
    except PlugfolioError as error:
        return str(error)
    return forecaster.made


def simulate_variants(
    ground: Ground, forecasts: Forecasts | str, configs: list[bytes]
) -> list[Outcome]:
    """Each variant's outcome."""
    if isinstance(forecasts, str):
        return [Outcome(error=forecasts)] * len(configs)
    outcomes, yardsticks = [], dict[object, Books]()
    for experiment in _experiments(ground, configs):
        forecaster = Forecaster(experiment, Execution(jobs=1, cache=False))
        # Copies, so that an allocator which changes a forecast cannot reach another variant.
        forecaster.made = {
            r: f and replace(f, values=f.values.copy()) for r, f in forecasts.items()
        }
        try:
            result = simulate(experiment, forecaster, yardsticks=yardsticks)
            outcomes.append(Outcome(result.metrics, np.array(result.books.equity)))
        except PlugfolioError as error:
            outcomes.append(Outcome(error=str(error)))
    return outcomes
