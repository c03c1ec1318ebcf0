"""Walk-forward forecasting: each day's forecast from that day's history alone."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

import pandas as pd

from plugfolio.arrays import AnyArray
from plugfolio.components.signal import Forecast, SignalModel
from plugfolio.components.trained import TrainedModel
from plugfolio.data.history import History
from plugfolio.experiment import Experiment
from plugfolio.forecasting.cache import Shelf, shelf_for
from plugfolio.forecasting.training import Trainer, training_key
from plugfolio.garbage import fewer_collections
from plugfolio.parallel import Execution, map_in_order, one_blas_thread
from plugfolio.progress import progress_bar

# Worker processes take about a second to start, which a shorter job would not win back.
_SECONDS_WORTH_PROCESSES = 3.0


class Forecaster:
    """The forecasts of one experiment's signal model, by row of the calendar."""

    def __init__(self, experiment: Experiment, execution: Execution) -> None:
        self._experiment = experiment
        self._execution = execution
        self._model = model = experiment.config.signal
        self._trainers = {
            part.fit_key: Trainer(part, experiment, execution)
            for part in (model.parts() if model else ())
            if isinstance(part, TrainedModel)
        }
        self.made: dict[int, Forecast | None] = {}

    def at(self, row: int) -> Forecast | None:
        """The day's forecast; None without a signal or an eligible stock."""
        self.compute([row])
        return self.made.get(row)

    def compute(self, rows: Iterable[int], check: Callable[[Forecast], None] | None = None) -> None:
        """Make the forecasts that are missing. `check` sees every row's at once, to fail early."""
        wanted = [int(row) for row in rows]
        for row in wanted:
            if check is not None and (known := self.made.get(row)) is not None:
                check(known)
        missing = [row for row in wanted if row not in self.made]
        if self._model is None or not missing:
            return
        with (
            progress_bar("Forecasting", len(missing), self._execution.progress) as advance,
            fewer_collections(),
            one_blas_thread(self._model.may_use_scipy),
        ):
            for row, forecast in self._forecasts(self._model, missing):
                if check is not None and forecast is not None:
                    check(forecast)
                self.made[row] = forecast
                advance()

    def release_fits(self) -> None:
        """They can take gigabytes, which Backtrader's reference cycles would otherwise hold."""
        for trainer in self._trainers.values():
            trainer.release()

    def _forecasts(
        self, model: SignalModel, rows: list[int]
    ) -> Iterator[tuple[int, Forecast | None]]:
        experiment, shelf = self._experiment, self._shelf
        eligible, symbols = (
            {row: experiment.eligible(row) for row in rows},
            experiment.market.symbols,
        )
        uncached = []
        for row, stocks in eligible.items():
            stored = shelf.get((row, stocks.tobytes())) if shelf and len(stocks) else None
            if stored is None and len(stocks):
                uncached.append(row)
            else:
                yield row, stored and _restored(*stored, symbols)
        # Days that share their fits go together, so that only those fits are in memory.
        trainers = self._trainers.items()
        for _, sharing in groupby(
            uncached, lambda row: [t.refit_row(row) for t in self._trainers.values()]
        ):
            fits = {row: {key: t.fitted_at(row) for key, t in trainers} for row in sharing}
            histories = (
                replace(experiment.history(row, eligible[row], model.lookback), fits=own)
                for row, own in fits.items()
            )
            for row, made in zip(fits, self._run(model, histories, len(fits)), strict=True):
                reasons = [reason for fit in fits[row].values() for reason in fit.fallbacks]
                forecast = replace(
                    made, fallbacks=tuple(dict.fromkeys([*reasons, *made.fallbacks]))
                )
                if shelf:
                    shelf.put((row, eligible[row].tobytes()), *_storable(forecast, symbols))
                yield row, forecast

    def _run(
        self, model: SignalModel, histories: Iterator[History], days: int
    ) -> Iterator[Forecast]:
        on_gpu = any(getattr(part, "uses_one_device", False) for part in model.parts())
        jobs = 1 if on_gpu else self._execution.jobs
        # The first day runs here: it loads what the model needs, and a bad setting fails at once.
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
    def _shelf(self) -> Shelf | None:
        if self._model is None or not self._execution.cache:
            return None
        training = training_key(self._experiment) if self._trainers else None
        return shelf_for(self._model, self._experiment, ("forecasts", training))


def _storable(forecast: Forecast, symbols: pd.Index) -> tuple[object, dict[str, AnyArray]]:
    arrays: dict[str, AnyArray] = {
        "stocks": symbols.get_indexer(forecast.values.index),
        "values": forecast.values.to_numpy(),
        **({} if forecast.path is None else {"path": forecast.path.to_numpy()}),
        **{f".{name}": array for name, array in forecast.diagnostics.items()},
    }
    return [forecast.horizon, bool(forecast.ranks_only), forecast.fallbacks], arrays


def _restored(facts: Any, arrays: dict[str, AnyArray], symbols: pd.Index) -> Forecast:
    horizon, ranks_only, fallbacks = facts
    index, path = symbols[arrays["stocks"]], arrays.get("path")
    return Forecast(
        pd.Series(arrays["values"], index, copy=False),
        horizon,
        ranks_only,
        None if path is None else pd.DataFrame(path, pd.RangeIndex(1, len(path) + 1), index),
        {name[1:]: array for name, array in arrays.items() if name.startswith(".")},
        tuple(fallbacks),
    )
