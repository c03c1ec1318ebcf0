"""The Python twins of `data check` and `data convert`."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from plugfolio.data.prices import Prices
from plugfolio.data.quality import QualityReport, check_prices
from plugfolio.data.reading import price_files, prices_from_frame, read_prices
from plugfolio.errors import InputError
from plugfolio.output.csv_files import write_csv
from plugfolio.output.folders import replacing_file
from plugfolio.tables.reading import PARQUET_SUFFIXES
from plugfolio.tables.table import TableOptions

PricesLike = str | Path | Sequence[str | Path] | pd.DataFrame | Prices


def data_check(
    data: PricesLike, options: TableOptions | None = None, lot_size: float | None = None
) -> QualityReport:
    """Each symbol's span, gaps, stale runs, suspect jumps and dividends."""
    return check_prices(_as_prices(data, options, lot_size))


def data_convert(
    data: PricesLike,
    out: str | Path | None = None,
    options: TableOptions | None = None,
    lot_size: float | None = None,
    overwrite: bool = False,
    extra_columns: bool = False,
) -> pd.DataFrame:
    """The prices in long form, written to `out` if that names a .csv or .parquet file."""
    if out is not None:
        _require_writable(Path(out), data, overwrite)
    prices = _as_prices(data, options, lot_size)
    frame = prices.to_frame(extra_columns)
    if out is not None:
        with replacing_file(Path(out)) as draft:
            if Path(out).suffix.lower() == ".csv":
                write_csv(frame, draft)
            else:
                frame.to_parquet(draft, index=False)
    frame.attrs["warnings"] = list(prices.notes)
    return frame


def _as_prices(data: PricesLike, options: TableOptions | None, lot_size: float | None) -> Prices:
    if isinstance(data, Prices):
        return data
    if isinstance(data, pd.DataFrame):
        return prices_from_frame(data)
    return read_prices(data, options, lot_size)


def _require_writable(out: Path, data: PricesLike, overwrite: bool) -> None:
    if out.suffix.lower() not in (".csv", *PARQUET_SUFFIXES):
        raise InputError(f"{out} must end in .csv or .parquet.")
    if not out.exists():
        return
    if not isinstance(data, Prices | pd.DataFrame) and any(map(out.samefile, price_files(data)[0])):
        raise InputError(f"{out} is one of the files to convert. Name another.")
    if not overwrite:
        raise InputError(f"{out} exists already. Name a new file, or add --overwrite.")
