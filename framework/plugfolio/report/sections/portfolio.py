"""Exposure, holdings, turnover and costs."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from pyfolio import plotting

from plugfolio.analysis.metrics import daily_turnover
from plugfolio.formatting import Style
from plugfolio.report.blocks import PALETTE, Block, Chart, Grid, Section
from plugfolio.report.charts import as_percent
from plugfolio.result import Result

_ROWS_SHOWN = 10


def holdings(result: Result) -> Section:
    weights = result.weights().dropna()
    if weights.empty:
        return Section("Holdings", [])
    sides = pd.DataFrame(
        {"long": weights.clip(lower=0).sum(axis=1), "short": weights.clip(upper=0).sum(axis=1)}
    )

    def draw_exposure(axes: Axes) -> None:
        plotting.plot_exposures(sides, sides.assign(cash=1 - sides.sum(axis=1)), ax=axes)
        for area, colour in zip(axes.collections, (PALETTE[0], PALETTE[4]), strict=True):
            area.set(color=colour, alpha=0.35, linewidth=0)
        axes.lines[0].set(linestyle="-", linewidth=0.8, color=PALETTE[0])
        axes.set_ylabel("")
        as_percent(axes)

    def draw_count(axes: Axes) -> None:
        axes.plot((weights != 0).sum(axis=1), drawstyle="steps-post")
        axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, 1))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))

    largest = weights.abs().mean().nlargest(_ROWS_SHOWN).index
    over_the_run = pd.DataFrame(
        {
            "Mean weight": weights[largest].mean(),
            "Largest weight": weights[largest].abs().max(),
            "Days held": (weights[largest] != 0).mean(),
        }
    )
    blocks: list[Block] = [
        Chart("Exposure, as a share of equity", draw_exposure),
        Chart("Number of holdings", draw_count),
        _by_symbol("Largest holdings over the run", over_the_run),
    ]
    last = weights.iloc[-1]
    if held := int((last != 0).sum()):
        final = last[last.abs().nlargest(min(held, _ROWS_SHOWN)).index].to_frame("Weight")
        caption = f"The largest {_ROWS_SHOWN} of {held}." if held > _ROWS_SHOWN else ""
        blocks.append(_by_symbol(f"Holdings on {weights.index[-1]:%Y-%m-%d}", final, caption))
    return Section("Holdings", blocks)


def _by_symbol(title: str, shares: pd.DataFrame, caption: str = "") -> Grid:
    return Grid(
        title, shares.reset_index(names="Symbol"), dict.fromkeys(shares.columns, "percent"), caption
    )


def trading(result: Result) -> Section:
    if result.transactions.empty:
        return Section("Turnover and costs", [])
    equity, costs = result.equity["equity"], result.books.costs().rename(columns=str.capitalize)
    costs = costs if costs["Interest"].any() else costs.drop(columns="Interest")
    turnover = daily_turnover(result.transactions, equity)
    trades = result.transactions.groupby("date").size().reindex(equity.index, fill_value=0)
    share = costs.sum(axis=1) / equity.where(equity > 0)
    daily = pd.DataFrame({"Trades": trades, "Turnover": turnover, **costs, "Of equity": share})
    yearly = daily.groupby(result.books.dates.year.rename("Year")).sum().reset_index()

    def draw(axes: Axes) -> None:
        monthly = turnover.resample("MS").sum()
        axes.bar(monthly.index, monthly, width=24, align="edge")
        as_percent(axes)

    styles: dict[str, Style] = {"Trades": "count", "Turnover": "percent", "Of equity": "percent"}
    return Section(
        "Turnover and costs",
        [
            Chart("Turnover by month", draw, "Replacing every holding once is 100%."),
            Grid("Costs by year", yearly, {**styles, **dict.fromkeys(costs.columns, "money")}),
        ],
    )
