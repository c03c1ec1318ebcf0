"""Drawdowns, rolling risk and stress periods."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from pyfolio import plotting, timeseries
from pyfolio.interesting_periods import PERIODS
from pyfolio.utils import APPROX_BDAYS_PER_YEAR

from plugfolio.formatting import Style
from plugfolio.report.blocks import PALETTE, Chart, Grid, Section
from plugfolio.report.charts import as_percent
from plugfolio.report.sections.curves import colour_of, returns_of_curves
from plugfolio.result import Result

# Each runs from the day after a peak of the S&P 500 to its trough. pyfolio's list has none so late.
_LATER_CRASHES = {
    "Late 2018": ("2018-09-21", "2018-12-24"),
    "Covid crash": ("2020-02-20", "2020-03-23"),
    "Bear market of 2022": ("2022-01-04", "2022-10-12"),
}


def drawdowns(result: Result) -> Section:
    returns = returns_of_curves(result)["Strategy"]
    if not (returns < 0).any():
        return Section("Drawdowns", [])
    found = timeseries.gen_drawdown_table(returns, top=5).dropna(subset="Peak date")
    table = pd.DataFrame(
        {
            "Peak": found["Peak date"],
            "Trough": found["Valley date"],
            "Recovered": found["Recovery date"].astype(object).where(pd.notna, "not yet"),
            "Depth": -found["Net drawdown in %"] / 100,
        }
    )

    def draw(axes: Axes) -> None:
        plotting.plot_drawdown_underwater(returns.rename(None), ax=axes, x_compat=True, lw=0.8)
        for shape in (*axes.lines, *axes.collections):
            shape.set(color=PALETTE[4], alpha=0.5, label="_")
        axes.yaxis.set_major_formatter(lambda value, _: f"{round(value, 6):zg}%")
        axes.set_ylabel("")

    styles: dict[str, Style] = {
        "Peak": "date",
        "Trough": "date",
        "Recovered": "date",
        "Depth": "percent",
    }
    worst = Grid("Worst drawdowns", table[table["Depth"] < 0], styles)
    return Section("Drawdowns", [Chart("Fall from the last peak", draw), worst])


def rolling_risk(result: Result) -> Section:
    returns = returns_of_curves(result).iloc[1:]
    window = result.days_per_year // 2
    if len(returns) <= window:
        return Section("Rolling risk", [])
    # pyfolio annualises by 252 days whatever the calendar.
    to_calendar = np.sqrt(result.days_per_year / APPROX_BDAYS_PER_YEAR)
    volatility = timeseries.rolling_volatility(returns, window) * to_calendar
    sharpe = (timeseries.rolling_sharpe(returns, window) * to_calendar).where(volatility > 1e-9)
    strategy, yardsticks = returns["Strategy"], returns.iloc[:, 1:]
    beta = yardsticks.rolling(window).cov(strategy) / yardsticks.rolling(window).var()
    relative = result.curves.iloc[:, 1:].rdiv(result.curves["Strategy"], axis=0)

    def lines(frame: pd.DataFrame, percent: bool = False) -> Callable[[Axes], None]:
        def draw(axes: Axes) -> None:
            for name, values in frame.items():
                axes.plot(
                    values, color=colour_of(name), label=name, zorder=2 + (name == "Strategy")
                )
            if percent:
                as_percent(axes)

        return draw

    return Section(
        "Rolling risk",
        [
            Chart("Annual volatility over six months", lines(volatility, percent=True)),
            Chart("Sharpe ratio over six months", lines(sharpe)),
            Chart("Beta over six months", lines(beta), "The strategy's, against each yardstick."),
            Chart(
                "Relative growth", lines(relative), "The strategy's equity over each yardstick's."
            ),
        ],
    )


def stress_periods(result: Result) -> Section:
    returns, lines = returns_of_curves(result).iloc[1:], []
    periods = {name: tuple(f"{day:%Y-%m-%d}" for day in days) for name, days in PERIODS.items()}
    for name, (start, end) in sorted((periods | _LATER_CRASHES).items(), key=lambda item: item[1]):
        if len(inside := returns.loc[start:end]):
            first, last = inside.index[[0, -1]]
            lines.append({"Period": name, "From": first, "To": last, **((1 + inside).prod() - 1)})
    styles: dict[str, Style] = {
        "From": "date",
        "To": "date",
        **dict.fromkeys(returns.columns, "percent"),
    }
    caption = "pyfolio's named periods and three later crashes, as far as the run covers them."
    table = Grid("Total return in each period", pd.DataFrame(lines), styles, caption, wide=True)
    return Section("Stress periods", [table] if lines else [])
