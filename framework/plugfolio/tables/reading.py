"""Opens a file or a DataFrame as a `Table`."""

import datetime as dt
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from plugfolio.errors import InputError
from plugfolio.tables.delimited import read_delimited
from plugfolio.tables.header import ROWS_SEARCHED, find_header, share_of_known_names
from plugfolio.tables.symbols import tidy_text
from plugfolio.tables.table import EmptyTable, Table, TableOptions

PARQUET_SUFFIXES = (".parquet", ".pq")
SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET_SUFFIXES, *SPREADSHEET_SUFFIXES)


def read_table(source: Path | pd.DataFrame, options: TableOptions | None = None) -> Table:
    """Open delimited text, Parquet, a spreadsheet or a DataFrame. It must have a row of data."""
    options = options or TableOptions()
    if isinstance(source, pd.DataFrame):
        table = table_from_frame(source, "The DataFrame", options)
    else:
        table = _read_file(source, options)
    if not len(table):
        raise EmptyTable(table.source, table.names)
    return table


def _read_file(path: Path, options: TableOptions) -> Table:
    if not path.exists():
        raise InputError(f"The file {path} does not exist.")
    try:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            return _read_parquet(path, options)
        if path.suffix.lower() in SPREADSHEET_SUFFIXES:
            return _read_spreadsheet(path, options)
        return read_delimited(path, options)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _read_parquet(path: Path, options: TableOptions) -> Table:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        metadata = file.schema_arrow.pandas_metadata or {}
        if len(metadata.get("column_indexes", ())) > 1:
            return table_from_frame(file.read().to_pandas(), str(path), options)
        stored, cells = list[str](), list[pa.Array]()
        # A few columns at a time, so that little is ever held twice.
        fields, step = (
            list(dict.fromkeys(file.schema_arrow.names)),
            2**21 // (file.metadata.num_rows + 1) + 1,
        )
        for first in range(0, len(fields), step):
            own = fields[first : first + step]
            # One batch holds all the row groups, so that they need not be joined afterwards.
            batches = list(file.iter_batches(file.metadata.num_rows + 1, columns=own))
            part = pa.Table.from_batches(batches) if batches else file.read(own)
            stored += part.column_names
            cells += map(_plain_array, part.columns)
    # pandas stores an index without a name last, under a name of its own.
    names = ["" if name.startswith("__index_level_") else name for name in stored]
    return Table(str(path), list(map(tidy_text, names)), cells, _row_number, options)


def table_from_frame(frame: pd.DataFrame, source: str, options: TableOptions) -> Table:
    """The frame's index, unless it only counts the rows, and its columns."""
    counts_rows = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index.dtype)
    levels = [] if counts_rows else range(frame.index.nlevels)
    index = [frame.index.get_level_values(level) for level in levels]
    names = [str(level.name or "") for level in index]
    tickers = None
    if frame.columns.nlevels == 2:
        both = [["", *map(str, frame.columns.get_level_values(level))] for level in (0, 1)]
        fields, symbols = sorted(both, key=share_of_known_names, reverse=True)
        tickers = [""] * len(names) + symbols[1:]
        names += fields[1:]
    else:
        names += map(str, frame.columns)
    cells = [_array_of(values) for values in (*index, *(column for _, column in frame.items()))]
    return Table(source, list(map(tidy_text, names)), cells, _row_number, options, tickers)


def _array_of(values: Iterable[object]) -> pa.Array:
    if isinstance(getattr(values, "dtype", None), pd.PeriodDtype):
        values = pd.PeriodIndex(list(values)).to_timestamp()
    try:
        return _plain_array(pa.array(values, from_pandas=True))
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # Numbers and text in one column.
        return pa.array([_cell_text(value) for value in values])


def _plain_array(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(values, pa.ChunkedArray):  # Combining would copy even a single chunk.
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def _row_number(row: int) -> str:
    return f"row {row + 1}"


def _read_spreadsheet(path: Path, options: TableOptions) -> Table:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except python_calamine.CalamineError as error:
        raise InputError(f"{path} cannot be read as a spreadsheet: {error}") from None
    tables = {
        name: table
        for name, rows in sheets.items()
        if (table := _sheet(path, rows, options)) is not None
    }
    keyed = {n: t for n, t in tables.items() if t.find_all("date") or t.find_all("symbol")}
    tables = {name: table for name, table in keyed.items() if len(table)} or keyed or tables
    if len(tables) > 1:
        raise InputError(
            f"{path} has a table on several sheets ({', '.join(tables)}). "
            "Save each as a file of its own."
        )
    if not tables:
        raise InputError(f"{path} is empty.")
    return next(iter(tables.values()))


def _sheet(path: Path, grid: Sequence[Sequence[object]], options: TableOptions) -> Table | None:
    numbered = [(n, row) for n, row in enumerate(grid, 1) if any(map(_cell_text, row))]
    if not numbered:
        return None
    top = [[_cell_text(cell) for cell in row] for _, row in numbered[:ROWS_SEARCHED]]
    header = find_header(top, options.columns.values())
    body = numbered[header.rows_before_data :]
    columns = zip(*(row for _, row in body), strict=True)
    cells = [_spreadsheet_column(column) for column in columns]
    return Table(
        str(path), header.names, cells, lambda row: f"row {body[row][0]}", options, header.tickers
    )


def _spreadsheet_column(cells: tuple[object, ...]) -> pa.Array:
    """Numbers stay numbers, so that no decimal mark has to be guessed for them."""
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
    return pa.array([_cell_text(cell) for cell in cells])


def _cell_text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return cell.isoformat() if isinstance(cell, dt.date) else str(cell).strip()
