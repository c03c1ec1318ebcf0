"""Whether the forecasts said anything about the returns that followed."""

import numpy as np
from matplotlib.axes import Axes

from plugfolio.analysis.signal_quality import rank_ic, return_by_quintile
from plugfolio.report.blocks import PALETTE, Block, Chart, Grid, Section, Text
from plugfolio.report.charts import as_percent
from plugfolio.result import Result

_THRESHOLDS = np.arange(11) / 100


def quality(result: Result) -> Section:
    outcomes = result.outcomes
    if outcomes.empty:
        return Section("Signal quality", [])
    forecast = next(day.forecast for day in result.decisions if day.forecast is not None)
    blocks: list[Block] = [
        Text(
            f"{len(outcomes):,} forecasts on {outcomes['date'].nunique():,} decision days, each "
            f"compared with the stock's return over the next {forecast.horizon} trading days."
        )
    ]
    if not forecast.ranks_only:
        blocks += _precision_blocks(result)
    if len(correlations := rank_ic(outcomes)):

        def draw_correlations(axes: Axes) -> None:
            axes.vlines(correlations.index, 0, correlations, linewidth=1.5)
            axes.axhline(correlations.mean(), color=PALETTE[1], label="Mean")

        caption = (
            f"Spearman's correlation of forecast and outcome. Mean {correlations.mean():z.3f}; "
            f"above zero on {(correlations > 0).mean():.0%} of the days."
        )
        blocks.append(Chart("Rank IC by decision day", draw_correlations, caption))
    if len(quintiles := return_by_quintile(outcomes)):

        def draw_quintiles(axes: Axes) -> None:
            axes.bar(quintiles.index, quintiles, 0.6)
            axes.set_xticks(range(1, 6), ["Lowest", "2", "3", "4", "Highest"])
            as_percent(axes)

        caption = "Before costs. A useful signal rises from left to right."
        blocks.append(Chart("Mean return by forecast quintile", draw_quintiles, caption))
    return Section("Signal quality", blocks)


def _precision_blocks(result: Result) -> list[Block]:
    names = {"calls": "Calls", "precision": "Precision", "baseline": "All up", "recall": "Recall"}
    scores = result.precision_and_recall(_THRESHOLDS).rename(columns=names)

    def draw(axes: Axes) -> None:
        for name, colour in (("Precision", 0), ("All up", 2), ("Recall", 3)):
            axes.plot(
                scores.index * 100, scores[name], "o-", ms=3, color=PALETTE[colour], label=name
            )
        axes.set_xlabel("Threshold, in percent")
        as_percent(axes)

    table = scores.set_axis([f"{threshold:.0%}" for threshold in scores.index])
    return [
        Chart(
            "Precision and recall by threshold",
            draw,
            "A call is a forecast above the threshold, and is right if the return was too. "
            "All up is the precision of calling every stock.",
        ),
        Grid(
            "The same, in figures",
            table.reset_index(names="Threshold"),
            {**dict.fromkeys(names.values(), "percent"), "Calls": "count"},
        ),
    ]
