"""A table whose columns are read on request, with errors that name the file and line."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from plugfolio.arrays import AnyArray, Days, Floats, Ints, Mask
from plugfolio.errors import InputError, listing, suggestion
from plugfolio.tables.cells import BLANKS, CellError
from plugfolio.tables.dates import DateOrder, parse_dates
from plugfolio.tables.names import NAMES_OF_ROLE, folded
from plugfolio.tables.numbers import DecimalMark, parse_numbers, parse_numbers_or_blanks
from plugfolio.tables.symbols import symbol_problem, tidy_text


class EmptyTable(InputError):
    """A table with a header and nothing under it."""

    def __init__(self, source: object, names: Sequence[str] = ()) -> None:
        super().__init__(f"{source} has a header but no rows of data.")
        self.names = names


@dataclass(frozen=True)
class TableOptions:
    """What to assume where a file is ambiguous."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The heading of the column for each role, such as `{"close": "Settle"}`."""
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None


@dataclass(eq=False)
class Table:
    """Named columns of cells. Methods take a column's position, which `find` and `need` give."""

    source: str
    names: list[str]
    cells: list[pa.Array]
    place_of: Callable[[int], str]
    """Where a row is in the source, such as 'line 12'."""
    options: TableOptions
    tickers: list[str] | None = None
    """A second header row that gives each column's symbol, as yfinance writes."""
    trust_point: bool = True

    def __post_init__(self) -> None:
        self._folded = [folded(name) for name in self.names]
        self._decimal = self.options.decimal

    def __len__(self) -> int:
        return len(self.cells[0]) if self.cells else 0

    def find_all(self, role: str) -> list[int]:
        """The columns that bear this role's best name, or that have `role` as their name."""
        if chosen := self.options.columns.get(role):
            if folded(chosen) not in self._folded:
                hint = suggestion(chosen, self.names)
                raise InputError(f"{self.source} has no column '{chosen}'. {hint}")
            names: Sequence[str] = [folded(chosen)]
        else:
            names = NAMES_OF_ROLE.get(role, [folded(role)])
        best = next((name for name in names if name in self._folded), None)
        return [index for index, name in enumerate(self._folded) if name == best]

    def find(self, role: str) -> int | None:
        """The column for this role, if there is one."""
        found = self.find_all(role)
        if any(not self.cells[other].equals(self.cells[found[0]]) for other in found[1:]):
            raise InputError(
                f"{self.source} has {len(found)} different columns named "
                f"'{self.names[found[0]]}'. Keep one."
            )
        return found[0] if found else None

    def need(self, role: str) -> int:
        """The column for this role."""
        if (column := self.find(role)) is None:
            raise InputError(
                f"{self.source} has no {role} column. Its columns are: {listing(self.names, 12)}."
            )
        return column

    def error(self, row: int, problem: str, column: int | None = None) -> InputError:
        """An error about a row, or about a cell, which the message then quotes."""
        if column is not None:
            value = self.cells[column][row].as_py()
            problem = f"{str('' if value is None else value)[:60]!r} in column " + (
                f"'{self.names[column]}' {problem}"
            )
        return InputError(f"{self.source}, {self.place_of(row)}: {problem}.")

    def is_words(self, column: int) -> bool:
        """Whether the column has text, and no digit in any of it."""
        cells = self.cells[column]
        if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
            return False
        if any(map(str.isdigit, cells[-1].as_py() or "")):
            return False
        words = {label.lower() for label in self.labels(column)[1]}.difference(BLANKS)
        return bool(words) and not any(word[0] == "#" or re.search(r"\d", word) for word in words)

    def numbers(self, *columns: int) -> list[Floats]:
        """The columns as numbers, NaN where blank. A file has one decimal mark."""
        try:
            values, self._decimal = parse_numbers(
                [self.cells[column] for column in columns], self._decimal, self.trust_point
            )
        except CellError as error:
            raise self.error(error.row, str(error), columns[error.column]) from None
        return values

    def numbers_or_blanks(self, column: int) -> tuple[Floats, Mask]:
        """The column with NaN for each cell that is no number, and which cells those are."""
        return parse_numbers_or_blanks(self.cells[column], self._decimal or ".")

    def dates(self, *columns: int, daily: bool = False, blanks: bool = False) -> list[Days]:
        """The columns as dates, in one order of day and month. `blanks` allows NaT."""
        cells = [self.cells[column] for column in columns]
        if len(cells) > 1:
            cells = [pa.concat_arrays([column.cast(pa.string()) for column in cells])]
        try:
            days = parse_dates(cells[0], self.options.date_order, daily)
            if not blanks and np.isnat(days).any():
                raise CellError(int(np.isnat(days).argmax()), "is not a date")
        except CellError as error:
            column, row = divmod(error.row, len(self))
            raise self.error(row, str(error), columns[column]) from None
        return np.split(days, len(columns))

    def labels(self, column: int) -> tuple[Ints, list[str]]:
        """The column as text: a code for each row, and the text of each code."""
        encoded = self.cells[column].dictionary_encode(null_encoding="encode")
        written = encoded.dictionary.cast(pa.string()).fill_null("").to_pylist()
        code_of: dict[str, int] = {}
        merged = [code_of.setdefault(tidy_text(text), len(code_of)) for text in written]
        return np.array(merged, dtype=np.int64)[encoded.indices.to_numpy()], list(code_of)

    def symbol_labels(self, column: int) -> tuple[Ints, list[str]]:
        """Like `labels`, for a column in which every cell must be a symbol."""
        codes, symbols = self.labels(column)
        for code, symbol in enumerate(symbols):
            if problem := symbol_problem(symbol):
                raise self.error(int((codes == code).argmax()), problem, column)
        return codes, symbols

    def text(self, column: int) -> AnyArray:
        """The column as an array of str."""
        codes, labels = self.labels(column)
        return np.array(labels, dtype=object)[codes]

    def symbols(self) -> AnyArray:
        """The symbol column as an array of str."""
        codes, symbols = self.symbol_labels(self.need("symbol"))
        return np.array(symbols, dtype=object)[codes]
