"""Reads prices from files, folders, globs and DataFrames."""

import glob
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa

from plugfolio.data.assembly import assemble
from plugfolio.data.bars import Bars, read_bars
from plugfolio.data.limits import require_files_within_limit
from plugfolio.data.prices import Prices
from plugfolio.errors import InputError
from plugfolio.tables.reading import TABLE_SUFFIXES, read_table, table_from_frame
from plugfolio.tables.symbols import tidy_text
from plugfolio.tables.table import TableOptions


def read_prices(
    paths: str | Path | Sequence[str | Path],
    options: TableOptions | None = None,
    lot_size: float | None = None,
) -> Prices:
    """Read every price file that the paths, folders or globs name."""
    files = price_files(paths)
    require_files_within_limit(files)

    def read(file: Path) -> Bars:
        return read_bars(read_table(file, options), tidy_text(file.stem), lot_size)

    # Arrow parses outside the GIL. The first fault in file order ends the rest.
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
    try:
        return assemble(list(pool.map(read, files)))
    finally:
        pool.shutdown(cancel_futures=True)
        pa.default_memory_pool().release_unused()  # Or Arrow keeps what parsing needed.


def prices_from_frame(frame: pd.DataFrame, source: str = "The DataFrame") -> Prices:
    """Read a DataFrame that is long (date, symbol, close, ...) or wide (a column a symbol)."""
    if frame.empty:
        raise InputError(f"{source} is empty.")
    return assemble([read_bars(table_from_frame(frame, source, TableOptions()), None)])


def price_files(paths: str | Path | Sequence[str | Path]) -> list[Path]:
    """The files that the paths, folders or globs name."""
    named = [paths] if isinstance(paths, str | Path) else paths
    return list(dict.fromkeys(file for path in named for file in _files_at(Path(path))))


def _files_at(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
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
    files = sorted(
        file
        for file in found
        if file.suffix.lower() in TABLE_SUFFIXES and not _is_hidden(file.name) and file.is_file()
    )
    if not files:
        raise InputError(nothing)
    return files


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$"))  # ~$ is the lock file of an open workbook.
