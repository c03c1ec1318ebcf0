"""Prices from files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from pydantic import Field, PositiveFloat

from plugfolio import (
    DataSource,
    DateOrder,
    DecimalMark,
    OneOrMany,
    Prices,
    TableOptions,
    read_prices,
)

Role = Literal["date", "symbol", "open", "high", "low", "close", "adj_close", "volume"]


class Files(DataSource):
    """Read CSV, text, Parquet or Excel files: one for each symbol, long, or wide."""

    name = "files"
    path: Annotated[OneOrMany[Path], Field(min_length=1)]
    """A file, folder or glob, or a list of them."""
    columns: dict[Role, str] | None = None
    """Headings that plugfolio does not know, by role, as in `{ close = "Settle" }`."""
    date_order: DateOrder | None = None
    """day-first, month-first or year-first, if the files leave it open."""
    decimal: DecimalMark | None = None
    """The decimal mark, if the files leave it open."""
    lot_size: PositiveFloat | None = None
    """The shares in one unit of volume. By default 1, or 100 for tushare and akshare files."""

    def load(self, symbols: Sequence[str], end: pd.Timestamp | None) -> Prices:
        headings = {str(role): heading for role, heading in (self.columns or {}).items()}
        options = TableOptions(headings, self.date_order, self.decimal)
        return read_prices(self.path, options, self.lot_size).until(end)
