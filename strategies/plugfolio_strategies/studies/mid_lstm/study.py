"""`plugfolio study mid-lstm`."""

import pandas as pd

from plugfolio import Study, StudyOptions
from plugfolio_strategies.studies.mid_lstm.paths import (
    CAUSAL,
    CONSTANT,
    FUTURE,
    predict_paths,
    run_model,
)
from plugfolio_strategies.studies.mid_lstm.portfolios import (
    MAXIMUM_SHARPE,
    choices,
    frontier_table,
    portfolio_tables,
)
from plugfolio_strategies.studies.mid_lstm.scores import accuracy_tables
from plugfolio_strategies.studies.mid_lstm.setting import Setting


def mid_lstm_study(options: StudyOptions) -> Study:
    """The paper's accuracy and portfolios, each causally and with its authors' scaling."""
    setting = Setting.load(options)
    paths = predict_paths(setting, options)
    allocating = run_model(setting, options, {"name": "no-change"}, allocator=MAXIMUM_SHARPE)
    made = list(choices(setting, paths, allocating))
    tables = accuracy_tables(setting, paths) | portfolio_tables(setting, made)
    tables |= {"frontier": frontier_table(made), "fallbacks": paths.fallbacks}
    sections = []
    if not options.tables_only:
        from plugfolio_strategies.studies.mid_lstm.report import report_sections

        sections = report_sections(tables)
    first, last = setting.prices.dates[[0, -1]]
    subtitle = f"{len(setting.closes.columns):,} stocks · {first:%Y-%m-%d} to {last:%Y-%m-%d}"
    lead = _outcome(tables["mpa"])
    return Study(
        "mid-lstm",
        "The Mid-LSTM paper, run again",
        subtitle,
        lead,
        tables,
        sections,
        setting.warnings,
    )


def _outcome(table: pd.DataFrame) -> str:
    mpa = table[table["stocks"] == "all"].set_index(["scaling", "model"])["mpa"]
    return (
        f"From the past alone, Mid-LSTM's mean prediction accuracy is {mpa[CAUSAL, 'mid-lstm']:.4f}"
        f", against {mpa[CAUSAL, 'no-change']:.4f} for assuming no change. With the authors' "
        f"scaling, which uses future prices, it is {mpa[FUTURE, 'mid-lstm']:.4f}, against "
        f"{mpa[FUTURE, CONSTANT]:.4f} for a constant that knows nothing else."
    )
