"""DMD on delay coordinates, with and without a graph.

From "Graph embedded dynamic mode decomposition for stock price prediction", section 3.
"""

from abc import abstractmethod
from typing import Self

import numpy as np
import pandas as pd
from pydantic import PositiveInt, model_validator

from plugfolio import (
    Forecast,
    Graph,
    GraphBuilder,
    History,
    Regulariser,
    SignalModel,
    Spectrum,
)
from plugfolio_plugins.graphs import Complete, Correlation
from plugfolio_plugins.regularisers import NoRegulariser, Tikhonov
from plugfolio_plugins.signals.dmd.hankel import HankelProblem


class DelayModel(SignalModel):
    """Predicts each stock from the delay coordinates of its neighbourhood, in one step."""

    horizon: PositiveInt = 20
    """τ: the trading days ahead."""
    delays: PositiveInt = 30
    """L: the days of prices in a snapshot."""
    snapshots: PositiveInt = 120
    """M: the number of snapshots. It must be above the horizon."""
    regulariser: Regulariser

    @model_validator(mode="after")
    def _snapshots_above_horizon(self) -> Self:
        if self.snapshots <= self.horizon:
            raise ValueError(
                f"snapshots ({self.snapshots}) must be above the horizon ({self.horizon})."
            )
        return self

    @property
    @abstractmethod
    def graph_builder(self) -> GraphBuilder:
        """What chooses the neighbourhoods."""

    @property
    def lookback(self) -> int:
        return max(self.snapshots + self.delays - 1, self.graph_builder.lookback)

    @property
    def thread_safe(self) -> bool:
        return self.graph_builder.thread_safe and self.regulariser.thread_safe

    def predict(self, history: History) -> Forecast:
        graph, problem = self.graph_builder.graph(history), self._problem(history)
        coefficients = problem.coefficients(graph, self.regulariser, history.date)
        growth = np.einsum("sm,sm->s", problem.targets, coefficients[graph.neighbourhood_of])
        return Forecast(
            pd.Series(growth - 1, history.symbols, copy=False),
            self.horizon,
            diagnostics={name: getattr(graph, name) for name in Graph.ARRAYS},
        )

    def spectra(self, history: History, graph: Graph, symbols: list[str]) -> list[Spectrum]:
        """The singular values of these stocks' problems. Forecasting never needs them."""
        problem = self._problem(history)
        chosen = graph.neighbourhood_of[graph.symbols.get_indexer(pd.Index(symbols, dtype=object))]
        distinct = {
            index: problem.spectrum(graph.neighbourhood(index), self.regulariser, history.date)
            for index in set(chosen.tolist())
        }
        return [distinct[index] for index in chosen.tolist()]

    def _problem(self, history: History) -> HankelProblem:
        close = history.array()[-(self.snapshots + self.delays - 1) :]
        prices = np.ascontiguousarray((close / close[-1]).T)
        return HankelProblem(prices, self.delays, self.horizon)


def graph_of(forecast: Forecast) -> Graph:
    """The graph behind a forecast of `gedmd` or `dmd`."""
    return Graph(forecast.values.index, **forecast.diagnostics)


class GEDMD(DelayModel):
    """Graph embedded DMD: predict each stock from the recent prices of its neighbours."""

    name = "gedmd"
    regulariser: Regulariser = Tikhonov()
    """What steadies each least-squares problem."""
    graph: GraphBuilder = Correlation()
    """What chooses the neighbours."""

    @property
    def graph_builder(self) -> GraphBuilder:
        return self.graph


class DMD(DelayModel):
    """Dynamic mode decomposition: predict each stock from the recent prices of all."""

    name = "dmd"
    regulariser: Regulariser = NoRegulariser()
    """What steadies the least-squares problem."""

    @property
    def graph_builder(self) -> GraphBuilder:
        return Complete()
