"""500 and 5,000 CSV files of ten years, against a plain pandas loop."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import plugfolio
from benchmarks.process import measure
from benchmarks.timing import race, report
from plugfolio_datafeeds.synthetic import Synthetic

STYLES = {
    "Yahoo style": {},
    "German style": {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"},
}


def plain_pandas(folder: Path, options: dict) -> pd.DataFrame:
    frames = [
        pd.read_csv(path, parse_dates=["date"], **options).assign(symbol=path.stem)
        for path in sorted(folder.iterdir())
    ]
    return pd.concat(frames).pivot(index="date", columns="symbol")


def main() -> None:
    bars = Synthetic(stocks=499, days=2520).prices().to_frame().set_index("date").round(6)
    bars["volume"] = bars["volume"].astype(int)
    with tempfile.TemporaryDirectory() as scratch:
        for style, options in STYLES.items():
            folder = Path(scratch, style)
            folder.mkdir()
            for symbol, own in bars.groupby("symbol"):
                own.drop(columns="symbol").to_csv(folder / f"{symbol}.csv", **options)
            (ours, prices), (theirs, wide) = race(
                lambda f=folder: plugfolio.read_prices(f),
                lambda f=folder, o=options: plain_pandas(f, o),
            )
            np.testing.assert_allclose(prices.columns["adj_close"], wide["adj_close"], rtol=1e-14)
            report(f"Loading 500 files, {style}", ours, "pandas", theirs, 1)

        small, large = Path(scratch, "Yahoo style"), Path(scratch, "tenfold")
        large.mkdir()
        for path in small.iterdir():
            for copy in range(10):
                (large / f"{path.stem}-{copy}.csv").hardlink_to(path)
        load = "import sys, plugfolio; sys.argv[1:] and plugfolio.read_prices(sys.argv[1])"
        idle, one, ten = (np.array(measure("-c", load, *f)) for f in ([], [small], [large]))
        time_ratio, memory_ratio = (ten - idle) / (one - idle)
        print(
            f"Loading 5,000 files: {ten[0]:.1f} s and {ten[1]:,.0f} MB; beyond the imports, "
            f"{time_ratio:.1f} times the time and {memory_ratio:.1f} times the memory of 500"
        )
