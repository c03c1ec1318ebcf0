"""The tear sheet's sections for the DMD models."""

from collections import Counter

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from plugfolio import PALETTE, Chart, Forecast, Graph, Grid, Result, Section, Spectrum
from plugfolio_plugins.signals.dmd.classic import ClassicDMD, modes_of
from plugfolio_plugins.signals.dmd.delayed import GEDMD, DelayModel, graph_of

# Singular values cost far more than forecasts, so the report takes an evenly spaced sample.
_MOST_DAYS, _MOST_STOCKS, _MOST_ROWS_OF_STOCKS = 60, 8, 6000
_MOST_NODES = 70


def dmd_sections(result: Result) -> list[Section]:
    """Sections for a run of one of the DMD models, and none for any other."""
    model = result.config.signal
    forecasts = {day.date: day.forecast for day in result.decisions if day.forecast is not None}
    if not forecasts:
        return []
    if isinstance(model, ClassicDMD):
        return [_modes(*forecasts.popitem())]
    if not isinstance(model, DelayModel):
        return []
    graphs = {date: graph_of(forecast) for date, forecast in forecasts.items()}
    charts = _graph_charts(graphs) if isinstance(model, GEDMD) else []
    return [Section("Inside the model", charts + _conditioning_charts(result, model, graphs))]


def _sizes(graph: Graph) -> np.ndarray:
    return np.asarray(np.diff(graph.starts)[graph.neighbourhood_of])


def _graph_charts(graphs: dict[pd.Timestamp, Graph]) -> list[Chart]:
    date, last = next(reversed(graphs.items()))
    shown = _most_linked(last)

    def draw_sizes(axes: Axes) -> None:
        sizes = pd.Series({day: _sizes(graph).mean() for day, graph in graphs.items()})
        axes.plot(sizes, marker="." if len(sizes) < 3 else None)
        axes.set_ylim(0, sizes.max() * 1.1)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))

    part = f" Shown: {len(shown)} of {len(last.symbols)} stocks, around the most used."
    caption = "A line joins a stock to each neighbour that helps to forecast it."
    return [
        Chart(
            f"The graph on {date:%Y-%m-%d}",
            lambda axes: _draw_graph(axes, last, shown),
            caption + (part if len(shown) < len(last.symbols) else ""),
        ),
        Chart("Mean size of a neighbourhood", draw_sizes, "A stock alone counts as 1."),
    ]


def _most_linked(graph: Graph) -> list[int]:
    """The neighbourhoods of the stocks that others use most, up to what a chart can hold."""
    uses = Counter(graph.members.tolist())
    chosen: dict[int, None] = {}
    for stock, _ in uses.most_common(_MOST_NODES):
        members = graph.neighbourhood(graph.neighbourhood_of[stock])[:_MOST_NODES]
        chosen.update(dict.fromkeys([stock, *members.tolist()]))
    return list(chosen)[:_MOST_NODES]


def _draw_graph(axes: Axes, graph: Graph, shown: list[int]) -> None:
    """Stocks on a ring, ordered so that neighbours stand close."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    links = np.array(
        [np.isin(shown, graph.neighbourhood(graph.neighbourhood_of[s])) for s in shown]
    )
    both = links | links.T
    order = (
        leaves_list(linkage(both, "average", "jaccard")) if len(shown) > 2 else range(len(shown))
    )
    angles = 2 * np.pi * np.argsort(order) / len(shown)
    points = np.column_stack([np.cos(angles), np.sin(angles)])
    along = np.linspace(0, 1, 12)[:, None]
    chords = [
        (1 - along) ** 2 * one + along**2 * other + along * (1 - along) * (one + other) * 0.45
        for one, other in points[np.argwhere(np.triu(both, 1))]
    ]
    axes.add_collection(LineCollection(chords, colors=PALETTE[0], linewidths=0.8, alpha=0.55))
    axes.scatter(points[:, 0], points[:, 1], s=12, color=PALETTE[0])
    for stock, point, angle in zip(shown, points, np.degrees(angles), strict=True):
        flipped = 90 < angle < 270
        axes.annotate(
            graph.symbols[stock][:10],
            tuple(point * 1.06),
            rotation=angle - 180 * flipped,
            rotation_mode="anchor",
            ha="right" if flipped else "left",
            va="center",
            fontsize=8 if len(shown) <= 40 else 6.5,
        )
    axes.set_position((0, 0, 1, 1))
    axes.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
    axes.set_axis_off()


def _evenly(count: int, most: int) -> list[int]:
    return sorted(set(np.linspace(count - 1, 0, min(count, most)).round().astype(int).tolist()))


def _conditioning_charts(
    result: Result, model: DelayModel, graphs: dict[pd.Timestamp, Graph]
) -> list[Chart]:
    dates, last = list(graphs), next(reversed(graphs.values()))
    stocks_a_day = min(_MOST_STOCKS, len(last.starts) - 1) * _sizes(last).mean()
    days = int(np.clip(_MOST_ROWS_OF_STOCKS / stocks_a_day, 4, _MOST_DAYS))
    spectra: dict[pd.Timestamp, list[Spectrum]] = {}
    for date in (dates[index] for index in _evenly(len(dates), days)):
        symbols = list(graphs[date].symbols[_evenly(len(graphs[date].symbols), _MOST_STOCKS)])
        spectra[date] = model.spectra(result.history(date), graphs[date], symbols)
    example = spectra[dates[-1]][-1]

    def draw_conditions(axes: Axes) -> None:
        for stage, colour in (("before", PALETTE[2]), ("after", PALETTE[0])):
            medians = {
                date: np.median([getattr(one, f"condition_{stage}") for one in sample])
                for date, sample in spectra.items()
            }
            label = f"{stage.capitalize()} regularisation"
            axes.plot(pd.Series(medians), ".-", markersize=3, color=colour, label=label)
        axes.set_yscale("log")

    def draw_spectrum(axes: Axes) -> None:
        for stage, colour in (("before", PALETTE[2]), ("after", PALETTE[0])):
            values = pd.Series(getattr(example, stage), range(1, len(example.before) + 1))
            axes.plot(
                values.where(values > 0), color=colour, label=f"{stage.capitalize()} regularisation"
            )
        axes.set_yscale("log")

    sample = (
        f"The median of up to {_MOST_STOCKS} evenly spaced stocks, on {len(spectra)} of the "
        f"{len(dates)} decision days."
    )
    title = f"Singular values for {last.symbols[-1]} on {dates[-1]:%Y-%m-%d}"
    return [Chart("Condition number", draw_conditions, sample), Chart(title, draw_spectrum)]


def _modes(date: pd.Timestamp, forecast: Forecast) -> Section:
    modes, eigenvalues = modes_of(forecast), forecast.diagnostics["eigenvalues"]

    def draw(axes: Axes) -> None:
        circle = np.exp(1j * np.linspace(0, 2 * np.pi, 200))
        axes.plot(circle.real, circle.imag, color=PALETTE[2], linewidth=0.8)
        axes.scatter(eigenvalues.real, eigenvalues.imag, s=16, zorder=3)
        axes.set(xlabel="Real part", ylabel="Imaginary part")
        axes.set_aspect("equal", adjustable="datalim")

    names = {"amplitude": "Amplitude", "growth": "Growth a day", "period": "Period, in days"}
    table = modes.head(10)[list(names)].rename(columns=names)
    return Section(
        "Inside the model",
        [
            Chart(f"Eigenvalues on {date:%Y-%m-%d}", draw, "Modes outside the unit circle grow."),
            Grid(
                "The largest modes",
                table,
                {"Amplitude": "ratio", "Growth a day": "percent", "Period, in days": "ratio"},
                "A mode with no period grows or decays without oscillating.",
            ),
        ],
    )
