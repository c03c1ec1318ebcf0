"""The report of `assess`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from plugfolio.assessing.assessment import Assessment
from plugfolio.errors import counted, listing
from plugfolio.formatting import shown
from plugfolio.report.blocks import PALETTE, Block, Chart, Grid, Section
from plugfolio.report.page import drawing, page, rendered
from plugfolio.report.sections.assumptions import assumptions
from plugfolio.report.tear_sheet import subtitle


def assessment_page(assessment: Assessment) -> str:
    result = assessment.result
    sections = [
        Section("The evidence", [_evidence(assessment)]),
        Section("Luck", _luck(assessment)),
        Section("Where the return came from", _sources(assessment)),
        assumptions(result),
    ]
    with drawing():
        drawn = [rendered(section) for section in sections]
    title = f"{result.config.name}: {assessment.verdict}"
    return page(title, subtitle(result), assessment.in_words(), result.warnings, drawn)


def _evidence(assessment: Assessment) -> Grid:
    judged, backtest = assessment.judgement, assessment.result.config.backtest
    mean, low, high = assessment.excess
    totals = assessment.offsets.iloc[-1] / backtest.cash - 1
    best, cost = assessment.profits.head(5), assessment.break_even_bps
    counted_how = (
        "the distinct variants on this data under runs/"
        if assessment.trials_counted
        else "as given"
    )
    lines = {
        "Alpha against the universe": f"{judged.annual_alpha:+z.2%} a year, t = {judged.t:z.2f}",
        "Trials": f"{judged.trials:,}: {counted_how}",
        "Excess over the universe": f"{mean:+z.2%} a year; "
        f"95% interval {low:+z.2%} to {high:+z.2%}",
        "Total return by rebalance day": f"{totals.min():z.0%} to {totals.max():z.0%}, "
        f"over {counted(len(totals), 'offset')}",
        "Random selections beaten": shown(assessment.share_of_random_beaten, "percent"),
        "Deflated Sharpe ratio": f"{shown(assessment.deflated_sharpe_ratio, 'ratio')}: the "
        "probability that the true Sharpe ratio is above zero. A rising market alone can raise it",
        "Cost at which the alpha is gone": {
            0.0: "There is none even without costs",
            None: "No cost up to 10% a trade",
        }.get(cost)
        or f"{cost:,.0f} bps a trade; "
        f"the run pays {backtest.commission_bps + backtest.slippage_bps:g}",
        "The best stocks": f"{listing(best.index) or 'No stock'} earned "
        f"{best.sum():z,.0f} of {assessment.profits.sum():z,.0f}",
    }
    caption = (
        "The verdict rests on the first two lines alone: the alpha, one-sided at 2.5% divided by "
        "the trials, with HAC errors. The excess does not allow for beta."
    )
    return Grid(
        "At a glance",
        pd.DataFrame(lines.items(), columns=["", "Finding"]),
        caption=caption,
        wide=True,
    )


def _luck(assessment: Assessment) -> list[Block]:
    result = assessment.result
    cash = result.config.backtest.cash

    def draw_fan(axes: Axes) -> None:
        axes.plot(assessment.offsets / cash, color=PALETTE[0], linewidth=0.6, alpha=0.3)
        axes.plot(result.equity["equity"] / cash, color=PALETTE[0], label="The config's offset")
        axes.plot(result.universe_equity / cash, color=PALETTE[1], label="Equal weight")

    def draw_random(axes: Axes) -> None:
        returns = assessment.random_returns
        axes.hist(
            returns,
            np.linspace(returns.min() - 1e-3, returns.max() + 1e-3, 25).tolist(),
            color=PALETTE[2],
        )
        axes.axvline(assessment.own_return, color=PALETTE[0], label="The strategy's targets")
        axes.xaxis.set_major_formatter(PercentFormatter(1))

    fan = Chart("Growth of 1 at every rebalance offset", draw_fan, "Nothing differs but the day.")
    caption = "The strategy's own weights, given to random eligible stocks; all before costs."
    title = f"Total return of {len(assessment.random_returns)} random selections"
    return [fan, Chart(title, draw_random, caption)] if len(assessment.random_returns) else [fan]


def _sources(assessment: Assessment) -> list[Block]:
    factors = assessment.factors.rename(columns={"estimate": "Estimate", "error": "Error"})
    factors = factors.reset_index(names="Term").astype(object)
    factors.iloc[0, :3] = pd.Series(
        ["Yearly alpha", *(shown(v, "percent") for v in factors.iloc[0, 1:3])]
    )
    years = assessment.years.reset_index().rename(columns=str.capitalize)
    profits = assessment.profits
    extremes = profits if len(profits) <= 10 else pd.concat([profits.head(5), profits.tail(5)])
    stocks = extremes.reset_index().rename(columns=str.capitalize)
    return [
        Grid(
            "Alpha and betas",
            factors,
            dict.fromkeys(("Estimate", "Error", "t"), "ratio"),
            "With HAC errors.",
        ),
        Grid("Year by year", years, dict.fromkeys(years.columns[1:], "percent"), shade=0.4),
        Grid("The best and the worst stocks", stocks, {"Profit": "money"}),
    ]
