"""Reads one table of prices, long, wide or for one symbol, as a list of bars."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plugfolio.arrays import Days, Floats, Ints
from plugfolio.data import layout
from plugfolio.data.daily import require_daily
from plugfolio.data.prices import BAR_COLUMNS, PRICE_COLUMNS
from plugfolio.errors import InputError
from plugfolio.tables.names import NAMES_OF_ROLE, folded
from plugfolio.tables.symbols import symbol_problem
from plugfolio.tables.table import Table

# tushare and akshare count volume in lots of 100. Each is known by a pair of its headings.
_HEADINGS_OF_LOTS = ({"vol", "tscode"}, {"成交量", "换手率"})
# yfinance's history() lists these beside closes that include them already.
_HEADINGS_OF_ADJUSTED = {"dividends", "stocksplits"}
_NAMES_OF_BARS = {
    name
    for role in ("date", "symbol", *BAR_COLUMNS, "adj_open", "adj_high", "adj_low", "adj_volume")
    for name in NAMES_OF_ROLE[role]
}


@dataclass(frozen=True, eq=False)
class Bars:
    """One entry for each date and symbol in a table."""

    days: Days
    codes: Ints
    """Positions in `symbols`."""
    symbols: list[str]
    columns: dict[str, Floats]
    source: str
    place_of: Callable[[int], str]
    notes: list[str]


def read_bars(table: Table, own_symbol: str | None, lot_size: float | None = None) -> Bars:
    """`own_symbol` names the prices if the table does not."""
    date_column = layout.date_column(table)
    table = layout.with_symbols_from_headings(table, date_column)
    (days,) = table.dates(date_column, daily=True)
    has_close, notes = layout.has_close(table), list[str]()
    if table.tickers is not None or not has_close:
        symbols, columns = _side_by_side(table, date_column, has_close)
        codes = np.repeat(np.arange(len(symbols)), len(table))
        require_daily(table, date_column, days, np.zeros(len(table), dtype=np.int64))
        days = np.tile(days, len(symbols))
    else:
        codes, symbols = _symbols_of_rows(table, own_symbol)
        require_daily(table, date_column, days, codes)
        columns = _columns_of_rows(table)
        extras, notes = _extra_columns(table, date_column)
        columns = extras | columns

    headings = {folded(name) for name in table.names}
    if "volume" in columns:
        in_lots = any(pair <= headings for pair in _HEADINGS_OF_LOTS)
        if (shares_a_lot := lot_size or (100 if in_lots else 1)) != 1:
            columns["volume"] = columns["volume"] * shares_a_lot
    _complete_close(table, columns)
    rows, place_of = len(table), table.place_of
    bars = Bars(days, codes, symbols, columns, table.source, lambda at: place_of(at % rows), notes)
    if (
        "adj_close" not in columns
        and headings >= _HEADINGS_OF_ADJUSTED
        and _splits_are_applied(bars)
    ):
        columns["adj_close"] = columns["close"]
    return bars


def _symbols_of_rows(table: Table, own_symbol: str | None) -> tuple[Ints, list[str]]:
    column = table.find("symbol")
    if column is None:
        # A DataFrame's index of dates and symbols may have no names.
        unnamed = [index for index, name in enumerate(table.names) if not name]
        column = unnamed[1] if own_symbol is None and len(unnamed) > 1 else None
    if column is not None:
        return table.symbol_labels(column)
    if own_symbol is None:
        return table.symbol_labels(table.need("symbol"))
    if problem := symbol_problem(own_symbol):
        raise InputError(f"{table.source}: the file's name is its symbol, and it {problem}.")
    return np.broadcast_to(np.int64(0), len(table)), [own_symbol]


def _columns_of_rows(table: Table) -> dict[str, Floats]:
    found = {role: table.find(role) for role in BAR_COLUMNS}
    if found["close"] is None:
        # With no raw close to scale them by, only adjusted opens and so on can be used.
        for role in ("open", "high", "low", "volume"):
            adjusted = table.find(f"adj_{role}")
            found[role] = found[role] if adjusted is None else adjusted
        if table.find("adj_open") is not None:
            found["close"] = found["adj_close"]
    roles = {role: column for role, column in found.items() if column is not None}
    columns = dict(zip(roles, table.numbers(*roles.values()), strict=True))
    for role, values in columns.items():
        _require_positive(table, role, roles[role], values)
    return columns


def _extra_columns(table: Table, date_column: int) -> tuple[dict[str, Floats], list[str]]:
    """The other columns that hold numbers, and a note on each that holds something else too.

    Each cell is judged alone, so that a later one cannot decide whether an earlier one counts.
    """
    used = {date_column, *map(table.find, ("symbol", *BAR_COLUMNS))}
    columns, notes = {}, []
    for column, name in enumerate(table.names):
        if column in used or folded(name) in _NAMES_OF_BARS or layout.is_nameless(name):
            continue
        values, unreadable = table.numbers_or_blanks(column)
        if (key := re.sub(r"\W+", "_", name.casefold()).strip("_")) and not np.isnan(values).all():
            columns[key] = values
            if unreadable.any():
                error = table.error(
                    int(unreadable.argmax()), "is no number and counts as blank", column
                )
                notes.append(str(error).replace(table.source, Path(table.source).name))
    return columns, notes


def _splits_are_applied(bars: Bars) -> bool:
    """Whether no close falls by the ratio of the split that is listed beside it."""
    ratios, close = bars.columns.get("stock_splits", np.zeros(0)), bars.columns["close"]
    for entry in np.flatnonzero((ratios > 0) & (np.abs(ratios - 1) > 0.2)):
        earlier = (bars.codes == bars.codes[entry]) & (bars.days < bars.days[entry]) & (close > 0)
        if earlier.any():
            fall = np.log(close[earlier][bars.days[earlier].argmax()] / close[entry])
            if fall / np.log(ratios[entry]) > 0.75:
                return False
    return True


def _side_by_side(
    table: Table, date_column: int, has_close: bool
) -> tuple[list[str], dict[str, Floats]]:
    """A table with a column for each symbol, or for each field and symbol."""
    headings = table.tickers or table.names
    if table.tickers is not None and has_close:
        by_role = {role: found for role in BAR_COLUMNS if (found := table.find_all(role))}
    else:
        by_role = {"close": layout.columns_of_closes(table, date_column)}
    needed = [column for columns in by_role.values() for column in columns]
    numbers = dict(zip(needed, table.numbers(*needed), strict=True))
    code_of = {
        symbol: code for code, symbol in enumerate(dict.fromkeys(headings[c] for c in needed))
    }
    for symbol in code_of:
        if problem := symbol_problem(symbol):
            raise InputError(f"{table.source}: the heading {symbol!r} {problem}.")
    stacked = {}
    for role, columns in by_role.items():
        values = np.full((len(code_of), len(table)), np.nan)
        seen = set()
        for column in columns:
            symbol = headings[column]
            if symbol in seen and not np.array_equal(
                values[code_of[symbol]], numbers[column], True
            ):
                raise InputError(f"{table.source} has two different columns for {symbol}.")
            seen.add(symbol)
            _require_positive(table, role, column, numbers[column])
            values[code_of[symbol]] = numbers[column]
        stacked[role] = values.ravel()
    return list(code_of), stacked


def _require_positive(table: Table, role: str, column: int, values: Floats) -> None:
    is_price = role in PRICE_COLUMNS
    wrong = values <= 0 if is_price else values < 0
    if wrong.any():
        problem = "is not a price above zero" if is_price else "is a negative volume"
        raise table.error(int(wrong.argmax()), f"{problem}. Leave it blank if unknown", column)


def _complete_close(table: Table, columns: dict[str, Floats]) -> None:
    """An adjusted close stands in for the close, if no raw price needs scaling."""
    if "adj_close" not in columns:
        return
    adjusted = columns["adj_close"]
    close = columns.get("close", np.full_like(adjusted, np.nan))
    lacking = np.isnan(close) & ~np.isnan(adjusted)
    if lacking.any():
        for role in ("open", "high", "low"):
            if role in columns and (mixed := lacking & ~np.isnan(columns[role])).any():
                raise table.error(
                    int(mixed.argmax()) % len(table),
                    f"there is an adjusted close but no close, so the {role} cannot be adjusted",
                )
        close = np.where(lacking, adjusted, close)
    columns["close"] = close
