"""What the simulation assumed, and each time that it had to improvise."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from plugfolio.components.base import Component
from plugfolio.errors import counted, listing
from plugfolio.report.blocks import Block, Grid, Section
from plugfolio.result import Result
from plugfolio.settings import Settings

_FILLS = {
    "next-open": "At the next day's open, or at its close if the bar has no open.",
    "next-close": "At the next day's close.",
    "same-close": "At the close of the decision day itself.",
}
_IDLE_WITHOUT = {"correlation_days": "most_correlated", "hedge_days": "hedge"}


def assumptions(result: Result) -> Section:
    config, backtest = result.config, result.config.backtest
    facts = {
        "Data": _described(config.data),
        "Universe": _described(config.universe) or "Every stock in the data.",
        "Eligibility": "A price on the decision day, and "
        f"{counted(result.experiment.lookback, 'trading day')} of history.",
        "Signal": _described(config.signal) or "None: every eligible stock is selected.",
        "Selection": _described(config.select),
        "Allocator": _described(config.allocator),
        "Strategy": _described(config.strategy),
        "Decisions": counted(len(result.books.rebalances), "day"),
        "Fills": f"{_FILLS[backtest.fill]} Fractional shares; sales come before purchases.",
        "Costs": f"{backtest.commission_bps:g} bps commission and {backtest.slippage_bps:g} bps "
        "slippage on each trade. No taxes.",
        "Capital": f"{backtest.cash:,.0f}",
        "Year": f"{result.days_per_year} trading days",
        "Seed": str(backtest.seed),
        "Data fingerprint": result.experiment.market.fingerprint[:16],
    }
    stated = pd.DataFrame([fact for fact in facts.items() if fact[1]], columns=["Topic", "Setting"])
    blocks: list[Block] = [Grid("The run", stated, wide=True)]
    if len(result.fallbacks):
        lines = [
            (component, reason, days.nunique(), listing(days.drop_duplicates().dt.date, 400))
            for (component, reason), days in result.fallbacks.groupby(["component", "reason"])[
                "date"
            ]
        ]
        table = pd.DataFrame(lines, columns=["Component", "Reason", "Days", "Dates"])
        blocks.append(Grid("Fallbacks", table, {"Days": "count"}, wide=True))
    return Section("Assumptions", blocks)


def _described(settings: Settings | None) -> str:
    """Such as: gedmd (horizon 20, ...). Of a path only the name shows, since reports travel."""
    if settings is None:
        return ""
    given = {key: value for key, value in settings if type(settings).model_fields[key].repr}
    for idle, switch in _IDLE_WITHOUT.items():
        if switch in given and not given[switch]:
            given.pop(idle, None)
    parameters = _value({key: value for key, value in given.items() if value not in (None, (), {})})
    if not isinstance(settings, Component):
        return parameters
    return f"{settings.display_name} ({parameters})" if parameters else settings.display_name


def _value(value: Any) -> str:
    if isinstance(value, Settings):
        return _described(value)
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {_value(item)}" for key, item in value.items())
    if isinstance(value, list | tuple):
        return listing(map(_value, value), 30)
    return value.name if isinstance(value, Path) else str(value)
