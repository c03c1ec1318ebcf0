"""Registers this package's strategies, configs and studies, as any plugin package does."""

from collections.abc import Callable
from pathlib import Path

from plugfolio import Strategy, Study, StudyOptions, hookimpl
from plugfolio_strategies.rebalance import Rebalance


@hookimpl
def plugfolio_strategies() -> list[type[Strategy]]:
    return [Rebalance]


@hookimpl
def plugfolio_configs() -> list[Path]:
    return sorted((Path(__file__).parent / "configs").glob("*.toml"))


@hookimpl
def plugfolio_studies() -> dict[str, Callable[[StudyOptions], Study]]:
    from plugfolio_strategies.studies.gedmd.study import gedmd_study
    from plugfolio_strategies.studies.mid_lstm.study import mid_lstm_study

    return {"gedmd": gedmd_study, "mid-lstm": mid_lstm_study}
