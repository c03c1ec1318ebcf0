"""The Python twins of `assess`, `compare`, `sweep` and `study`. They write only if given `out`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from plugfolio.api import open_experiment
from plugfolio.assessing.assessment import Assessment, assess_experiment
from plugfolio.assessing.factors import read_factors
from plugfolio.config.loading import ConfigLike, load_config
from plugfolio.data.reading import prices_from_frame
from plugfolio.errors import InputError, suggestion
from plugfolio.output.folders import require_replaceable
from plugfolio.parallel import Execution
from plugfolio.registry import Registry
from plugfolio.studies import Study, StudyOptions
from plugfolio.sweeping.comparison import Comparison, compare_configs
from plugfolio.sweeping.grid import run_sweep
from plugfolio.sweeping.sweep import Sweep


def assess(
    config: ConfigLike | None = None,
    *,
    trials: int | None = None,
    factors: str | Path | pd.DataFrame | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool = False,
    **tables: Any,
) -> Assessment:
    """Whether the edge is real. By default `trials` counts the variants under `runs/`."""
    require_replaceable(out)
    given = (
        None
        if factors is None
        else read_factors(Path(factors) if isinstance(factors, str) else factors)
    )
    experiment = open_experiment(config, set, tables)
    assessment = assess_experiment(experiment, Execution(jobs, cache, progress), trials, given)
    if out is not None:
        assessment.save(out)
    return assessment


def compare(
    *configs: ConfigLike,
    set: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool = False,
    **tables: Any,
) -> Comparison:
    """Backtest several configs on the dates that they share. `set` and `tables` apply to all."""
    require_replaceable(out)
    if not configs:
        raise InputError("Name the configs to compare.")
    overrides = _read_once({**tables, **(set or {})})
    registry = Registry()
    validated = [load_config(config, overrides, registry) for config in configs]
    comparison = compare_configs(validated, registry, Execution(jobs, cache, progress))
    if out is not None:
        comparison.save(out)
    return comparison


def sweep(
    config: ConfigLike | None = None,
    *,
    vary: Mapping[str, Sequence[Any]],
    scheduler: str | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool = False,
    **tables: Any,
) -> Sweep:
    """Backtest every combination of `vary`, which maps dotted keys to their values."""
    require_replaceable(out)
    base = _read_once(config or {}) if isinstance(config, Mapping | None) else config
    overrides = _read_once({**tables, **(set or {})})
    swept = run_sweep(base, overrides, vary, Execution(jobs, cache, progress), scheduler)
    if out is not None:
        swept.save(out)
    return swept


def study(
    name: str,
    *,
    data: str | Path,
    tables_only: bool = False,
    stocks: int | None = None,
    out: str | Path | None = None,
    jobs: int | None = None,
    cache: bool = True,
    progress: bool = False,
) -> Study:
    """Rebuild a paper's tables and figures from the folder `data`, beside the published ones."""
    require_replaceable(out)
    studies = Registry().studies()
    if name not in studies:
        raise InputError(f"No study is named '{name}'. {suggestion(name, studies)}")
    made = studies[name](StudyOptions(Path(data), tables_only, stocks, jobs, cache, progress))
    if out is not None:
        made.save(out)
    return made


def _read_once(tables: Mapping[str, Any]) -> dict[str, Any]:
    data = tables.get("data")
    return {
        **tables,
        **({"data": prices_from_frame(data)} if isinstance(data, pd.DataFrame) else {}),
    }
