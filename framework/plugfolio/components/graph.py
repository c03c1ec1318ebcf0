"""Graph builders, which choose the stocks whose past may explain each stock."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from plugfolio.arrays import Ints
from plugfolio.components.base import Component, ContractError, blaming
from plugfolio.data.history import History
from plugfolio.errors import listing


@dataclass(frozen=True, eq=False)
class Graph:
    """A neighbourhood for each stock, the stock itself included.

    Stocks may share a neighbourhood, so a complete graph costs N numbers and not N².
    Neighbourhood h is `members[starts[h]:starts[h + 1]]`, as positions in `symbols`.
    """

    ARRAYS = ("neighbourhood_of", "starts", "members")
    """The names under which a model puts its graph in a forecast's diagnostics."""

    symbols: pd.Index
    neighbourhood_of: Ints
    starts: Ints
    members: Ints

    @classmethod
    def from_positions(cls, symbols: pd.Index, others: Ints) -> Self:
        """From an N x k array of each stock's other neighbours, padded with -1."""
        own = np.arange(len(symbols))
        rows = np.column_stack([own, np.where(others == own[:, None], -1, others)])
        present = rows >= 0
        return cls(symbols, own, np.append(0, present.sum(axis=1).cumsum()), rows[present])

    @classmethod
    def from_neighbours(cls, symbols: pd.Index, neighbours: Mapping[str, Iterable[str]]) -> Self:
        """From each symbol's neighbours by name. A symbol that is left out stands alone."""
        position = {symbol: index for index, symbol in enumerate(symbols)}
        named = {symbol: list(dict.fromkeys(others)) for symbol, others in neighbours.items()}
        if unknown := set(named).union(*named.values()) - position.keys():
            raise ContractError(f"the graph has unknown symbols: {listing(sorted(unknown))}.")
        rows = np.full((len(symbols), max(map(len, named.values()), default=0)), -1)
        for symbol, others in named.items():
            rows[position[symbol], : len(others)] = [position[other] for other in others]
        return cls.from_positions(symbols, rows)

    @classmethod
    def from_groups(cls, symbols: pd.Index, labels: Iterable[object]) -> Self:
        """From a label for each stock: those with one label are each other's neighbours."""
        groups, _ = pd.factorize(pd.Series(list(labels), dtype=object), use_na_sentinel=False)
        starts = np.append(0, np.bincount(groups).cumsum())
        return cls(symbols, groups, starts, np.argsort(groups, kind="stable"))

    def neighbourhood(self, index: int) -> Ints:
        """The positions of the stocks in one of the distinct neighbourhoods."""
        return self.members[self.starts[index] : self.starts[index + 1]]

    def neighbours(self, symbol: str) -> list[str]:
        """The symbols in this stock's neighbourhood."""
        index = self.neighbourhood_of[self.symbols.get_loc(symbol)]
        return list(self.symbols[self.neighbourhood(int(index))])


class GraphBuilder(Component):
    """Chooses each stock's neighbours from the past."""

    kind = "graph builder"

    @abstractmethod
    def build(self, history: History) -> Graph:
        """The graph over `history.symbols`; `history` holds `lookback` days."""

    def graph(self, history: History) -> Graph:
        """Call `build` and check what it returns. Call this; override `build`."""
        with blaming(self, history.date):
            graph = self.build(history.tail(self.lookback))
            if not isinstance(graph, Graph):
                raise ContractError(f"it returned {type(graph).__name__}, not a Graph.")
            if not graph.symbols.equals(history.symbols):
                raise ContractError("the graph must be over `history.symbols`, in that order.")
            _check_structure(graph)
            return graph


def _check_structure(graph: Graph) -> None:
    """Compiled models index with these arrays unchecked, so nothing may point outside."""
    stocks, sizes = len(graph.symbols), np.diff(graph.starts)
    if (
        len(graph.neighbourhood_of) != stocks
        or graph.starts[0] != 0
        or graph.starts[-1] != len(graph.members)
        or (sizes < 1).any()
        or ((graph.members < 0) | (graph.members >= stocks)).any()
    ):
        raise ContractError("the graph refers to positions outside `history.symbols`.")
    owner = np.repeat(np.arange(len(sizes)), sizes)
    pairs = np.sort(owner * stocks + graph.members)
    if (pairs[1:] == pairs[:-1]).any():
        raise ContractError("a neighbourhood lists a stock twice.")
    if np.count_nonzero(graph.neighbourhood_of[graph.members] == owner) != stocks:
        raise ContractError("each stock must be in its own neighbourhood.")
