"""Joins the bars of many tables into one set of prices."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats, Ints
from plugfolio.data.bars import Bars
from plugfolio.data.limits import require_within_limit
from plugfolio.data.prices import BAR_COLUMNS, Prices
from plugfolio.errors import InputError, counted
from plugfolio.tables.symbols import comparable


def assemble(tables: Sequence[Bars], copy: bool = False) -> Prices:
    """Rows that repeat are harmless. Rows that disagree are an error.

    Without `copy`, the prices may share the tables' memory.
    """
    symbols = sorted({symbol for bars in tables for symbol in bars.symbols})
    position = {symbol: index for index, symbol in enumerate(symbols)}
    days = [bars.days.view(np.int64) for bars in tables]
    first = min(own.min() for own in days)
    occurs = np.zeros(max(own.max() for own in days) - first + 1, dtype=bool)
    for own in days:
        occurs[own - first] = True
    dates = pd.DatetimeIndex((np.flatnonzero(occurs) + first).astype("M8[D]")).as_unit("us")
    require_within_limit(len(dates) * len(symbols))

    # Filled in the order of the files' rows, date by date or symbol by symbol, which is quickest.
    by_date = len(days[0]) > 1 and days[0][-1] == days[0][-2]
    symbol_step, date_step = (1, len(symbols)) if by_date else (len(dates), 1)
    start_of_day = (occurs.cumsum() - 1) * date_step
    cells = [start_of_day[own - first] for own in days]
    for bars, own in zip(tables, cells, strict=True):
        own += np.array([position[symbol] * symbol_step for symbol in bars.symbols])[bars.codes]
    taken = np.zeros(len(symbols) * len(dates), dtype=bool)
    for own in cells:
        taken[own] = True
    repeats = int(np.count_nonzero(taken)) < sum(map(len, cells))
    in_place = len(tables) == 1 and taken.all() and (cells[0][1:] > cells[0][:-1]).all()

    columns = {}
    for name in sorted({name for bars in tables for name in bars.columns}, key=_bar_columns_first):
        merged = (
            tables[0].columns[name]
            if in_place
            else _merge(name, tables, cells, len(taken), repeats)
        )
        if name == "close" or not np.isnan(merged).all():
            grid = merged.reshape((len(dates), len(symbols)), order="C" if by_date else "F")
            columns[name] = np.array(grid, order="C", copy=(copy and in_place) or None)
            columns[name].setflags(write=False)
    if np.isnan(columns["close"]).all():
        raise InputError(f"{tables[0].source} holds no price: every close is blank.")
    notes = [note for bars in tables for note in bars.notes]
    more = [f"{counted(len(notes) - 1, 'more column')} had such cells."] if notes[1:] else []
    prices = Prices(dates, pd.Index(symbols, dtype=object), columns, notes=(*notes[:1], *more))
    _refuse_misspelt_symbols(prices)
    return prices


def _bar_columns_first(name: str) -> tuple[int, str]:
    return (BAR_COLUMNS.index(name) if name in BAR_COLUMNS else len(BAR_COLUMNS), name)


def _merge(
    name: str, tables: Sequence[Bars], cells: Sequence[Ints], size: int, repeats: bool
) -> Floats:
    having = [(bars, own) for bars, own in zip(tables, cells, strict=True) if name in bars.columns]
    merged = np.full(size, np.nan)
    for bars, own in having:
        given = ~np.isnan(bars.columns[name]) if repeats else slice(None)
        merged[own[given]] = bars.columns[name][given]
    for bars, own in having if repeats else ():
        values = bars.columns[name]
        if (differs := (merged[own] != values) & ~np.isnan(values)).any():
            entry = int(differs.argmax())
            cell = own[entry]
            other, other_entry = next(
                (other, int(hits.argmax()))
                for other, theirs in having
                if (hits := (theirs == cell) & (other.columns[name] == merged[cell])).any()
            )
            elsewhere = "" if other is bars else f"{other.source}, "
            raise InputError(
                f"{bars.source}, {bars.place_of(entry)}: {bars.symbols[bars.codes[entry]]} on "
                f"{bars.days[entry]} has {name} {values[entry]:.12g}, which conflicts with "
                f"{merged[cell]:.12g} in {elsewhere}{other.place_of(other_entry)}. "
                "A symbol has one daily bar for each date."
            )
    return merged


def _refuse_misspelt_symbols(prices: Prices) -> None:
    """Two spellings that never share a date are one stock, which would be read as two."""
    alike: dict[str, list[int]] = {}
    for column, symbol in enumerate(prices.symbols):
        alike.setdefault(comparable(symbol), []).append(column)
    for columns in alike.values():
        for pair in combinations(columns, 2):
            if np.isnan(prices.columns["close"][:, pair]).any(axis=1).all():
                one, other = prices.symbols[list(pair)]
                raise InputError(
                    f"The symbols '{one}' and '{other}' look like one stock spelt two ways. "
                    "Use one spelling, or names that differ by more."
                )
