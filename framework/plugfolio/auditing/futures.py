"""Other futures: the data cut off after a day, or scrambled."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.components.base import Component
from plugfolio.data.layout import date_column
from plugfolio.data.prices import PRICE_COLUMNS, Prices
from plugfolio.errors import InputError
from plugfolio.tables.delimited import copy_rows
from plugfolio.tables.reading import PARQUET_SUFFIXES, SPREADSHEET_SUFFIXES, read_table


def scrambled_after(prices: Prices, day: pd.Timestamp, seed: int) -> Prices:
    """Each symbol's later days in another order, and on a random walk of their own."""
    rng, first = np.random.default_rng(seed), int(prices.dates.searchsorted(day, side="right"))
    days, symbols = len(prices.dates) - first, len(prices.symbols)
    order = rng.permuted(np.tile(np.arange(days)[:, None], symbols), axis=0)
    walk = np.exp(rng.normal(0, 0.03, (days, symbols)).cumsum(axis=0))
    columns = {}
    for name, values in prices.columns.items():
        later = np.take_along_axis(values[first:], order, axis=0)
        columns[name] = np.vstack(
            [values[:first], later * walk if name in PRICE_COLUMNS else later]
        )
    return replace(prices, columns=columns)


def with_files_cut(value: Any, day: pd.Timestamp, scratch: Path) -> Any:
    """A component whose parameters name copies of its dated tables that end on `day`."""
    if isinstance(value, Component):
        fields = {
            key: with_files_cut(vars(value)[key], day, scratch) for key in type(value).model_fields
        }
        return value.model_construct(set(value.model_fields_set), **fields)
    if type(value) in (list, tuple):
        return type(value)(with_files_cut(item, day, scratch) for item in value)
    if type(value) is dict:
        return {key: with_files_cut(item, day, scratch) for key, item in value.items()}
    if not isinstance(value, Path) or not value.exists():
        return value
    copy = scratch / str(len(list(scratch.iterdir()))) / value.name
    copy.parent.mkdir()
    if value.is_dir():
        shutil.copytree(value, copy, copy_function=lambda a, b: _copy_until(Path(a), Path(b), day))
    else:
        _copy_until(value, copy, day)
    return copy


def _copy_until(path: Path, copy: Path, day: pd.Timestamp) -> None:
    import pyarrow.parquet

    try:
        table = read_table(path)
        known = table.dates(date_column(table))[0] <= day.to_datetime64()
    except InputError:  # It is no table with dates.
        known = None
    if known is None or not known.any() or path.suffix.lower() in SPREADSHEET_SUFFIXES:
        shutil.copyfile(path, copy)
    elif path.suffix.lower() in PARQUET_SUFFIXES:
        pyarrow.parquet.write_table(pyarrow.parquet.read_table(path).filter(known), copy)
    else:
        copy_rows(path, copy, known)
