"""The study's report, from its tables."""

from collections.abc import Mapping

import pandas as pd

from plugfolio import Chart, Grid, Section, Text
from plugfolio_strategies.studies.charts import line_chart
from plugfolio_strategies.studies.gedmd.beyond import DAYS_APART
from plugfolio_strategies.studies.gedmd.figures import SHOWN_THRESHOLDS_PCT, SHOWN_UNIVERSES
from plugfolio_strategies.studies.gedmd.setting import END, END_OF_BENCHMARKS, MODELS

_HEADINGS = {
    "threshold_pct": "Threshold, %",
    "gedmd": "GEDMD",
    "dmd": "DMD",
    "benchmark": "ETF",
    "benchmark_to_the_end": f"ETF to {END}",
    "benchmark_with_dividends": "ETF with dividends",
    "annual_alpha": "Alpha, %",
    "t": "t",
    "t_needed": "t needed",
    **{f"threshold_{pct}_pct": f"GEDMD at {pct}%" for pct in (5, 10)},
    **{f"{model}_{pct}_pct": f"{model.upper()} at {pct}%" for model in MODELS for pct in (5, 10)},
}


def report_sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    over_universes = "Means over the universes, with standard deviations in brackets."
    etfs = (
        f"The ETF is as the paper appears to measure it: without dividends, to {END_OF_BENCHMARKS}."
    )

    def grid(title: str, name: str, caption: str, wide: bool = True) -> Grid:
        return _grid(title, tables[name], caption, wide)

    signal = [
        grid("Table 2: recall, %", "table2", over_universes),
        grid("Table 3: precision, %", "table3", "The baseline calls every stock up."),
    ]
    trading = [
        grid("Table 1: the universes and their returns, %", "table1", etfs),
        grid("Table 4: return, %", "table4", f"{over_universes} {etfs}"),
        grid("Table 5: Sharpe ratio", "table5", "Of daily returns, with no risk-free rate."),
        grid("Table 6: return by universe, %", "table6", "Means over the ten thresholds."),
    ]
    offsets = tables["offsets"].set_index("offset")
    beyond: list[Text | Grid | Chart] = [
        Text(
            "Each return is a mean over the universes, in percent. Table 1 has the ETFs with their "
            "dividends. Equal weight holds every stock that the model could have chosen."
        ),
        grid(
            "Other settings",
            "scenarios",
            "Costs are plugfolio's defaults. Membership only delays a stock's entry: the stocks "
            "that left the index before the end are not in the data. A stock keeps its membership "
            "through a change of ticker, but not through a merger.",
        ),
        line_chart(
            f"Rebalancing every {DAYS_APART} days, from each starting day",
            {_heading(name): offsets[name] for name in offsets.columns},
            "Nothing changes but the day on which the schedule begins.",
            xlabel="Offset, in trading days",
            ylabel="Return, %",
            xticks=offsets.index[::2],
        ),
        grid(
            "Is the edge real?",
            "verdicts",
            "GEDMD at 5% after costs: its yearly alpha against equal weight. The ten thresholds "
            "count as trials.",
            wide=False,
        ),
        grid(
            "Other parameters",
            "parameters",
            "One at a time. The paper gives none of them; its figures fit k = 5, c = 0.3, λ = 1.",
        ),
    ]
    return [
        Section("Signal quality", signal),
        Section("Trading", [*trading, *_equity_charts(tables)]),
        Section("Regularisation", _conditioning_charts(tables) if "figure3" in tables else []),
        Section("What the paper did not test", beyond),
    ]


def _heading(column: str) -> str:
    return _HEADINGS.get(column) or column.replace("_", " ").capitalize()


def _grid(title: str, table: pd.DataFrame, caption: str, wide: bool) -> Grid:
    """Each standard deviation goes in brackets, and each published column beside ours."""

    def cells(name: str) -> "pd.Series[str]":
        if not pd.api.types.is_float_dtype(table[name]):
            return table[name].astype(str)
        text = table[name].map(lambda value: "n/a" if pd.isna(value) else f"{value:z,.2f}")
        return text + " (" + cells(f"{name}_std") + ")" if f"{name}_std" in table else text

    columns = {}
    for name in table.columns:
        if not name.endswith("_std") and not name.startswith("published_"):
            columns[_heading(name)] = cells(name)
            if f"published_{name}" in table:
                columns[f"{_heading(name)}, paper"] = cells(f"published_{name}")
    words = {_heading(name) for name in table.select_dtypes(exclude="number").columns}
    numbers = [heading for heading in list(columns)[1:] if heading not in words]
    return Grid(title, pd.DataFrame(columns), dict.fromkeys(numbers, "text"), caption, wide)


def _equity_charts(tables: Mapping[str, pd.DataFrame]) -> list[Chart]:
    charts = []
    for number, (etf, name) in enumerate(SHOWN_UNIVERSES.items(), 1):
        for model in MODELS if name in tables else ():
            growth = tables[name].set_index("date")
            lines = {f"At {pct}%": growth[f"{model}_{pct}_pct"] for pct in SHOWN_THRESHOLDS_PCT}
            lines |= {f"{etf} with dividends": growth["benchmark"]} if "benchmark" in growth else {}
            title = f"Figure {number}: growth of 1 in {etf}, {model.upper()}"
            charts.append(line_chart(title, lines, ylim=(0, growth.to_numpy().max() * 1.05)))
    return charts


def _conditioning_charts(tables: Mapping[str, pd.DataFrame]) -> list[Chart]:
    conditions = [
        line_chart(
            f"Figure 3: condition number in {etf}",
            {"Tikhonov": own["tikhonov"], "Truncated SVD": own["truncated_svd"]},
            f"The mean over the stocks. Tikhonov: {own['tikhonov'].mean():,.0f} on average and "
            f"{own['tikhonov'].max():,.0f} at most; the paper has about 100 and 260. Truncated "
            f"SVD: {own['truncated_svd'].mean():,.0f} on average; the paper has 2,000 to 4,000.",
            yscale="log",
        )
        for etf, own in tables["figure3"].set_index("date").groupby("universe")
    ]
    spectra = [
        line_chart(
            f"Figure 4: singular values in {etf}, {day} condition",
            {"Before regularisation": own["before"], "After": own["after"]},
            f"{own['symbol'].iloc[0]}, nearest the mean, on {own['date'].iloc[0]:%Y-%m-%d}.",
            yscale="log",
        )
        for (etf, day), own in tables["figure4"]
        .set_index("rank")
        .groupby(["universe", "day"], sort=False)
    ]
    return conditions + spectra
