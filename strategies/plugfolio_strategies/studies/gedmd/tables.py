"""The paper's own experiment: 11 universes, two models and ten thresholds."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

import plugfolio
from plugfolio_strategies.studies.gedmd import published
from plugfolio_strategies.studies.gedmd.published import THRESHOLDS_PCT
from plugfolio_strategies.studies.gedmd.setting import END_OF_BENCHMARKS, MODELS, Setting

_THRESHOLDS = [percent / 100 for percent in THRESHOLDS_PCT]
_KEYS = ["universe", "series", "threshold_pct"]


@dataclass(frozen=True, eq=False)
class Backtests:
    """Returns, precision and recall are in percent."""

    figures: pd.DataFrame
    """`return`, `sharpe`, `precision` and `recall` by universe, series and threshold."""
    growth: dict[str, pd.DataFrame]
    """For each universe, the growth of 1 by model and threshold."""


def run_backtests(setting: Setting) -> Backtests:
    figures, growth = {}, {}
    for etf in setting.each_universe("Universes"):
        swept = setting.sweep(etf, {"signal.name": MODELS, "select.threshold": _THRESHOLDS})
        variants = pd.MultiIndex.from_tuples(list(product(MODELS, THRESHOLDS_PCT)))
        growth[etf] = (1 + swept.returns).cumprod().set_axis(variants, axis=1)
        traded, series = swept.table.set_axis(variants), {}
        for model in MODELS:
            result = plugfolio.run(
                setting.config(etf), signal={"name": model}, **setting.options.execution
            )
            quality = 100 * result.precision_and_recall(_THRESHOLDS).set_axis(THRESHOLDS_PCT)
            series[model] = quality[["precision", "recall"]].assign(
                **{"return": 100 * traded["total_return"][model]},
                sharpe=traded["sharpe_ratio"][model],
            )
        series["baseline"] = quality["baseline"].to_frame("precision")
        equal = pd.Series(result.performance_of(result.universe_equity), dtype=float)
        yardsticks: dict[str, Any] = {
            "benchmark": setting.held(etf, dividends=False, end=END_OF_BENCHMARKS),
            "benchmark_to_the_end": setting.held(etf, dividends=False),
            "benchmark_with_dividends": setting.held(etf, dividends=True),
            "equal_weight": {
                "return": 100 * equal["total_return"],
                "sharpe": equal["sharpe_ratio"],
            },
        }
        series |= {n: pd.DataFrame(dict(own), THRESHOLDS_PCT) for n, own in yardsticks.items()}
        figures[etf] = pd.concat(series)
    return Backtests(pd.concat(figures, names=_KEYS).astype(float), growth)


def papers_tables(setting: Setting, backtests: Backtests) -> dict[str, pd.DataFrame]:
    """`table1` to `table6`, and `backtests`, which they are made from."""
    figures, traded = backtests.figures, [*MODELS, "benchmark", "equal_weight"]

    def table(figure: str, by: str, series: list[str], theirs: pd.DataFrame) -> pd.DataFrame:
        grouped = figures[figure].unstack("series").groupby(by)
        means, deviations = grouped.mean(), grouped.std().add_suffix("_std")
        # A mean over fewer universes than the models' would not compare with theirs.
        some_etf_missing = grouped["benchmark"].count() < grouped.size()
        means.loc[some_etf_missing, "benchmark"] = np.nan
        deviations.loc[some_etf_missing, "benchmark_std"] = np.nan
        columns = [name + suffix for name in series for suffix in ("", "_std")]
        return means.join(deviations)[columns].join(theirs.add_prefix("published_")).reset_index()

    of_etfs = figures["return"].xs(THRESHOLDS_PCT[0], level="threshold_pct").unstack("series")
    first = of_etfs[
        ["benchmark", "benchmark_to_the_end", "benchmark_with_dividends", "equal_weight"]
    ]
    counts = pd.Series({etf: len(own) for etf, own in setting.stocks.items()}, name="stocks")
    first = pd.concat([counts, first], axis=1).join(published.TABLE_1.add_prefix("published_"))
    last = table("return", "universe", traded, published.TABLE_6)
    return {
        "table1": first.reset_index(names="universe"),
        "table2": table("recall", "threshold_pct", [*MODELS], published.TABLE_2),
        "table3": table("precision", "threshold_pct", [*MODELS, "baseline"], published.TABLE_3),
        "table4": table("return", "threshold_pct", traded, published.TABLE_4),
        "table5": table("sharpe", "threshold_pct", traded, published.TABLE_5),
        "table6": last.drop(columns=["benchmark_std", "equal_weight_std"]),
        "backtests": figures.reset_index(),
    }
