"""Refuses data that would not fit in memory, before reading it."""

import re
from collections.abc import Sequence
from pathlib import Path

from plugfolio.errors import InputError
from plugfolio.tables.names import NAMES_OF_ROLE, folded
from plugfolio.tables.reading import PARQUET_SUFFIXES, SPREADSHEET_SUFFIXES

MOST_SYMBOL_DAYS = 100_000_000
_SAMPLE_BYTES = 1 << 18
# The rows of a text file are estimated from its start, so a file near the limit gets the benefit.
_ESTIMATE_MARGIN = 1.25


def require_within_limit(symbol_days: float) -> None:
    """Raise if dates x symbols is above the limit."""
    if symbol_days > MOST_SYMBOL_DAYS:
        raise InputError(
            f"The data spans about {symbol_days / 1e6:,.0f} million symbol-days (dates x symbols), "
            f"and the limit is {MOST_SYMBOL_DAYS // 10**6} million. Use fewer symbols or years."
        )


def require_files_within_limit(paths: Sequence[Path]) -> None:
    """Judge by Parquet's metadata and by the size of text files."""
    parquet = [path for path in paths if path.suffix.lower() in PARQUET_SUFFIXES]
    text = [p for p in paths if p.suffix.lower() not in PARQUET_SUFFIXES + SPREADSHEET_SUFFIXES]
    total = float(sum(map(_parquet_symbol_days, parquet)))
    if sum(path.stat().st_size for path in text) > MOST_SYMBOL_DAYS:
        step = max(len(text) // 200, 1)
        bytes_sampled = sum(path.stat().st_size for path in text[::step])
        share = bytes_sampled / sum(path.stat().st_size for path in text)
        total += sum(map(_text_symbol_days, text[::step])) / share / _ESTIMATE_MARGIN
    require_within_limit(total)


def _parquet_symbol_days(path: Path) -> int:
    import pyarrow.parquet

    try:
        metadata = pyarrow.parquet.read_metadata(path)
    except (OSError, pyarrow.ArrowException):
        return 0  # Reading it will name the fault.
    return int(metadata.num_rows * _symbols_a_row(metadata.schema.names))


def _text_symbol_days(path: Path) -> float:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    lines = sample.decode("latin-1").splitlines() or [""]
    header = max((re.split("[,;\t|]", line) for line in lines[:10]), key=len)
    return path.stat().st_size / max(len(sample), 1) * len(lines) * _symbols_a_row(header)


def _symbols_a_row(names: Sequence[str]) -> int:
    """A table with more columns than any vendor gives one bar has a symbol in each."""
    if len(names) < 30:
        return 1
    closes = sum(folded(name.split(",")[0]) == "close" for name in names)
    is_long = any(folded(name) in NAMES_OF_ROLE["symbol"] for name in names)
    return closes or (1 if is_long else len(names) - 1)
