"""The Mid-LSTM paper's experiment, causally: `python -m benchmarks.mid_lstm_accuracy MODEL...`."""

import os
import resource
import sys
import time
from pathlib import Path

import pandas as pd

import plugfolio

ODD_STOCKS = ["AET", "CA", "COL", "DXC", "ESRX", "PX"]


def papers_prices(reference: Path) -> pd.DataFrame:
    """Plain closes of the 445 clean stocks and the index."""
    bars = pd.read_parquet(reference / "data" / "sp500_2018.parquet")
    return bars[~bars["symbol"].isin(ODD_STOCKS)].drop(columns="adj_close")


def accuracy(prices: pd.DataFrame, signal: dict):
    """Train on the first 2,380 days, and forecast from the paper's six origins."""
    trained = {} if signal["name"] == "no-change" else {"refit": "2017-04-25"}
    return plugfolio.run(
        data=prices,
        signal=trained | signal,
        strategy={"every": 60},
        backtest={
            "start": "2017-07-19",
            "end": "2018-09-26",
            "benchmark": "^GSPC",
            "real_moves": "all",
        },
    ).path_accuracy


if __name__ == "__main__":
    prices = papers_prices(Path(os.environ["PLUGFOLIO_REFERENCE_DIR"]))
    for name in sys.argv[1:]:
        started = time.perf_counter()
        scores = accuracy(prices, {"name": name})
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(
            f"{name}: MPA {scores.second_half['model']:.4f}, trend accuracy "
            f"{scores.trend['model']:.3f}, {scores.paths:,} paths, "
            f"{time.perf_counter() - started:.0f} s, at most {megabytes:,.0f} MB so far",
            flush=True,
        )
