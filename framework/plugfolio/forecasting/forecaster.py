"""Walk-forward forecasting: each day's forecast from that day's history alone."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from plugfolio.components.signal import Forecast, SignalModel
from plugfolio.data.history import History
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment
from plugfolio.forecasting.cache import ForecastCache
from plugfolio.forecasting.fingerprint import component_fingerprint
from plugfolio.parallel import map_in_order, one_blas_thread
from plugfolio.progress import progress_bar

# Worker processes take about a second to start, which a shorter job would not win back.
_SECONDS_WORTH_PROCESSES = 3.0


@dataclass(frozen=True)
class Execution:
    """How to run. None of this changes a result."""

    jobs: int | None = None
    """The number of workers. By default every core, if the work is long enough to gain."""
    cache: bool = True
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}.")


class Forecaster:
    """The forecasts of one experiment's signal model, by row of the calendar."""

    def __init__(self, experiment: Experiment, execution: Execution) -> None:
        self._experiment = experiment
        self._execution = execution
        self._model = experiment.config.signal
        self._made: dict[int, Forecast | None] = {}

    def at(self, row: int) -> Forecast | None:
        """The day's forecast; None without a signal or an eligible stock."""
        self.compute([row])
        return self._made.get(row)

    def compute(self, rows: Iterable[int], check: Callable[[Forecast], None] | None = None) -> None:
        """Make the forecasts that are missing. `check` sees each as it arrives, to fail early."""
        missing = [int(row) for row in rows if row not in self._made]
        if self._model is None or not missing:
            return
        with (
            progress_bar("Forecasting", len(missing), self._execution.progress) as advance,
            one_blas_thread(),
        ):
            for row, forecast in self._forecasts(self._model, missing):
                if check is not None and forecast is not None:
                    check(forecast)
                self._made[row] = forecast
                advance()

    def _forecasts(
        self, model: SignalModel, rows: list[int]
    ) -> Iterator[tuple[int, Forecast | None]]:
        cache, eligible = self._cache, {row: self._experiment.eligible(row) for row in rows}
        symbols = self._experiment.market.symbols
        uncached = []
        for row, stocks in eligible.items():
            stored = cache.get(row, stocks, symbols) if cache and len(stocks) else None
            if stored is None and len(stocks):
                uncached.append(row)
            else:
                yield row, stored
        histories = (self._experiment.history(r, eligible[r], model.lookback) for r in uncached)
        for row, forecast in zip(uncached, self._run(model, histories, len(uncached)), strict=True):
            if cache:
                cache.put(row, eligible[row], symbols, forecast)
            yield row, forecast

    def _run(
        self, model: SignalModel, histories: Iterator[History], days: int
    ) -> Iterator[Forecast]:
        jobs = self._execution.jobs
        # The first day runs here: it loads what the model needs, and a bad setting fails at once.
        if days:
            yield model.forecast(next(histories))
        if days > 1 and jobs is None and not model.thread_safe:
            started = time.perf_counter()
            second = model.forecast(next(histories))
            if (time.perf_counter() - started) * (days - 2) < _SECONDS_WORTH_PROCESSES:
                jobs = 1
            yield second
        if days > 1:
            yield from map_in_order(model.forecast, histories, jobs, threads=model.thread_safe)

    @cached_property
    def _cache(self) -> ForecastCache | None:
        experiment = self._experiment
        if self._model is None or not self._execution.cache:
            return None
        code = component_fingerprint(self._model, experiment.registry)
        if code is None:
            return None
        return ForecastCache(code, experiment.market.fingerprint, experiment.config.backtest.seed)
