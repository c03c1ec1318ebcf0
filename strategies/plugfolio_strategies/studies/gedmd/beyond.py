"""What the paper did not test. Each figure is a mean over the universes, in percent."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import plugfolio
from plugfolio import InputError
from plugfolio_strategies.studies.gedmd.published import THRESHOLDS_PCT
from plugfolio_strategies.studies.gedmd.renames import copy_with_later_tickers
from plugfolio_strategies.studies.gedmd.setting import (
    END_OF_BENCHMARKS,
    MODELS,
    PAPERS_TRADING,
    Setting,
    without_dividends,
)

DAYS_APART = 20
# Selecting every stock that has a forecast holds the universe equally.
_SELECTIONS = {
    "threshold_5_pct": {"threshold": 0.05},
    "threshold_10_pct": {"threshold": 0.1},
    "equal_weight": {"top": 10**6},
}
_PARAMETERS = {
    "k": ("signal.graph.neighbours", (1, 3, 5, 10, 20)),
    "c": ("signal.graph.min_correlation", (0.0, 0.3, 0.5, 0.7)),
    "lambda": ("signal.regulariser.strength", (0.01, 0.1, 1.0, 10.0, 100.0)),
    "regulariser": ("signal.regulariser.name", ("truncated-svd",)),
}


def further_tables(setting: Setting) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """`scenarios`, `offsets`, `parameters` and `verdicts`, and what could not be run."""
    defaults = plugfolio.load_config({"data": setting.prices}).backtest
    realistic = {f"backtest.{key}": getattr(defaults, key) for key in PAPERS_TRADING}
    membership = setting.options.data / "membership.csv"
    with tempfile.TemporaryDirectory() as scratch:
        with suppress(InputError):  # The scenarios that need the file then say what is wrong.
            membership = copy_with_later_tickers(membership, Path(scratch, membership.name))
        scenarios, warnings = _scenarios(setting, realistic, {"universe.membership": membership})
    offsets = {"strategy.offset": range(DAYS_APART)}
    by_offset = _mean_returns(setting, "Offsets", offsets, {"strategy.every": DAYS_APART})
    parameters = {
        name: _mean_returns(setting, f"Values of {name}", {key: values}).rename(str)
        for name, (key, values) in _PARAMETERS.items()
    }
    tables = {
        "scenarios": scenarios,
        "offsets": by_offset.reset_index(names="offset"),
        "parameters": pd.concat(parameters, names=["parameter", "value"]).reset_index(),
        "verdicts": _verdicts(setting, realistic),
    }
    return tables, warnings


def _mean_returns(
    setting: Setting, label: str, vary: Mapping[str, Any], changes: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """A row for each value of the one varied key, and a column for each selection."""
    (values,) = vary.values()
    grid = {**vary, "select": list(_SELECTIONS.values())}
    returns = [
        setting.sweep(etf, grid, changes).table["total_return"]
        for etf in setting.each_universe(label)
    ]
    return pd.DataFrame(
        100 * np.mean(returns, axis=0).reshape(len(values), -1), values, list(_SELECTIONS)
    )


def _scenarios(
    setting: Setting, realistic: dict[str, Any], members: dict[str, Path]
) -> tuple[pd.DataFrame, list[str]]:
    earlier = {"backtest.start": "2008-01-01", "backtest.end": "2018-12-31"}
    plain = {"data": without_dividends(setting.prices), "backtest.real_moves": "all"}
    scenarios: dict[str, dict[str, Any]] = {
        "The paper's setting": {},
        "Without dividends, to 2021-10-15": plain | {"backtest.end": END_OF_BENCHMARKS},
        "Costs and next-open fills": realistic,
        "Point-in-time membership": members,
        "Membership, costs and next-open fills": members | realistic,
        "2008 to 2018": earlier,
        "2008 to 2018, membership, costs and next-open fills": earlier | members | realistic,
    }
    lines, warnings = {}, []
    for name, changes in scenarios.items():
        try:
            means = _mean_returns(setting, name, {"signal.name": MODELS}, changes)
        except InputError as error:
            warnings.append(f'The scenario "{name}" is left out: {error}')
            continue
        lines[name] = {
            f"{model}_{selection}": means[f"threshold_{selection}"][model]
            for model in MODELS
            for selection in ("5_pct", "10_pct")
        } | {"equal_weight": means["equal_weight"]["gedmd"]}
    return pd.DataFrame.from_dict(lines, "index").reset_index(names="scenario"), warnings


def _verdicts(setting: Setting, realistic: dict[str, Any]) -> pd.DataFrame:
    """GEDMD at 5%, after costs. Each of the paper's thresholds counts as a trial."""
    lines = []
    for etf in setting.each_universe("Verdicts"):
        assessment = plugfolio.assess(
            setting.config(etf),
            set=realistic,
            trials=len(THRESHOLDS_PCT),
            **setting.options.execution,
        )
        judged = assessment.judgement
        lines.append((etf, judged.verdict, 100 * judged.annual_alpha, judged.t, judged.t_needed))
    return pd.DataFrame(lines, columns=["universe", "verdict", "annual_alpha", "t", "t_needed"])
