"""What is missing or doubtful in the data behind the run."""

from matplotlib.axes import Axes

from plugfolio.formatting import Style
from plugfolio.report.blocks import Block, Chart, Grid, Section
from plugfolio.report.charts import as_percent
from plugfolio.result import Result

_MOST_FINDINGS = 60


def data_quality(result: Result) -> Section:
    blocks: list[Block] = []
    if (coverage := result.coverage) is not None:

        def draw(axes: Axes) -> None:
            axes.plot(coverage, drawstyle="steps-post", marker="." if len(coverage) < 3 else None)
            axes.set_ylim(0, 1.05)
            as_percent(axes)

        caption = f"On each decision day; at least {coverage.min():.1%}."
        blocks.append(Chart("Share of the members that have prices", draw, caption))
    if len(result.forced_closes):
        styles: dict[str, Style] = {"Closed on": "date", "At": "price"}
        styles |= {"Next traded on": "date", "Next price": "price"}
        names = ["Closed on", "Symbol", "At", "Next traded on", "Next price"]
        closed = result.forced_closes.set_axis(names, axis=1)
        blocks.append(Grid("Holdings closed for lack of prices", closed, styles))
    if len(findings := result.findings):
        # Jumps move the result most, so they are the last to be cut.
        shown = findings.sort_values("kind", key=lambda kind: kind != "jump", kind="stable")
        shown = shown.head(_MOST_FINDINGS).sort_index().rename(columns=str.capitalize)
        caption = "The prices were used as they are."
        if len(shown) < len(findings):
            caption += f" {len(shown)} of {len(findings):,} are shown; findings.csv has all."
        dates: dict[str, Style] = {"First": "date", "Last": "date"}
        blocks.append(Grid("Doubtful prices of holdings", shown, dates, caption, wide=True))
    return Section("Data", blocks)
