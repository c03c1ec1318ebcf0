"""The files of a run folder."""

import json
import platform
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from plugfolio.config.model import SAVED_PRICES, Config, GivenPrices
from plugfolio.errors import InputError, listing
from plugfolio.output.csv_files import write_csv
from plugfolio.output.folders import write_folder
from plugfolio.output.trials import trial_of, write_trials
from plugfolio.result import Result

FORMAT = 1
_LIBRARIES = ("plugfolio", "backtrader", "numpy", "scipy", "pandas")


def require_inputs_elsewhere(configs: Sequence[Config], out: str | Path | None) -> None:
    """Refuse to replace a folder that the configs read from."""
    inputs = [path.resolve() for config in configs for path in config.named_paths()]
    if out is not None and (
        lost := [p.name for p in inputs if p.is_relative_to(Path(out).resolve())]
    ):
        raise InputError(f"The config reads {listing(lost)} from {out}. Name another folder.")


def save_run(result: Result, out: str | Path | None, report: bool) -> Path:
    """Write the folder and return its path."""
    require_inputs_elsewhere([result.config], out)

    def write(folder: Path) -> None:
        tables = {
            "equity": result.equity.reset_index(),
            "positions": result.positions,
            "transactions": result.transactions,
            "targets": result.targets,
            "forecasts": result.forecasts,
            "rebalances": result.rebalances,
            "findings": result.findings,
        }
        for name, table in tables.items():
            write_csv(table, folder / f"{name}.csv")
        (folder / "config.toml").write_text(config_text(result), "utf-8")
        summary = json.dumps(summary_of(result), indent=2, allow_nan=False, ensure_ascii=False)
        (folder / "summary.json").write_text(summary + "\n", "utf-8")
        if isinstance(result.config.data, GivenPrices):
            result.config.data.given.to_frame().to_parquet(folder / SAVED_PRICES)
        write_trials(folder, "run", [trial_of(result.experiment, result.equity["equity"])])
        if report:
            (folder / "report.html").write_text(result.report(), "utf-8")

    return write_folder(out, result.config.name, write)


def config_text(result: Result) -> str:
    """The config with every default filled in, the dates among them, so that it repeats the run."""
    tables, dates = result.config.as_table(), result.experiment.dates
    tables["backtest"] = {"start": dates[0].date(), "end": dates[-1].date()} | tables["backtest"]
    return tomli_w.dumps({key: table for key, table in tables.items() if table})


def summary_of(result: Result) -> dict[str, Any]:
    """The content of summary.json."""
    experiment, dates = result.experiment, result.equity.index
    packages = filter(None, map(experiment.registry.package_of, result.config.components()))
    return {
        "format": FORMAT,
        "name": result.config.name,
        "start": f"{dates[0]:%Y-%m-%d}",
        "end": f"{dates[-1]:%Y-%m-%d}",
        "metrics": result.metrics,
        "benchmark_metrics": result.performance_of(result.equity["benchmark"]),
        "universe_metrics": result.performance_of(result.universe_equity),
        "days_per_year": result.days_per_year,
        "warnings": result.warnings,
        "seed": result.config.backtest.seed,
        "data_fingerprint": experiment.market.fingerprint,
        "versions": {
            "python": platform.python_version(),
            **{library: version(library) for library in _LIBRARIES},
            **{package.name: package.version for package in packages},
        },
    }
