"""Reads what the user holds."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from plugfolio.errors import InputError
from plugfolio.tables.names import KNOWN_NAMES, folded
from plugfolio.tables.reading import read_table
from plugfolio.tables.symbols import comparable
from plugfolio.tables.table import EmptyTable, Table, TableOptions

TableLike = str | Path | pd.DataFrame | Mapping[str, float] | pd.Series
COLUMNS = ("shares", "entry_date", "entry_price")


def open_table(source: TableLike, value: str, options: TableOptions) -> Table:
    """A file or DataFrame, or values by symbol, which become the column `value`."""
    if isinstance(source, str | Path):
        return read_table(Path(source), options)
    if not isinstance(source, pd.DataFrame):
        source = pd.Series(source, dtype=float).to_frame(value)
    if source.index.name is None and not pd.api.types.is_integer_dtype(source.index.dtype):
        source = source.rename_axis("symbol")
    return read_table(source, options)


def spelt_as_in(known: pd.Index, symbols: np.ndarray) -> list[str]:
    """Brokers write brk-b for BRK.B. Such a holding must not look foreign and be bought again."""

    def key(symbol: str) -> str:
        return re.sub(r"[-/ ]", ".", comparable(symbol))

    keys = pd.Series(known, [key(symbol) for symbol in known])
    unique = keys[~keys.index.duplicated(keep=False)].to_dict()
    return [s if s in known else str(unique.get(key(s), s)) for s in symbols]


def read_holdings(source: TableLike | None, known: pd.Index, options: TableOptions) -> pd.DataFrame:
    """`shares,entry_date,entry_price` by symbol. Several lots of one symbol are added up."""
    nothing = pd.DataFrame(dict.fromkeys(COLUMNS, np.zeros(0)), pd.Index([], dtype=object))
    if source is None:
        return nothing
    try:
        table = open_table(source, "shares", options)
    except EmptyTable as empty:
        # A lone row of data with no header above it would look like an empty table too.
        if isinstance(source, str | Path) and not KNOWN_NAMES & set(map(folded, empty.names)):
            raise InputError(f"{source} needs the header symbol,shares.") from None
        return nothing
    symbols = spelt_as_in(known, table.symbols())
    share_column, price_column = table.need("shares"), table.find("entry_price")
    shares, *prices = table.numbers(share_column, *([] if price_column is None else [price_column]))
    if np.isnan(shares).any():
        raise table.error(int(np.isnan(shares).argmax()), "is not a number of shares", share_column)
    price = prices[0] if prices else np.full(len(table), np.nan)
    if (price <= 0).any():
        raise table.error(int((price <= 0).argmax()), "is not a price above zero", price_column)
    date_column = table.find("entry_date")
    dates = pd.NaT if date_column is None else table.dates(date_column, blanks=True)[0]
    lots = pd.DataFrame({"symbol": symbols, "shares": shares, "entry_date": dates, "price": price})
    if (repeated := lots.duplicated()).any():
        raise table.error(
            int(repeated.to_numpy().argmax()),
            "repeats an earlier row, which may be a second lot or a mistake. Merge the two",
        )
    by_symbol = lots.assign(cost=shares * price)[shares != 0].groupby("symbol")
    if (mixed := by_symbol["shares"].min() * by_symbol["shares"].max() < 0).any():
        raise InputError(f"{table.source} has both long and short lots of {mixed.idxmax()}.")
    total = by_symbol["shares"].sum()
    average = by_symbol["cost"].sum(skipna=False) / total
    earliest = by_symbol["entry_date"].min(skipna=False)
    return pd.DataFrame(dict(zip(COLUMNS, (total, earliest, average), strict=True)))
