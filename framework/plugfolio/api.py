"""The Python twin of each command."""

import datetime as dt
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from plugfolio.analysis.split_guard import split_warnings
from plugfolio.auditing.reruns import audit_experiment
from plugfolio.backtest import backtest
from plugfolio.config.loading import ConfigLike, load_config
from plugfolio.config.model import Config
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment, load_prices
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.live.holdings import TableLike, read_holdings
from plugfolio.live.orders import make_orders, require_stateless
from plugfolio.live.quotes import require_all_quoted, with_quotes
from plugfolio.output.folders import require_replaceable
from plugfolio.parallel import Execution
from plugfolio.registry import Registry
from plugfolio.result import Result
from plugfolio.settings import to_date
from plugfolio.tables.table import TableOptions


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
    require_replaceable(out)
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

    The config's dates play no part, but that warm starts begin at `start`. `attrs["date"]` of the
    result is the day used.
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
    warnings = [
        *experiment.data_notes,
        *experiment.universe.warnings,
        *split_warnings(experiment, [row]),
        *made.fallbacks,
    ]
    values.attrs.update(date=day, horizon=made.horizon, warnings=warnings)
    return values


def orders(
    config: ConfigLike | None = None,
    *,
    cash: float,
    holdings: TableLike | None = None,
    quotes: TableLike | None = None,
    date: str | dt.date | None = None,
    options: TableOptions | None = None,
    set: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cache: bool = True,
    **tables: Any,
) -> pd.DataFrame:
    """Whole-share orders from the decision at the last close up to `date`, or at the data's last.

    The config's `end` plays no part. `quotes` are today's prices, for trading at the close, and
    `options` says how to read them and the holdings. The result's `attrs` hold `date`,
    `days_old`, `is_decision_day`, `equity`, `warnings`, exit `levels` and entry `limits`.
    """
    execution, options = Execution(jobs, cache), options or TableOptions()
    if not math.isfinite(cash):
        raise InputError(f"The cash must be a number, not {cash}.")
    validated, registry = open_config(config, set, tables)
    require_stateless(validated.strategy)
    prices = load_prices(validated)
    experiment = Experiment.load(validated, registry, prices)
    if quotes is not None:
        last_day, real_moves = experiment.market.calendar[-1], validated.backtest.real_moves
        prices = with_quotes(prices, last_day, quotes, _day(date), real_moves, options)
        experiment, date = Experiment.load(validated, registry, prices), None
        require_all_quoted(experiment, prices.dates[-1])
    held = read_holdings(holdings, prices.symbols, options)
    return make_orders(experiment, row_of(experiment, date), held, cash, execution)


def audit(
    config: ConfigLike | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    progress: bool = False,
    **tables: Any,
) -> pd.DataFrame:
    """Rerun a config on other futures: `check,passed,step,date`, with each first difference."""
    execution = Execution(jobs, cache=False, progress=progress)
    validated, registry = open_config(config, set, tables)
    prices = load_prices(validated)
    return audit_experiment(Experiment.load(validated, registry, prices), prices, execution)


def open_config(
    config: ConfigLike | None, overrides: Mapping[str, Any] | None, tables: Mapping[str, Any]
) -> tuple[Config, Registry]:
    """Validate the config with its replacements."""
    registry, replacements = Registry(), {**tables, **(overrides or {})}
    return load_config({} if config is None else config, replacements, registry), registry


def open_experiment(
    config: ConfigLike | None, overrides: Mapping[str, Any] | None, tables: Mapping[str, Any]
) -> Experiment:
    """Validate the config with its replacements, and load its data."""
    return Experiment.load(*open_config(config, overrides, tables))


def row_of(experiment: Experiment, date: str | dt.date | None) -> int:
    """The last trading day up to `date`, or the last of all. It must have enough history."""
    calendar, day = experiment.market.calendar, _day(date)
    row = len(calendar) - 1 if day is None else experiment.row_on(day, "The date")
    experiment.require_history(row, f"{calendar[row]:%Y-%m-%d}")
    return row


def _day(date: str | dt.date | None) -> dt.date | None:
    try:
        return None if date is None else to_date(date)
    except ValueError as error:
        raise InputError(str(error)) from None
