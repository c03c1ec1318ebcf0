"""When each stock belonged to an index."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from plugfolio.arrays import AnyArray, Days, Mask
from plugfolio.tables.reading import read_table
from plugfolio.tables.table import TableOptions


@dataclass(frozen=True, eq=False)
class Membership:
    """Spells of membership, each from its first day in to its first day out (NaT: still in)."""

    symbols: AnyArray
    starts: Days
    ends: Days

    @classmethod
    def read(cls, path: Path, options: TableOptions) -> Self:
        """Read `symbol,start_date,end_date`."""
        table = read_table(path, options)
        start_column, end_column = table.need("start_date"), table.need("end_date")
        starts, ends = table.dates(start_column, end_column, blanks=True)
        if np.isnat(starts).any():
            raise table.error(int(np.isnat(starts).argmax()), "is not a date", start_column)
        if (ends < starts).any():
            raise table.error(int((ends < starts).argmax()), "is before the start", end_column)
        return cls(table.symbols(), starts, ends)

    def on(self, dates: pd.DatetimeIndex, symbols: pd.Index) -> Mask:
        """Dates x symbols: whether the symbol was a member on the date."""
        days = dates.to_numpy().astype("M8[D]")
        columns = symbols.get_indexer(pd.Index(self.symbols, dtype=object))
        member = np.zeros((len(dates), len(symbols)), dtype=bool)
        # NaT sorts last, so an open spell runs to the end.
        spells = zip(
            columns, days.searchsorted(self.starts), days.searchsorted(self.ends), strict=True
        )
        for column, first, stop in spells:
            if column >= 0:
                member[first:stop, column] = True
        return member
