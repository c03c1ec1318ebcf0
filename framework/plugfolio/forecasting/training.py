"""Walk-forward training: each fit sees the data up to its own day, and serves later ones."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from plugfolio.arrays import Ints
from plugfolio.components.base import ContractError, blaming
from plugfolio.components.checks import checked_arrays
from plugfolio.components.fallbacks import collecting_fallbacks
from plugfolio.components.trained import Arrays, Fitted, TrainedModel
from plugfolio.data.calendar import period_starts
from plugfolio.data.history import History
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment
from plugfolio.forecasting.cache import Shelf, shelf_for
from plugfolio.parallel import Execution, map_in_order
from plugfolio.progress import progress_bar

_Learned = tuple[list[Arrays], list[str]]
"""The arrays of each stock, or one set for all, and the fallbacks."""


@dataclass(frozen=True, eq=False)
class _Task:
    """One call of `fit`, or of `fit_stocks` if `shared` is given."""

    model: TrainedModel
    history: History
    shared: Arrays | None
    previous: Fitted | None

    def __call__(self) -> _Learned:
        with blaming(self.model, self.history.date), collecting_fallbacks() as fallbacks:
            if self.shared is None:
                learned = [self.model.fit(self.history, self.previous)]
            else:
                learned = list(self.model.fit_stocks(self.history, self.shared, self.previous))
                if len(learned) != len(self.history.symbols):
                    raise ContractError("fit_stocks must return a set of arrays for each stock.")
            return [checked_arrays(arrays, "fitted value") for arrays in learned], fallbacks


class Trainer:
    """One model's fits. Their days follow from the data alone, so every command gets the same."""

    def __init__(self, model: TrainedModel, experiment: Experiment, execution: Execution) -> None:
        self._model, self._experiment, self._execution = model, experiment, execution
        # So that another allocator or strategy leaves the fits as they are.
        self._own = replace(experiment, signal_alone=True)
        self._latest: tuple[int, Fitted] | None = None
        self._newcomers: dict[int, Fitted] = {}

    def refit_row(self, row: int) -> int:
        """The day of the fit that is in force on this day."""
        if row < self._refit_rows[0]:
            first, day = self._experiment.market.calendar[[self._refit_rows[0], row]]
            raise InputError(
                f"The model is fitted on {first:%Y-%m-%d}, so it cannot forecast on {day:%Y-%m-%d} "
                "without the future. Set a later [backtest] start, or an earlier refit."
            )
        return int(self._refit_rows[self._refit_rows <= row][-1])

    def fitted_at(self, row: int) -> Fitted:
        """The fit in force, with the stocks that have become eligible since."""
        refit_row, symbols = self.refit_row(row), self._experiment.market.symbols
        fitted = self._refit(refit_row)
        new = [
            s for s in self._experiment.eligible(row).tolist() if symbols[s] not in fitted.stocks
        ]
        waiting = np.setdiff1d(new, list(self._newcomers)).astype(np.int64)
        for day in range(refit_row + 1, row + 1) if len(waiting) else ():
            ready = np.union1d(self._own.eligible(day), self._experiment.eligible(day))
            for stock in np.intersect1d(waiting, ready):
                stocks = np.array([stock])
                self._newcomers[int(stock)] = self._fit_stocks(
                    day, stocks, fitted.shared, None, refit_row
                )
                waiting = waiting[waiting != stock]
        return _joined([fitted, *(self._newcomers[stock] for stock in new)])

    def release(self) -> None:
        """Drop the fit in force from memory."""
        self._latest, self._newcomers = None, {}

    @cached_property
    def _refit_rows(self) -> Ints:
        experiment, refit = self._own, self._model.refit
        calendar, first = experiment.market.calendar, experiment.first_usable_row
        if isinstance(refit, dt.date):
            row = experiment.row_on(refit, "The refit date")
            experiment.require_history(row, f"the refit date ({refit})")
            return np.array([row])
        rows = period_starts(calendar, refit, first)
        return np.append(first, rows[rows > first])

    def _refit(self, row: int) -> Fitted:
        if self._latest is None or self._latest[0] != row:
            previous = self._refit(self.refit_row(row - 1)) if self._warms_up(row) else None
            stocks = self._own.eligible(row)
            self.release()
            fitted = Fitted({}, {})
            if len(stocks):
                (((shared,), fallbacks),) = self._learn(row, [stocks], None, previous, row)
                fitted = _joined(
                    [
                        Fitted(shared, {}, tuple(fallbacks)),
                        self._fit_stocks(row, stocks, shared, previous, row),
                    ]
                )
            self._latest = row, fitted
        return self._latest[1]

    def _warms_up(self, row: int) -> bool:
        """Warm starts form a chain from the fit that is in force at the config's start."""
        start = self._experiment.config.backtest.start
        begun = start is None or self._experiment.market.calendar[row - 1] >= pd.Timestamp(start)
        return bool(self._model.warm_start and row > self._refit_rows[0] and begun)

    def _fit_stocks(
        self, row: int, stocks: Ints, shared: Arrays, previous: Fitted | None, refit_row: int
    ) -> Fitted:
        symbols = self._experiment.market.symbols
        if type(self._model).fit_stocks is TrainedModel.fit_stocks:
            return Fitted(shared, {symbol: {} for symbol in symbols[stocks]})
        with blaming(self._model):
            size = self._model.stocks_a_fit(self._days(row))
        batches = [stocks[first : first + size] for first in range(0, len(stocks), size)]
        learned = self._learn(row, batches, shared, previous, refit_row)
        each = (arrays for batch, _ in learned for arrays in batch)
        fallbacks = tuple(reason for _, reasons in learned for reason in reasons)
        return Fitted(shared, dict(zip(symbols[stocks], each, strict=True)), fallbacks)

    def _learn(
        self,
        row: int,
        batches: list[Ints],
        shared: Arrays | None,
        previous: Fitted | None,
        refit_row: int,
    ) -> list[_Learned]:
        """Each batch's result, from the cache or else computed and stored at once."""
        # A stock's fit rests on the other stocks only through what `fit` or a warm start hands it.
        rests_on = training_key(self._experiment) if shared or previous else None
        keys = [(row, batch.tobytes(), shared is None, refit_row, rests_on) for batch in batches]
        results = [self._stored(key) for key in keys]
        missing = [index for index, result in enumerate(results) if result is None]
        tasks = (self._task(row, batches[index], shared, previous) for index in missing)
        jobs = 1 if len(missing) < 2 or self._model.uses_one_device else self._execution.jobs
        label = f"Training for {self._experiment.market.calendar[row]:%Y-%m-%d}"
        with progress_bar(label, len(missing), self._execution.progress) as advance:
            computed = map_in_order(_Task.__call__, tasks, jobs, self._model.thread_safe)
            for index, (learned, fallbacks) in zip(missing, computed, strict=True):
                results[index] = learned, fallbacks
                if self._shelf:
                    flat = {
                        f"{at}/{name}": a
                        for at, own in enumerate(learned)
                        for name, a in own.items()
                    }
                    self._shelf.put(keys[index], [len(learned), fallbacks], flat)
                advance()
        done = [result for result in results if result is not None]
        for array in (a for learned, _ in done for arrays in learned for a in arrays.values()):
            array.setflags(write=False)  # A fit serves many days, and none may change it.
        return done

    def _stored(self, key: object) -> _Learned | None:
        if not self._shelf or (entry := self._shelf.get(key)) is None:
            return None
        (count, fallbacks), flat = entry
        learned: list[dict[str, np.ndarray]] = [{} for _ in range(count)]
        for path, array in flat.items():
            at, _, name = path.partition("/")
            learned[int(at)][name] = array
        return list(learned), fallbacks

    def _task(
        self, row: int, stocks: Ints, shared: Arrays | None, previous: Fitted | None
    ) -> _Task:
        history = self._experiment.history(row, stocks, self._days(row))
        if previous is not None:
            own = {s: previous.stocks[s] for s in history.symbols if s in previous.stocks}
            previous = replace(previous, stocks=own)
        return _Task(self._model, history, shared, previous)

    def _days(self, row: int) -> int:
        return min(self._model.training_days or row + 1, row + 1)

    @cached_property
    def _shelf(self) -> Shelf | None:
        return shelf_for(self._model, self._experiment, "fits") if self._execution.cache else None


def training_key(experiment: Experiment) -> tuple[object, ...]:
    """What, beyond the data and the model, decides which stocks are fitted and from what."""
    config = experiment.config
    warm = any(getattr(part, "warm_start", False) for part in config.components())
    narrowing = config.universe.most_correlated, config.universe.correlation_days
    return experiment.lookback, narrowing, warm and config.backtest.start


def _joined(fits: list[Fitted]) -> Fitted:
    stocks: Mapping[str, Arrays] = {s: own for fit in fits for s, own in fit.stocks.items()}
    reasons = dict.fromkeys(reason for fit in fits for reason in fit.fallbacks)
    return Fitted(fits[0].shared, stocks, tuple(reasons))
