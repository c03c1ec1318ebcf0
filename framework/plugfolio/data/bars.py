"""Reads one table of prices, long, wide or for one symbol, as a list of bars."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from plugfolio.arrays import Days, Floats, Ints
from plugfolio.data.prices import BAR_COLUMNS, PRICE_COLUMNS
from plugfolio.errors import InputError, listing
from plugfolio.tables.names import KNOWN_NAMES, folded
from plugfolio.tables.symbols import symbol_problem
from plugfolio.tables.table import Table

# tushare and akshare count volume in lots of 100. Each is known by a pair of its headings.
_HEADINGS_OF_LOTS = ({"vol", "tscode"}, {"成交量", "换手率"})
# yfinance's history() lists these beside closes that include them already.
_HEADINGS_OF_ADJUSTED = {"dividends", "stocksplits"}
_TICKERS_LIKE_HEADINGS = ("LOW", "OPEN")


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


def read_bars(table: Table, own_symbol: str | None, lot_size: float | None = None) -> Bars:
    """`own_symbol` names the prices if the table does not."""
    date_column = _date_column(table)
    (days,) = table.dates(date_column, daily=True)
    has_close = bool(table.find_all("close") or table.find_all("adj_close"))
    if table.tickers is not None or not has_close:
        symbols, columns = _side_by_side(table, date_column, has_close)
        codes = np.repeat(np.arange(len(symbols)), len(table))
        _require_daily(table, date_column, days, np.zeros(len(table), dtype=np.int64))
        days = np.tile(days, len(symbols))
    else:
        codes, symbols = _symbols_of_rows(table, own_symbol)
        _require_daily(table, date_column, days, codes)
        columns = _columns_of_rows(table, date_column)

    headings = {folded(name) for name in table.names}
    if "volume" in columns:
        in_lots = any(pair <= headings for pair in _HEADINGS_OF_LOTS)
        if (shares_a_lot := lot_size or (100 if in_lots else 1)) != 1:
            columns["volume"] = columns["volume"] * shares_a_lot
    if "adj_close" not in columns and headings >= _HEADINGS_OF_ADJUSTED:
        columns["adj_close"] = columns["close"]
    rows, place_of_row = len(table), table.place_of
    _complete_close(table, columns)
    return Bars(days, codes, symbols, columns, table.source, lambda at: place_of_row(at % rows))


def _date_column(table: Table) -> int:
    """The column named as dates, or else one with no name, as pandas writes its index."""
    unnamed = [index for index, name in enumerate(table.names) if folded(name) in ("", "index")]
    named = table.find("date")
    # DAY is also a ticker, so a column of that name gives way to an unnamed one.
    if unnamed and (named is None or table.names[named] == "DAY"):
        return unnamed[0]
    return table.need("date")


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


def _columns_of_rows(table: Table, date_column: int) -> dict[str, Floats]:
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
    used = {date_column, table.find("symbol"), *roles.values()}
    for column, name in enumerate(table.names):
        if column not in used and folded(name) and folded(name) not in KNOWN_NAMES - {"score"}:
            with suppress(InputError):  # A column of text is no data for a model.
                key = re.sub(r"\W+", "_", name.casefold()).strip("_")
                columns.setdefault(key, table.numbers(column)[0])
    return columns


def _side_by_side(
    table: Table, date_column: int, has_close: bool
) -> tuple[list[str], dict[str, Floats]]:
    """A table with a column for each symbol, or for each field and symbol."""
    headings = table.tickers or table.names
    if table.tickers is not None and has_close:
        by_role = {role: found for role in BAR_COLUMNS if (found := table.find_all(role))}
    else:
        _refuse_bars_without_close(table)
        named = [column for column, name in enumerate(headings) if name and column != date_column]
        by_role = {"close": [column for column in named if not table.is_words(column)] or named}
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


def _refuse_bars_without_close(table: Table) -> None:
    roles = ("open", "high", "low", "volume", "symbol")
    headings = {table.names[column] for role in roles for column in table.find_all(role)}
    too_narrow = sum(map(bool, table.names)) < 2 and table.find_all("date")
    if headings.difference(_TICKERS_LIKE_HEADINGS) or too_narrow or table.tickers:
        raise InputError(
            f"{table.source} has no price column among: {listing(table.names, 12)}. "
            'Call it close, or name it in [data] with columns = { close = "..." }.'
        )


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


def _require_daily(table: Table, date_column: int, days: Days, codes: Ints) -> None:
    ordered = np.sort(days.view(np.int64))
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(distinct) > 2 and (gap := np.median(np.diff(distinct))) >= 6:
        raise InputError(
            f"{table.source}, from {table.place_of(0)}: the bars are not daily; "
            f"they are about {gap:.0f} days apart."
        )
    stamps = table.cells[date_column]
    if len(distinct) == len(days) or pa.types.is_date(stamps.type):
        return
    if len(stamps.unique()) > len(distinct):
        stamp_codes, texts = table.labels(date_column)
        order = np.lexsort((days, codes))
        same_day = (np.diff(codes[order]) == 0) & (np.diff(days[order].view(np.int64)) == 0)
        has_time = np.array([":" in text or text.isdigit() for text in texts])
        intraday = same_day & (np.diff(stamp_codes[order]) != 0) & has_time[stamp_codes[order[1:]]]
        if intraday.any():
            raise table.error(
                int(order[1:][intraday.argmax()]),
                "is a second bar on one day: the bars are not daily",
                date_column,
            )
