"""Reads prices from files, folders, globs and DataFrames."""

import glob
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from plugfolio.data.assembly import assemble
from plugfolio.data.bars import Bars, read_bars
from plugfolio.data.limits import require_files_within_limit
from plugfolio.data.prices import Prices
from plugfolio.errors import InputError, listing
from plugfolio.tables.reading import TABLE_SUFFIXES, read_table, table_from_frame
from plugfolio.tables.symbols import tidy_text
from plugfolio.tables.table import TableOptions

_NEVER_PRICES = (".md", ".toml", ".py", ".ipynb", ".pdf", ".png")


def read_prices(
    paths: str | Path | Sequence[str | Path],
    options: TableOptions | None = None,
    lot_size: float | None = None,
) -> Prices:
    """Read every price file that the paths, folders or globs name."""
    files, skipped = price_files(paths)
    require_files_within_limit(files)

    def read(file: Path) -> Bars:
        return read_bars(read_table(file, options), tidy_text(file.stem), lot_size)

    # Arrow parses outside the GIL. The first fault in file order ends the rest.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        prices = assemble(list(pool.map(read, files)))
    finally:
        pool.shutdown(cancel_futures=True)
        pa.default_memory_pool().release_unused()  # Or Arrow keeps what parsing needed.
    if skipped:
        note = f"Files of other kinds were not read: {listing(file.name for file in skipped)}."
        return replace(prices, notes=(*prices.notes, note))
    return prices


def prices_from_frame(frame: pd.DataFrame, source: str = "The DataFrame") -> Prices:
    """Read a DataFrame that is long (date, symbol, close, ...) or wide (a column a symbol)."""
    if frame.empty:
        raise InputError(f"{source} is empty.")
    # A copy, since the caller may change the frame later.
    return assemble([read_bars(table_from_frame(frame, source, TableOptions()), None)], copy=True)


def price_files(paths: str | Path | Sequence[str | Path]) -> tuple[list[Path], list[Path]]:
    """The tables that the paths, folders or globs name, and the other files that they hold."""
    named = map(Path, [paths] if isinstance(paths, str | Path) else paths)
    found = [([path], []) if path.is_file() else _files_at(path) for path in named]
    tables = dict.fromkeys(file for files, _ in found for file in files)
    return list(tables), [file for _, others in found for file in others if file not in tables]


def _files_at(path: Path) -> tuple[list[Path], list[Path]]:
    if path.is_dir():
        found, nothing = list(path.rglob("*")), f"The folder {path} holds no price file."
        found = [file for file in found if not any(map(_is_hidden, file.relative_to(path).parts))]
    else:
        # The part that exists is taken literally, since a folder's name may hold brackets.
        root = next(parent for parent in path.absolute().parents if parent.exists())
        pattern = str(path.absolute().relative_to(root))
        found = [root / name for name in glob.glob(pattern, root_dir=root, recursive=True)]  # noqa: PTH207
        is_pattern = glob.escape(pattern) != pattern
        nothing = f"No file matches {path}." if is_pattern else f"The file {path} does not exist."
    files = sorted(file for file in found if not _is_hidden(file.name) and file.is_file())
    if not (tables := [file for file in files if file.suffix.lower() in TABLE_SUFFIXES]):
        raise InputError(nothing)
    return tables, [f for f in files if f.suffix.lower() not in (*TABLE_SUFFIXES, *_NEVER_PRICES)]


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # ~$ is the lock file of an open workbook.
