"""Writes tables as CSV, with every digit of each number."""

import csv
import io
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv


def write_csv(frame: pd.DataFrame, sink: Path | io.BytesIO) -> None:
    """Write the columns, not the index. Arrow does it many times faster than pandas."""
    columns = [pa.array(values, from_pandas=True) for _, values in frame.items()]
    columns = [c.cast(pa.date32()) if pa.types.is_timestamp(c.type) else c for c in columns]
    texts = [c for c in columns if pa.types.is_string(c.type) or pa.types.is_large_string(c.type)]
    # Arrow quotes all text or none.
    quotes = any(pc.any(pc.match_substring_regex(c.unique(), '[",\r\n]')).as_py() for c in texts)
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(frame.columns)
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if quotes else "none"
    )
    with sink.open("wb") if isinstance(sink, Path) else nullcontext(sink) as file:
        file.write(header.getvalue().encode())
        pyarrow.csv.write_csv(pa.table(columns, names=list(frame.columns)), file, options)


def as_inert_text(frame: pd.DataFrame) -> pd.DataFrame:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    return frame.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
