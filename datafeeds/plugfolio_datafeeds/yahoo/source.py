"""The `yahoo` source."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from plugfolio import DataSource, InputError, OneOrMany, Prices, listing, read_prices
from plugfolio_datafeeds.yahoo.fetching import fetch
from plugfolio_datafeeds.yahoo.store import Store, default_folder


class Yahoo(DataSource):
    """Download from Yahoo Finance once, and run offline from then on. Needs the extra `yahoo`."""

    name = "yahoo"
    symbols: OneOrMany[str] = ()
    """Symbols to download besides the benchmark and those that [universe] names."""
    store: Path | None = None
    """The folder of downloads. By default, one in the user's data folder."""
    refresh: bool = False
    """Download again what is more than an hour old."""

    def load(self, symbols: Sequence[str], end: pd.Timestamp | None) -> Prices:
        if not (symbols or self.symbols):
            raise InputError("Name the symbols to download, in [universe] or as [data] symbols.")
        store = Store(self.store or default_folder())
        stored = fetch([*self.symbols, *symbols], store.folder, self.refresh, progress=True)
        prices = read_prices([store.path(symbol) for symbol in stored.index])
        # A stock that was downloaded earlier than the rest would otherwise look delisted.
        through, notes = stored["through"].min(), []
        if prices.dates[-1].date() > through:
            notes.append(
                f"The data ends on {through}, as the download of "
                f"{listing(stored.index[stored['through'] == through])} does. "
                "`plugfolio data fetch`, or [data] refresh = true, brings all up to date."
            )
        if len(blanked := stored.index[stored["blanked"] > 0]):
            notes.append(
                f"Yahoo gave some prices as blank, zero or less, now blank, for {listing(blanked)}."
            )
        return replace(prices.until(pd.Timestamp(through)), notes=tuple(notes)).until(end)
