"""The Python twin of each command."""

import datetime as dt
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from plugfolio.analysis.split_guard import split_warnings
from plugfolio.backtest import backtest
from plugfolio.config.loading import ConfigLike, load_config
from plugfolio.config.model import to_date
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Execution, Forecaster
from plugfolio.output.folders import require_replaceable
from plugfolio.registry import Registry
from plugfolio.result import Result


def run(
    config: ConfigLike | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    report: bool = True,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool = False,
    **tables: Any,
) -> Result:
    """Backtest a config: a path, a bundled name or a dictionary.

    `tables` replace the config's, as in `data=frame` or `signal=MyModel()`. `set` maps dotted
    keys to values. The run folder is written only if `out` is given.
    """
    execution = Execution(jobs, cache, progress)
    if out is not None:
        require_replaceable(Path(out))
    result = backtest(open_experiment(config, set, tables), execution)
    if out is not None:
        result.save(out, report)
    return result


def forecast(
    config: ConfigLike | None = None,
    *,
    date: str | dt.date | None = None,
    set: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **tables: Any,
) -> "pd.Series[float]":
    """The signal by symbol, at the last close up to `date`, or at the data's last close.

    The config's `start` and `end` play no part. `attrs["date"]` of the result is the day used.
    """
    execution = Execution(jobs, cache)
    experiment = open_experiment(config, set, tables)
    if experiment.config.signal is None:
        raise InputError("The config has no [signal], so there is nothing to forecast.")
    row = row_of(experiment, date)
    day = experiment.market.calendar[row]
    made = Forecaster(experiment, execution).at(row)
    if made is None:
        raise InputError(f"No stock is eligible on {day:%Y-%m-%d}.")
    values = made.values.rename(made.column).rename_axis("symbol")
    warnings = [*experiment.universe.warnings, *split_warnings(experiment, row), *made.fallbacks]
    values.attrs.update(date=day, horizon=made.horizon, warnings=warnings)
    return values


def open_experiment(
    config: ConfigLike | None, overrides: Mapping[str, Any] | None, tables: Mapping[str, Any]
) -> Experiment:
    """Validate the config with its replacements, and load its data."""
    registry = Registry()
    validated = load_config(
        {} if config is None else config, {**tables, **(overrides or {})}, registry
    )
    return Experiment.load(validated, registry)


def row_of(experiment: Experiment, date: str | dt.date | None) -> int:
    """The last trading day up to `date`, or the last of all. It must have enough history."""
    row = len(experiment.market.calendar) - 1
    if date is not None:
        try:
            day = to_date(date)
        except ValueError as error:
            raise InputError(str(error)) from None
        row = experiment.row_on(day, "The date")
    experiment.require_history(row, f"{experiment.market.calendar[row]:%Y-%m-%d}")
    return row
