"""A partial-correlation graph builder, with a report section of its own."""

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from plugfolio import Graph, GraphBuilder, Grid, History, Result, Section, hookimpl

PLUGFOLIO_API = 1


class PartialCorrelation(GraphBuilder):
    """Link the stocks that move together even when all the others are accounted for."""

    name = "partial-correlation"
    neighbours: PositiveInt = 5
    """The most stocks in a neighbourhood, the stock itself included."""
    min_correlation: float = Field(default=0.1, ge=0, lt=1)
    """What a link's absolute partial correlation must exceed."""
    days: int = Field(default=250, ge=10)
    """The number of daily returns."""

    @property
    def lookback(self) -> int:
        return self.days + 1

    def correlations(self, history: History) -> pd.DataFrame:
        """Each pair's partial correlation; 0 on the diagonal and for a constant price."""
        from sklearn.covariance import ledoit_wolf

        returns = history.tail(self.lookback).returns
        returns = returns.loc[:, returns.std() > 0]
        partial = np.zeros((returns.shape[1],) * 2)
        if len(partial) > 1:
            # Shrinkage keeps the matrix invertible when there are more stocks than days.
            precision = np.linalg.inv(ledoit_wolf(returns / returns.std())[0])
            scale = np.sqrt(np.diag(precision))
            partial = np.eye(len(scale)) - precision / np.outer(scale, scale)
        table = pd.DataFrame(partial, returns.columns, returns.columns)
        return table.reindex(index=history.symbols, columns=history.symbols, fill_value=0.0)

    def build(self, history: History) -> Graph:
        links = {
            str(symbol): row[row > self.min_correlation].nlargest(self.neighbours - 1).index
            for symbol, row in self.correlations(history).abs().iterrows()
        }
        return Graph.from_neighbours(history.symbols, links)


@hookimpl
def plugfolio_graph_builders() -> list[type[GraphBuilder]]:
    return [PartialCorrelation]


@hookimpl
def plugfolio_report_sections(result: Result) -> list[Section]:
    builders = [part for part in result.config.components() if isinstance(part, PartialCorrelation)]
    if not builders or not result.decisions:
        return []
    history = result.history(result.decisions[-1].date)
    one, other = np.triu_indices(len(history.symbols), 1)
    pairs = pd.DataFrame(
        {
            "Stock": history.symbols[one],
            "With": history.symbols[other],
            "Partial": builders[0].correlations(history).to_numpy()[one, other],
            "Plain": history.tail(builders[0].lookback).returns.corr().to_numpy()[one, other],
        }
    )
    strongest = pairs.sort_values("Partial", key=abs, ascending=False).head(10)
    title = f"The strongest links on {history.date:%Y-%m-%d}"
    table = Grid(title, strongest, {"Partial": "ratio", "Plain": "ratio"})
    return [Section("Partial correlations", [table])]
