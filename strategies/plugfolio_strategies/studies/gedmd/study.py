"""`plugfolio study gedmd`."""

import pandas as pd

from plugfolio import Study, StudyOptions
from plugfolio_strategies.studies.gedmd.beyond import further_tables
from plugfolio_strategies.studies.gedmd.figures import figure_tables
from plugfolio_strategies.studies.gedmd.setting import END, MODELS, START, Setting
from plugfolio_strategies.studies.gedmd.tables import papers_tables, run_backtests


def gedmd_study(options: StudyOptions) -> Study:
    """The paper's tables and figures, and then what it did not test."""
    setting = Setting.load(options)
    backtests = run_backtests(setting)
    tables, sections, warnings = papers_tables(setting, backtests), [], setting.warnings
    if not options.tables_only:
        from plugfolio_strategies.studies.gedmd.report import report_sections

        further, left_out = further_tables(setting)
        tables |= figure_tables(setting, backtests) | further
        sections, warnings = report_sections(tables), warnings + left_out
    stocks = sum(map(len, setting.stocks.values()))
    subtitle = f"{stocks:,} stocks in {len(setting.stocks)} universes · {START} to {END}"
    title = "The GEDMD paper, run again"
    return Study("gedmd", title, subtitle, _outcome(tables), tables, sections, warnings)


def _outcome(tables: dict[str, pd.DataFrame]) -> str:
    def gap(table: pd.DataFrame) -> float:
        gaps = pd.concat(table[model] - table[f"published_{model}"] for model in MODELS)
        return float(gaps.abs().mean())

    returns = tables["table4"]
    ours, theirs = returns["gedmd"], returns["published_gedmd"]
    outcome = (
        f"Recall is a mean {gap(tables['table2']):.1f} points from the paper's, and precision "
        f"{gap(tables['table3']):.1f}. GEDMD returns {ours.min():.0f}% to {ours.max():.0f}% over "
        f"the thresholds, where the paper has {theirs.min():.0f}% to {theirs.max():.0f}%. Holding "
        f"the same stocks equally returns {returns['equal_weight'].mean():.0f}%."
    )
    if "verdicts" in tables:
        edges = (tables["verdicts"]["verdict"] == "edge").sum()
        outcome += (
            f" After costs, the assessment finds an edge in {edges or 'none'} of the "
            f"{len(tables['verdicts'])} universes."
        )
    return outcome
