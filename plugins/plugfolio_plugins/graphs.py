"""Graph builders."""

from functools import cached_property
from pathlib import Path
from statistics import NormalDist
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from plugfolio import (
    Floats,
    Graph,
    GraphBuilder,
    History,
    attribute,
    read_attributes,
    record_fallback,
)

# Correlations are made a block of stocks at a time, so memory does not grow with N².
_BLOCK = 512


class _Stateless(GraphBuilder):
    @property
    def thread_safe(self) -> bool:
        return True


class Correlation(_Stateless):
    """Link each stock to those whose returns correlate most with its own, in either direction."""

    name = "correlation"
    neighbours: PositiveInt = 5
    """The most stocks in a neighbourhood, the stock itself included."""
    min_correlation: Annotated[float, Field(ge=0, lt=1)] = 0.3
    """What the lower end of the 99% interval of an absolute correlation must exceed."""
    days: Annotated[int, Field(ge=4)] = 120
    """The number of daily returns."""

    @property
    def lookback(self) -> int:
        return self.days + 1

    def build(self, history: History) -> Graph:
        returns = _unit_returns(history.array())
        stocks = len(returns)
        # Fisher's lower end rises with |r|, so the test is one cut-off on |r| itself.
        margin = NormalDist().inv_cdf(0.995) / np.sqrt(self.days - 3)
        cutoff = np.tanh(np.arctanh(self.min_correlation) + margin)
        others = np.full((stocks, min(self.neighbours, stocks) - 1), -1)
        for start in range(0, stocks, _BLOCK):
            strength = returns[start : start + _BLOCK] @ returns.T
            np.abs(strength, out=strength)
            rows = np.arange(len(strength))
            strength[rows, rows + start] = -1
            for rank in range(others.shape[1]):
                best = strength.argmax(axis=1)
                others[rows + start, rank] = np.where(strength[rows, best] > cutoff, best, -1)
                strength[rows, best] = -1
        return Graph.from_positions(history.symbols, others)


def _unit_returns(close: Floats) -> Floats:
    """Stocks x days, centred and of length 1; all zero for a stock whose returns do not vary."""
    returns = close[1:] / close[:-1]
    returns -= returns.mean(axis=0)
    length = np.sqrt(np.einsum("ds,ds->s", returns, returns))
    returns /= np.where(length > 1e-12, length, np.inf)
    return np.asarray(returns.T)


class Groups(_Stateless):
    """Link the stocks that share a value in a column of a table, such as their sector."""

    name = "groups"
    column: str = "sector"
    """The column to group by."""
    table: Path | None = None
    """A file with a symbol column. By default, the universe's table, or the source's own."""

    @cached_property
    def _attributes(self) -> pd.DataFrame | None:
        return None if self.table is None else read_attributes(self.table)

    def build(self, history: History) -> Graph:
        attributes = history.attributes if self._attributes is None else self._attributes
        labels = attribute(attributes, self.column).reindex(history.symbols, fill_value="")
        if (labels == "").any():
            record_fallback(f"a stock with no {self.column} was forecast from its own past alone")
        return Graph.from_groups(
            history.symbols, [label or alone for alone, label in enumerate(labels)]
        )


class Complete(_Stateless):
    """Link every stock to every other, which makes GEDMD plain DMD."""

    name = "complete"

    def build(self, history: History) -> Graph:
        return Graph.from_groups(history.symbols, [0] * len(history.symbols))


class SelfOnly(_Stateless):
    """Link no stocks: each is forecast from its own past."""

    name = "self"

    def build(self, history: History) -> Graph:
        return Graph.from_groups(history.symbols, range(len(history.symbols)))
