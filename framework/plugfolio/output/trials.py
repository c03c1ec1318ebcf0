"""The record of what has been tried, which every output folder keeps in trials.json."""

import datetime as dt
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from plugfolio.analysis.metrics import daily_returns
from plugfolio.assessing.statistics import daily_sharpe
from plugfolio.config.model import GivenPrices
from plugfolio.experiment import Experiment
from plugfolio.output.folders import RUNS

FILE = "trials.json"


@dataclass(frozen=True)
class Trial:
    """One variant's run."""

    name: str
    variant: str
    """A hash of the settings and the result, so that an edit to a model or a file counts too."""
    data: list[str]
    """Hashes of the market and of the DataFrame or `[data]`. Either in common is the same data."""
    total_return: float
    daily_sharpe: float


def trial_of(experiment: Experiment, equity: "pd.Series[float]") -> Trial:
    config, cash = experiment.config, experiment.config.backtest.cash
    tables = config.as_table()
    settings = [tables.get(key) for key in ("signal", "select", "allocator", "strategy")]
    growth = (equity / cash).round(8).tolist()
    given = isinstance(config.data, GivenPrices) and config.data.given.fingerprint
    returns = np.asarray(daily_returns(equity, cash))
    sharpe = float(daily_sharpe(returns)) if len(returns) > 1 else 0.0
    data = [experiment.market.fingerprint, given or _digest(tables["data"])]
    return Trial(config.name, _digest((settings, growth)), data, growth[-1] - 1, sharpe)


def write_trials(folder: Path, command: str, trials: Sequence[Trial]) -> None:
    record = {"format": 1, "command": command, "trials": [asdict(trial) for trial in trials]}
    (folder / FILE).write_text(json.dumps(record, indent=1) + "\n")


def tried_like(trial: Trial) -> list[Trial]:
    """This trial, and the other distinct ones on the same data under `runs/`."""
    earlier = (one for _, _, trials in _records(RUNS) for one in trials)
    alike = {one.variant: one for one in earlier if set(one.data) & set(trial.data)}
    return list((alike | {trial.variant: trial}).values())


def runs(folder: str | Path = RUNS) -> pd.DataFrame:
    """`folder,written,command,name,variants,best_total_return` for each output, oldest first."""
    lines = [
        (
            str(path.parent),
            dt.datetime.fromtimestamp(int(path.stat().st_mtime)),
            command,
            trials[0].name,
            len(trials),
            max(trial.total_return for trial in trials),
        )
        for path, command, trials in _records(Path(folder))
        if trials
    ]
    columns = ["folder", "written", "command", "name", "variants", "best_total_return"]
    return pd.DataFrame(lines, columns=columns).sort_values(
        ["written", "folder"], ignore_index=True
    )


def _records(folder: Path) -> Iterator[tuple[Path, str, list[Trial]]]:
    for path in sorted(folder.rglob(FILE)):
        if not path.parent.name.startswith(".plugfolio-"):  # Such a folder is still being written.
            with suppress(OSError, ValueError, KeyError, TypeError):
                record = json.loads(path.read_bytes())
                yield path, record["command"], [Trial(**trial) for trial in record["trials"]]


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
