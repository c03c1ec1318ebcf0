"""Finds the header among the first rows of a file, below any title."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from plugfolio.tables.names import KNOWN_NAMES, NAMES_OF_ROLE, folded
from plugfolio.tables.symbols import tidy_text

ROWS_SEARCHED = 50


@dataclass(frozen=True)
class Header:
    """A file's column names, and how many of its non-empty rows come before the data."""

    names: list[str]
    tickers: list[str] | None
    rows_before_data: int
    confidence: tuple[bool, int, int]
    """Orders the headers that different separators give; larger is likelier."""


def find_header(rows: Sequence[Sequence[str]], chosen_names: Collection[str]) -> Header:
    """The likeliest header in `rows`, which holds no empty row."""
    known = KNOWN_NAMES | {folded(name) for name in chosen_names}
    widths = [_width(row) for row in rows]
    usual_width = sorted(widths)[len(widths) * 3 // 4]

    def confidence(index: int) -> tuple[bool, int, int]:
        # A title or a line of export details is narrower than the table under it.
        wide_enough = widths[index] >= min(usual_width, widths[min(index + 1, len(rows) - 1)])
        wide_enough &= 2 * widths[index] > usual_width
        recognised = {folded(cell) for cell in rows[index] if not cell[:1].isdigit()} & known
        return (
            wide_enough or len(recognised) > 2,
            len(recognised),
            widths[index] if recognised else 0,
        )

    index = max(range(len(rows)), key=confidence)
    for top in range(max(index - 2, 0), min(index + 1, len(rows) - 1)):
        if header := _two_levels(rows, top):
            return header
    names = [tidy_text(cell) for cell in rows[index]]
    wide_enough, recognised, _ = confidence(index)
    return Header(names, None, index + 1, (wide_enough and len(names) > 1, recognised, len(names)))


def _width(row: Sequence[str]) -> int:
    return max(index for index, cell in enumerate(row) if cell.strip()) + 1


def _two_levels(rows: Sequence[Sequence[str]], top: int) -> Header | None:
    """A row of fields and a row of symbols, in either order, as pandas writes a MultiIndex."""
    levels = [[tidy_text(cell) for cell in row] for row in rows[top : top + 2]]
    third = rows[top + 2] if top + 2 < len(rows) else []
    index_row = bool(third) and _width(third) == 1 and folded(third[0]) in NAMES_OF_ROLE["date"]
    labelled = {folded(level[0]) for level in levels} == {"price", "ticker"}
    if len(levels[0]) != len(levels[1]) or not (index_row or labelled):
        return None
    # Spreadsheets merge the cells of the outer level, which leaves all but the first empty.
    for column in range(2, len(levels[0])):
        if levels[1][column]:
            levels[0][column] = levels[0][column] or levels[0][column - 1]
    fields, tickers = sorted(levels, key=share_of_known_names, reverse=True)
    return Header(["date", *fields[1:]], tickers, top + 2 + index_row, (True, 99, len(fields)))


def share_of_known_names(names: Sequence[str]) -> float:
    """Tells a level of fields from a level of symbols. The first column is the index."""
    return sum(folded(name) in KNOWN_NAMES for name in names[1:]) / max(len(names) - 1, 1)
