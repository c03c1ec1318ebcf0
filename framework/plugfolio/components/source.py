"""Data sources, which supply daily prices."""

from abc import abstractmethod
from collections.abc import Sequence

import pandas as pd

from plugfolio.components.base import Component, ContractError, blaming
from plugfolio.data.prices import Prices
from plugfolio.data.reading import prices_from_frame


class DataSource(Component):
    """Supplies daily prices."""

    kind = "data source"

    @abstractmethod
    def load(self, symbols: Sequence[str], end: pd.Timestamp | None) -> Prices | pd.DataFrame:
        """Return prices, or a long or wide DataFrame of them.

        `symbols` are those that the config names: the benchmark, and the universe if it is listed.
        A source that has a set of its own returns all of it. `end` is None in a run. `audit` gives
        a day, and then nothing later may be used or returned.
        """

    def prices(self, symbols: Sequence[str] = (), end: pd.Timestamp | None = None) -> Prices:
        """Call `load` and check what it returns. Call this; override `load`."""
        with blaming(self):
            loaded = self.load(symbols, end)
            if isinstance(loaded, pd.DataFrame):
                return prices_from_frame(loaded, f"The data of the source '{self.display_name}'")
            if not isinstance(loaded, Prices):
                raise ContractError(f"it returned {type(loaded).__name__}, not prices.")
            return loaded
