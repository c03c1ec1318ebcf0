"""The tear sheet's section for the trained models."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from plugfolio import PALETTE, Chart, Forecast, Grid, Result, Section
from plugfolio_plugins.signals.midterm.lstm import LSTM
from plugfolio_plugins.signals.midterm.refined import Refined
from plugfolio_plugins.signals.midterm.regression import term_names
from plugfolio_plugins.signals.midterm.splice import Splice


def midterm_sections(result: Result) -> list[Section]:
    """Training loss, hidden states and regression weights, as of the last decision."""
    model = result.config.signal
    model = model.second if isinstance(model, Splice) else model
    made = [(day.date, day.forecast) for day in result.decisions if day.forecast is not None]
    blocks: list[Chart | Grid] = []
    if made and isinstance(model, Refined):
        blocks += [*_state_charts(result, *made[-1]), _weights(model, made[-1][1])]
    if made and isinstance(model, LSTM):
        blocks.append(_loss(model, made[-1][1]))
    return [Section("Inside the model", blocks)]


def _loss(model: LSTM, forecast: Forecast) -> Chart:
    loss = forecast.diagnostics["loss"]

    def draw(axes: Axes) -> None:
        axes.plot(np.linspace(0, model.epochs, len(loss)), loss)
        axes.set(xlabel="Epochs", ylim=(0, None))

    whose = "the pooled network" if model.pooled else "the median network"
    return Chart(
        "Training loss", draw, f"Mean squared error in scaled units, of {whose} of the last fit."
    )


def _state_charts(result: Result, date: pd.Timestamp, forecast: Forecast) -> list[Chart]:
    states, symbol = forecast.diagnostics["example_states"], forecast.values.index[0]
    history = result.history(date).tail(len(states))

    def chart(column: str) -> Chart:
        values = history[column][symbol]

        def draw(axes: Axes) -> None:
            axes.plot(values, color="#c5cbd3", linewidth=0.8)
            for state in np.unique(states):
                colour, label = PALETTE[state % len(PALETTE)], f"State {state + 1}"
                axes.plot(values[states == state], ".", markersize=4, color=colour, label=label)
            if column == "volume":
                axes.yaxis.set_major_formatter(EngFormatter())

        caption = "States are numbered by their mean volume, lowest first."
        return Chart(f"{symbol}: hidden states over the {column}", draw, caption)

    return [chart("close"), chart("volume")]


def _weights(model: Refined, forecast: Forecast) -> Grid:
    weights, errors = forecast.diagnostics["weights"], forecast.diagnostics["errors"]
    table = pd.DataFrame(
        {
            "Term": term_names(model.states),
            "Weight": [f"{weight:z.4f}" for weight in weights],
            "Error": [f"{error:.4f}" if error >= 0 else "n/a" for error in errors],
            "t": weights / np.where(errors > 0, errors, np.nan),
        }
    )
    whose = "all stocks" if model.form == "returns" else forecast.values.index[0]
    caption = (
        f"For {whose}, on {model.form}, with shrinkage {forecast.diagnostics['shrinkage']:g}. "
        "The errors count each origin once, since the days of a path overlap."
    )
    return Grid(
        "Regression weights", table, {"Weight": "text", "Error": "text", "t": "ratio"}, caption
    )
