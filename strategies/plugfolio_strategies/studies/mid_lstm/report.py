"""The study's report, from its tables. Whatever uses future prices says so in its heading."""

from collections.abc import Mapping
from itertools import product

import pandas as pd

from plugfolio import Chart, Grid, Section, Text
from plugfolio_strategies.studies.charts import line_chart
from plugfolio_strategies.studies.mid_lstm.paths import CAUSAL, CONSTANT, FUTURE, SCALINGS

_NAMES = {
    "mid-lstm": "Mid-LSTM",
    "lstm": "LSTM",
    "linear": "Linear",
    "ridge": "Ridge",
    "random-forest": "Forest",
    "mid-arma": "Mid-ARMA",
    "no-change": "No change",
    CONSTANT: "Constant 0.5",
    "every stock": "Every stock, equally",
}
_SCALINGS = {CAUSAL: "causal", FUTURE: "uses future prices"}
_PUBLISHED = "Published (uses future prices)"
_OF_451 = "The published figures include six stocks with faulty data, which lower them."
_SETS = {"all": "All stocks", "HC": "HC stocks"}
_ALLOCATORS = {"mean-variance": "maximum Sharpe", "min-variance": "minimum variance"}
_CHARTED = (
    ("mid-lstm", "lstm", "no-change", CONSTANT),
    ("linear", "ridge", "random-forest", "mid-arma"),
)


def report_sections(tables: Mapping[str, pd.DataFrame]) -> list[Section]:
    explained = Text(
        "The authors' code turns each scaled prediction back into a price with the true lowest and "
        "highest close of the 60 days that end on the predicted day. Nobody knows those prices in "
        "advance, so no figure that is marked as using them could have been earned. The constant "
        "0.5, the middle of that range, shows what they are worth without any model. The HC stocks "
        "are those whose closes followed the index best in training."
    )
    mpa, trend = tables["mpa"], tables["trend_accuracy"]
    accuracy = [
        _grid(
            f"Mean prediction accuracy, days 31 to 60: {title}",
            _side_by_side(mpa[mpa["stocks"] == stocks], "mpa", "published", "{:.4f}"),
            _OF_451 if stocks == "all" else "",
        )
        for stocks, title in _SETS.items()
    ]
    whole = _side_by_side(
        mpa[mpa["stocks"] == "HC"], "mpa_all_days", "published_all_days", "{:.4f}"
    )
    accuracy.append(_grid("Mean prediction accuracy, all 60 days: HC stocks", whole))
    trends = [
        _grid(
            f"Trend accuracy: {title}",
            _side_by_side(trend[trend["stocks"] == stocks], "trend_accuracy", None, "{:.3f}"),
            "The share of paths that move the right way. A flat path counts as up.",
        )
        for stocks, title in _SETS.items()
    ]
    return [
        Section("Accuracy", [explained, *trends, *accuracy]),
        Section("Accuracy by day", _charts_by_day(tables["mpa_by_day"])),
        Section("Portfolios", _portfolio_blocks(tables["portfolios"])),
        Section("Efficient frontier", _frontiers(tables["frontier"])),
        Section(
            "Fallbacks",
            [Grid("By model", tables["fallbacks"], wide=True)][: len(tables["fallbacks"])],
        ),
    ]


def _side_by_side(table: pd.DataFrame, ours: str, theirs: str | None, pattern: str) -> pd.DataFrame:
    """A row for each model, and a column for each scaling and for the published value."""
    causal, future = (table[table["scaling"] == s].set_index("model") for s in SCALINGS)
    columns = {"Causal": causal[ours], "Authors' scaling (uses future prices)": future[ours]}
    if theirs and future[theirs].notna().any():
        columns[_PUBLISHED] = future[theirs]
    frame = pd.DataFrame(columns).reindex(causal.index).rename(_NAMES)
    return frame.map(pattern.format, na_action="ignore").astype(object).fillna("")


def _grid(title: str, frame: pd.DataFrame, caption: str = "") -> Grid:
    return Grid(
        title, frame.reset_index(names="Model"), dict.fromkeys(frame.columns, "text"), caption
    )


def _charts_by_day(by_day: pd.DataFrame) -> list[Chart]:
    def line(stocks: str, scaling: str, model: str) -> "pd.Series[float]":
        own = by_day[
            (by_day[["stocks", "scaling", "model"]] == [stocks, scaling, model]).all(axis=1)
        ]
        return own.set_index("date")["mpa"]

    groups = [{_NAMES[model]: ("all", model) for model in models} for models in _CHARTED]
    groups.append(
        {f"{_NAMES[model]}, HC": ("HC", model) for model in ("mid-lstm", "no-change", CONSTANT)}
    )
    return [
        line_chart(
            f"Mean prediction accuracy: {label}",
            {name: line(stocks, scaling, model) for name, (stocks, model) in group.items()},
            ylim=(by_day["mpa"].min() - 0.01, 1),
        )
        for group in groups
        for scaling, label in _SCALINGS.items()
    ]


def _portfolio_blocks(table: pd.DataFrame) -> list[Text | Grid]:
    blocks: list[Text | Grid] = [
        Text(
            "As in the paper, a window's return is 252 times the mean daily log return, without "
            "costs. A return is the mean of six windows, and one in which no stock is chosen "
            "returns 0. A Sharpe ratio is the mean of the windows with stocks, whose number is in "
            "brackets. Mid-LSTM follows the forest for 30 days."
        )
    ]
    for title, ours, theirs, pattern in (
        ("Return", "annual_return", "published_return", "{:z.1%}"),
        ("Sharpe ratio", "sharpe_ratio", "published_sharpe", "{:z.2f}"),
    ):
        for stocks, assets in _SETS.items():
            for allocator, aim in _ALLOCATORS.items():
                own = table[table["allocator"].isin([allocator, "equal-weight"])]
                own = own[own["stocks"] == stocks]
                frame = _side_by_side(own, ours, theirs, pattern)
                if ours == "sharpe_ratio":
                    counts = _side_by_side(own, "windows_held", None, " ({:.0f})")
                    frame[counts.columns] += counts
                blocks.append(_grid(f"{title}: {assets}, {aim}", frame))
    return blocks


def _frontiers(table: pd.DataFrame) -> list[Text | Chart]:
    blocks: list[Text | Chart] = [
        Text(
            "Each curve is what a model's own paths promise for the stocks that it selects, and "
            "not what was earned. A model that selects fewer than two stocks has none. Each chart "
            "is of the origin on which most models have one; frontier.csv has every origin."
        )
    ]
    for (stocks, assets), (scaling, label) in product(_SETS.items(), _SCALINGS.items()):
        own = table[(table["stocks"] == stocks) & (table["scaling"] == scaling)]
        if own.empty:
            blocks.append(Text(f"{assets}, {label}: no model selects two stocks."))
            continue
        origin = own.groupby("origin")["model"].nunique().idxmax()
        curves = {
            _NAMES[str(model)]: 100 * curve.set_index(100 * curve["volatility"])["expected_return"]
            for model, curve in own[own["origin"] == origin].groupby("model", sort=False)
        }
        title = f"{assets} on {origin:%Y-%m-%d}: {label}"
        labels = {"xlabel": "Volatility a year, %", "ylabel": "Expected return a year, %"}
        blocks.append(line_chart(title, curves, **labels))
    return blocks
