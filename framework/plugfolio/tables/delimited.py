"""Splits a text file into a table, whatever its separator."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import compress, islice, pairwise
from pathlib import Path

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from plugfolio.arrays import Mask
from plugfolio.errors import InputError
from plugfolio.tables.header import ROWS_SEARCHED, Header, find_header
from plugfolio.tables.table import EmptyTable, Table, TableOptions

_SEPARATORS = ",;\t| "
# A table has too little text to choose well among all encodings.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252", "gb2312", "cp932"]
_SENTENCE = re.compile(r"\W*([^\W\d]+\W? ){2}|copyright|©", re.IGNORECASE)
_Layout = tuple[str, Header, list[tuple[int, list[str]]]]


def read_delimited(path: Path, options: TableOptions) -> Table:
    """Read every cell as text, so that NA and 0700 stay what they are."""
    content = _as_utf8(path)
    separator, header, lines_before_data, width = _find_layout(path, content, options)
    if width is None:
        raise EmptyTable(path, header.names)
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(_SEPARATORS + '"') and not _is_footnote(row, content):
            ragged.append(row)
            return "error"
        return "skip"

    names = [str(column) for column in range(width)]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=lines_before_data,
                use_threads=len(content) > 1 << 22,
                block_size=1 << 22,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in content,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path} cannot be split into rows: {error}") from None
        raise _ragged_error(path, separator, header, width) from None

    def place_of(row: int) -> str:
        records = _records(_as_utf8(path), separator)
        return f"line {next(islice(records, header.rows_before_data + row, None))[0]}"

    cells = without_empty_rows([column.combine_chunks() for column in parsed.columns])
    padding = [""] * (width - len(header.names))
    return Table(
        str(path),
        (header.names + padding)[:width],
        cells,
        place_of,
        options,
        header.tickers and (header.tickers + padding)[:width],
        trust_point=separator == ",",
    )


def copy_rows(path: Path, copy: Path, keep: Mask) -> None:
    """Copy the file with only these rows of its table, as UTF-8."""
    content = _as_utf8(path)
    separator, header, start, _ = _find_layout(path, content, TableOptions())
    lines = content.splitlines(keepends=True)
    ends = [line for line, _ in _records(content, separator)][header.rows_before_data :]
    rows = (b"".join(lines[a:b]) for a, b in compress(pairwise([start, *ends]), keep))
    copy.write_bytes(b"".join([*lines[:start], *rows]))


def _as_utf8(path: Path) -> bytes:
    match = charset_normalizer.from_path(path, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError(f"{path} is not a text file.")
    return match.output()


def _records(content: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with the number of its last line."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="replace", newline="")
    reader = csv.reader(lines, delimiter=separator)
    try:
        yield from ((reader.line_num, row) for row in reader if "".join(row).strip())
    except csv.Error:
        return  # With the wrong separator, a quote can run on past the field size limit.


def _find_layout(
    path: Path, content: bytes, options: TableOptions
) -> tuple[str, Header, int, int | None]:
    """The separator, the header, the lines before the data, and the fields in a row of data."""
    # Most files open with a header that no title could be, which spares the wider search.
    layout = next(filter(_is_certain, _layouts(path, content, options, rows=4)), None)
    separator, header, records = layout or max(
        _layouts(path, content, options, ROWS_SEARCHED), key=lambda layout: layout[1].confidence
    )
    last_header_line = records[header.rows_before_data - 1][0]
    if len(records) == header.rows_before_data:
        return separator, header, last_header_line, None
    # A separator at the end of the header, or of each row, adds no column.
    first_row, named = records[header.rows_before_data][1], len(header.names)
    extra = first_row[named:] if len(first_row) > named else header.names[len(first_row) :]
    width = named if "".join(extra).strip() else len(first_row)
    return separator, header, last_header_line, width


def _layouts(path: Path, content: bytes, options: TableOptions, rows: int) -> Iterator[_Layout]:
    """For each separator that occurs, the likeliest header among the first rows."""
    for separator in _SEPARATORS:
        if separator == "," or content.find(separator.encode(), 0, 1 << 13) >= 0:
            if not (records := list(islice(_records(content, separator), rows))):
                raise InputError(f"{path} is empty.")
            header = find_header([row for _, row in records], options.columns.values())
            # Spaces occur in titles and names too, so they separate only on good evidence.
            if separator != " " or (
                header.confidence[1] >= 2 and not set("".join(header.names)) & set(_SEPARATORS)
            ):
                yield separator, header, records


def _is_certain(layout: _Layout) -> bool:
    _, header, records = layout
    return header.confidence >= (True, 3) and header.rows_before_data + 1 < len(records)


def _is_footnote(row: pyarrow.csv.InvalidRow, content: bytes) -> bool:
    """A sentence on the last line, such as 'Downloaded from ...'."""
    text = row.text.strip()
    is_last = content[-4096:].rstrip().endswith(text.encode())
    is_sentence = _SENTENCE.match(text) or not re.search(r"\w", text)
    return is_last and row.actual_columns == 1 and bool(is_sentence)


def _ragged_error(path: Path, separator: str, header: Header, width: int) -> InputError:
    rows = islice(_records(_as_utf8(path), separator), header.rows_before_data, None)
    line, row = next(((line, row) for line, row in rows if len(row) != width), (0, []))
    if not row:
        return InputError(f"{path} has a quote that is never closed.")
    cause = (
        " Numbers with a comma in them must be quoted, or the file must use another separator."
        if len(row) > width and separator == ","
        else ""
    )
    return InputError(
        f"{path}, line {line}: the row has {len(row)} fields, but the header has {width}.{cause}"
    )


def without_empty_rows(cells: list[pa.Array]) -> list[pa.Array]:
    """Drop the rows in which every cell is blank."""
    empty = np.ones(len(cells[0]), dtype=bool)
    for column in cells:
        empty &= pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() == 0
        if not empty.any():
            return cells
    return [column.filter(~empty) for column in cells]
