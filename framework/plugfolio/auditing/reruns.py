"""Runs a config on its whole data and on other futures, each time afresh and with no cache."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from plugfolio.auditing.comparison import Difference, books_differ, prices_differ
from plugfolio.auditing.futures import scrambled_after, with_files_cut
from plugfolio.components.base import Component
from plugfolio.config.model import Config
from plugfolio.data.market import build_market
from plugfolio.data.prices import Prices
from plugfolio.decision import Decider
from plugfolio.engine.books import Books
from plugfolio.errors import listing
from plugfolio.experiment import Experiment, load_prices
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution, one_blas_thread
from plugfolio.progress import progress_bar

CUTS = 3


@one_blas_thread()
def audit_experiment(experiment: Experiment, prices: Prices, execution: Execution) -> pd.DataFrame:
    """`check,passed,step,date` for each rerun; the last two name its first difference."""
    experiment.require_benchmark()
    experiment.require_volume()
    notes: list[str] = []
    lines = []
    with progress_bar("Auditing", 3 * CUTS + 1, execution.progress) as advance:
        for check, found in _checks(experiment, prices, replace(execution, cache=False), notes):
            lines.append((check, found is None, found and found.step, found and found.date))
            advance()
    table = pd.DataFrame(lines, columns=["check", "passed", "step", "date"])
    table.attrs["warnings"] = list(dict.fromkeys(notes))
    return table


def _checks(
    experiment: Experiment, prices: Prices, execution: Execution, notes: list[str]
) -> Iterator[tuple[str, Difference | None]]:
    config, dates = experiment.config, experiment.dates
    reference = _books(experiment, config, prices, dates[-1], execution)
    # Decision days are where the future would be used, and a day after one is where it would pay.
    rows = experiment.decision_rows[experiment.decision_rows < reference.rows.stop]
    picked = rows[np.linspace(0, len(rows) - 1, CUTS + 2)[1:-1].astype(int)]
    for day in experiment.market.calendar[np.unique(picked)]:
        with tempfile.TemporaryDirectory() as scratch:
            whole: list[Path] = []
            cut = _with_files_cut(experiment, day, Path(scratch), whole)
            if whole:
                names = listing([path.name for path in whole])
                notes.append(
                    f"These files could not be cut by date, and were not checked: {names}."
                )
            loaded = load_prices(cut, day)
            if loaded.dates[-1] > day:
                notes.append(
                    f"The source '{config.data.display_name}' ignores `end`, so it was not checked."
                )
            else:
                yield f"source asked to end on {day:%Y-%m-%d}", prices_differ(prices, loaded, day)
            books = _books(experiment, cut, prices.until(day), day, execution)
            yield f"data cut off after {day:%Y-%m-%d}", books_differ(reference, books, day)
        scrambled = scrambled_after(prices, day, config.backtest.seed)
        books = _books(experiment, config, scrambled, dates[-1], execution)
        yield f"data scrambled after {day:%Y-%m-%d}", books_differ(reference, books, day)
    if config.signal is not None:
        books = _books(
            experiment, config, prices, dates[-1], replace(execution, jobs=1), backwards=True
        )
        yield "days forecast in reverse order", books_differ(reference, books, dates[-1])


def _with_files_cut(
    experiment: Experiment, day: pd.Timestamp, scratch: Path, whole: list[Path]
) -> Config:
    config = experiment.config
    package = experiment.registry.package_of(config.data)
    # The built-in sources cut their own files, which spares copying all the prices.
    keep = {"data"} if package and package.name == "plugfolio" else set()
    tops = {key: value for key, value in config if isinstance(value, Component) and key not in keep}
    return config.model_copy(update=with_files_cut(tops, day, scratch, whole))


def _books(
    experiment: Experiment,
    config: Config,
    prices: Prices,
    end: pd.Timestamp,
    execution: Execution,
    backwards: bool = False,
) -> Books:
    from plugfolio.engine.simulation import Simulation

    market = build_market(prices, experiment.universe, config.backtest.benchmark)
    last = min(end, market.calendar[-1]).date()
    config = config.fresh().model_copy(
        update={"backtest": config.backtest.model_copy(update={"end": last})}
    )
    rerun = replace(experiment, config=config, market=market)
    decider = Decider(rerun, Forecaster(rerun, replace(execution, progress=False)))
    decider.prepare(rerun.decision_rows[:: -1 if backwards else 1])
    return Simulation(decider).run()
