"""Tells from a price table's headings what each column is."""

import re
from dataclasses import replace

from plugfolio.data.prices import BAR_COLUMNS
from plugfolio.errors import InputError, listing
from plugfolio.tables.names import NAMES_OF_ROLE, folded
from plugfolio.tables.table import Table

# What pandas and spreadsheets call a column that has no name of its own, or only counts rows.
_NAMELESS = re.compile(r"|#|Unnamed: \d+|level_\d+|[Ii]ndex|[Ii]d|[Rr]ow")
_FIELD = r"adj(?:usted)?(?:[ ._]?close)?|open|high|low|close|volume"
_FIELD_AND_SYMBOL = (
    re.compile(rf"(?P<symbol>.+?)[ ._](?P<field>{_FIELD})", re.IGNORECASE),
    re.compile(rf"(?P<field>{_FIELD})[ ._](?P<symbol>.+)", re.IGNORECASE),
)
_FIELD_WORD = re.compile(r"(?<![a-z])(open|high|low|volume|settle|bid|ask)(?![a-z])", re.IGNORECASE)


def is_nameless(heading: str) -> bool:
    return bool(_NAMELESS.fullmatch(heading))


def _could_be_ticker(heading: str) -> bool:
    """LOW, OPEN, DAY and others are tickers as well as headings."""
    return heading.isupper() and len(heading) <= 4 and heading != "DATE"


def date_column(table: Table) -> int:
    """The column named as dates, or else one with no name, as pandas writes its index."""
    nameless = [index for index, name in enumerate(table.names) if is_nameless(name)]
    named = table.find("date")
    if nameless and (named is None or _could_be_ticker(table.names[named])):
        return nameless[0]
    return table.need("date")


def has_close(table: Table) -> bool:
    """Whether a heading says which prices are the closes. If none does, all columns are closes."""
    closes = table.find_all("close") or table.find_all("adj_close")
    if closes and table.tickers is None and "close" not in table.options.columns:
        _refuse_ticker_as_close(table, table.names[closes[0]])
    return bool(closes)


def _refuse_ticker_as_close(table: Table, heading: str) -> None:
    others = [name for name in table.names if name != heading and _could_be_ticker(name)]
    is_bar = any(table.find_all(role) for role in ("symbol", "high", "volume", "adj_close"))
    if _could_be_ticker(heading) and others and not is_bar:
        raise InputError(
            f"{table.source}: the column {heading} could be the close, or a stock like "
            f"{others[0]}. Rename it."
        )


def with_symbols_from_headings(table: Table, dates: int) -> Table:
    """Headings such as AAPL.Close or Close_AAPL, split into a row of fields and one of symbols."""
    if table.tickers is not None or table.find_all("symbol") or has_close(table):
        return table
    named = [c for c, name in enumerate(table.names) if c != dates and not is_nameless(name)]
    for pattern in _FIELD_AND_SYMBOL:
        matches = {c: found for c in named if (found := pattern.fullmatch(table.names[c]))}
        if named and len(matches) == len(named):
            columns = range(len(table.names))
            fields = [matches[c]["field"] if c in matches else "" for c in columns]
            fields = ["adj close" if folded(field) == "adj" else field for field in fields]
            if {"close", *NAMES_OF_ROLE["adj_close"]} & set(map(folded, fields)):
                symbols = [matches[c]["symbol"] if c in matches else "" for c in columns]
                fields[dates] = table.names[dates]
                return replace(table, names=fields, tickers=symbols)
    return table


def columns_of_closes(table: Table, dates: int) -> list[int]:
    """The stocks of a wide table. One that looks like bars without a close is refused."""
    named = [c for c, name in enumerate(table.names) if c != dates and not is_nameless(name)]
    stocks = [column for column in named if not table.is_words(column)]
    headings = [table.names[column] for column in named]
    of_bars = {name for role in (*BAR_COLUMNS, "symbol") for name in NAMES_OF_ROLE[role]}
    fields = [name for name in headings if folded(name) in of_bars or _FIELD_WORD.search(name)]
    if (
        not stocks
        or table.tickers
        or not all(map(_could_be_ticker, fields))
        or {"HIGH", "LOW"} <= set(fields)
        or {"o", "h", "l", "c"} <= set(headings)
    ):
        raise InputError(
            f"{table.source} has no price column among: {listing(table.names, 12)}. "
            'Call it close, or name it in [data] with columns = { close = "..." }.'
        )
    return stocks
