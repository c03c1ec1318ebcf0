"""An account of each rebalance, and of the positions that exit rules closed."""

import pandas as pd

from plugfolio.errors import counted
from plugfolio.formatting import Style
from plugfolio.report.blocks import Block, Grid, Section, Text
from plugfolio.result import Result

# Beyond this the page would be too heavy to send. The run folder has every line.
_MOST_LINES, _MOST_REBALANCES, _MOST_EXITS = 2500, 130, 300


def rebalances(result: Result) -> Section:
    account, blocks = result.rebalances, list[Block]()
    forecast = next((day.forecast for day in result.decisions if day.forecast is not None), None)
    styles: dict[str, Style] = dict.fromkeys(("Before", "Target", "Filled"), "percent")
    styles["Forecast"] = "ratio" if forecast is not None and forecast.ranks_only else "percent"
    sizes = account.groupby("date").size().iloc[::-1]
    fitting = max(int((sizes.cumsum() <= _MOST_LINES).sum()), 1)
    shown = sizes.index[: min(fitting, _MOST_REBALANCES)]
    if len(shown):
        part = f" The last {len(shown)} of {len(sizes):,} are here; rebalances.csv has all."
        blocks.append(
            Text(
                "Each stock's forecast, its weight before, its target, and its weight once filled. "
                "Click a date to open it." + (part if len(shown) < len(sizes) else "")
            )
        )
        reasons = (
            account["reason"][account["reason"] != ""].str.split("; ").explode().value_counts()
        )
        if len(reasons):
            table = pd.DataFrame({"Reason": reasons.index, "Targets": reasons.to_numpy()})
            blocks.append(
                Grid("Why fills differed from targets", table, {"Targets": "count"}, wide=True)
            )
    for date in shown:
        lines = account[account["date"] == date].drop(
            columns="date" if forecast else ["date", "forecast"]
        )
        title = (
            f"{date:%Y-%m-%d}: {counted(int((lines['target'] != 0).sum()), 'target')}, "
            f"{lines['target'].abs().sum():.1%} wanted, {lines['filled'].abs().sum():.1%} filled"
        )
        blocks.append(Grid(title, lines.rename(columns=str.capitalize), styles, folded=True))
    return Section("Rebalances", blocks)


def exits(result: Result) -> Section:
    fired = result.exits
    if fired.empty:
        return Section("Exits", [])
    counts = fired["rule"].value_counts()
    summary = ", ".join(counted(count, f"{rule} order") for rule, count in counts.items())
    latest = fired.tail(_MOST_EXITS).iloc[::-1].rename(columns=str.capitalize)
    styles: dict[str, Style] = {"Date": "date", "Level": "price", "Price": "price"}
    title = f"The last {counted(len(latest), 'exit')}, in adjusted prices"
    return Section("Exits", [Text(f"Filled: {summary}."), Grid(title, latest, styles, folded=True)])
