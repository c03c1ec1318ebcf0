"""Registers this package's strategies and configs, as any plugin package does."""

from pathlib import Path

from plugfolio import Strategy, hookimpl
from plugfolio_strategies.rebalance import Rebalance


@hookimpl
def plugfolio_strategies() -> list[type[Strategy]]:
    return [Rebalance]


@hookimpl
def plugfolio_configs() -> list[Path]:
    return sorted((Path(__file__).parent / "configs").glob("*.toml"))
