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
from plugfolio.settings import names_a_path
from plugfolio.tables.delimited import copy_rows
from plugfolio.tables.reading import PARQUET_SUFFIXES, SPREADSHEET_SUFFIXES, read_table


def scrambled_after(prices: Prices, day: pd.Timestamp, seed: int) -> Prices:
    """Each symbol's later days in another order, and on a random walk of their own."""
    rng, first = np.random.default_rng(seed), int(prices.dates.searchsorted(day, side="right"))
    days, symbols = len(prices.dates) - first, len(prices.symbols)
    # Gaps stay in place, since one in the benchmark would stop a run that is honest.
    bars = [values[first:] for name, values in prices.columns.items() if name in PRICE_COLUMNS]
    gap, order = np.isnan(bars).all(axis=0), np.zeros((days, symbols), dtype=np.int64)
    shuffled = (rng.random(gap.shape) + gap).argsort(axis=0)
    np.put_along_axis(order, gap.argsort(axis=0, kind="stable"), shuffled, axis=0)
    walk = np.exp(rng.normal(0, 0.03, (days, symbols)).cumsum(axis=0))
    columns = {}
    for name, values in prices.columns.items():
        later = np.take_along_axis(values[first:], order, axis=0)
        columns[name] = np.vstack(
            [values[:first], later * walk if name in PRICE_COLUMNS else later]
        )
    return replace(prices, columns=columns)


def with_files_cut(value: Any, day: pd.Timestamp, scratch: Path, whole: list[Path]) -> Any:
    """A component whose parameters name copies of its dated tables that end on `day`.

    The files that cannot be cut are added to `whole`.
    """
    if isinstance(value, Component):
        fields = {
            key: with_files_cut(vars(value)[key], day, scratch, whole)
            for key in type(value).model_fields
        }
        return value.model_construct(set(value.model_fields_set), **fields)
    if type(value) in (list, tuple):
        return type(value)(with_files_cut(item, day, scratch, whole) for item in value)
    if type(value) is dict:
        return {key: with_files_cut(item, day, scratch, whole) for key, item in value.items()}
    if not names_a_path(value) or not (path := Path(value)).exists():
        return value
    copy = scratch / str(len(list(scratch.iterdir()))) / path.name
    copy.parent.mkdir()
    if path.is_dir():
        shutil.copytree(
            path, copy, copy_function=lambda a, b: _copy_until(Path(a), Path(b), day, whole)
        )
    else:
        _copy_until(path, copy, day, whole)
    return type(value)(copy)


def _copy_until(path: Path, copy: Path, day: pd.Timestamp, whole: list[Path]) -> None:
    import pyarrow.parquet

    try:
        table = read_table(path)
        known = table.dates(date_column(table))[0] <= day.to_datetime64()
    except InputError:  # It is no table with dates.
        known = None
    if known is None or not known.any() or path.suffix.lower() in SPREADSHEET_SUFFIXES:
        whole.append(path)
        shutil.copyfile(path, copy)
    elif path.suffix.lower() in PARQUET_SUFFIXES:
        pyarrow.parquet.write_table(pyarrow.parquet.read_table(path).filter(known), copy)
    else:
        copy_rows(path, copy, known)
