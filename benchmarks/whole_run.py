"""GEDMD on the 505 reference stocks, from config to tear sheet, as one process."""

import os
import tempfile
from pathlib import Path

from benchmarks.process import measure


def main() -> None:
    if not (reference := os.environ.get("PLUGFOLIO_REFERENCE_DIR")):
        print("Whole run: skipped, since PLUGFOLIO_REFERENCE_DIR is not set")
        return
    settings = [
        "data.name=files",
        f"data.path={Path(reference, 'data', 'sp500_2021.parquet').resolve()}",
        "backtest.start=2008-01-01",
        "backtest.end=2021-12-31",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        command = ["-m", "plugfolio", "run", "gedmd", "--no-cache", "--out", f"{scratch}/run"]
        seconds, megabytes = measure(*command, *(f"--set={setting}" for setting in settings))
    print(
        f"Whole run, 505 stocks, 2008 to 2021: {seconds:.1f} s, {megabytes:,.0f} MB (target 1,000)"
    )
