"""Tables of text about each symbol, such as its sector."""

from pathlib import Path

import pandas as pd

from plugfolio.errors import InputError, suggestion
from plugfolio.tables.names import folded
from plugfolio.tables.reading import read_table
from plugfolio.tables.symbols import comparable


def read_attributes(path: Path) -> pd.DataFrame:
    """A row for each symbol, in the file's order; every cell is text."""
    table = read_table(path)
    symbol_column = table.need("symbol")
    others = {
        name: table.text(column)
        for column, name in enumerate(table.names)
        if name and column != symbol_column
    }
    frame = pd.DataFrame(others, index=pd.Index(table.symbols(), dtype=object), dtype=object)
    repeated = frame.index.duplicated()
    conflicts = repeated & ~frame.reset_index(names="\0").duplicated().to_numpy()
    if conflicts.any():
        raise table.error(
            int(conflicts.argmax()), "is listed again with other values", symbol_column
        )
    return frame[~repeated]


def attribute(attributes: pd.DataFrame, name: str) -> "pd.Series[str]":
    """One column, named in any letter case, made `comparable`; empty where it has no value."""
    for column in attributes.columns:
        if folded(column) == folded(name):
            return attributes[column].fillna("").astype(str).map(comparable)
    if attributes.columns.empty:
        raise InputError(
            f"Nothing gives each stock's '{name}'. Set [universe] table to a file that does."
        )
    raise InputError(f"The table has no column '{name}'. {suggestion(name, attributes.columns)}")
