"""The 220 backtests of the GEDMD paper, against idiomatic Backtrader on one universe."""

import os
import tempfile
from pathlib import Path

import pandas as pd

import plugfolio
from benchmarks.process import measure
from benchmarks.rivals.with_backtrader import idiomatic
from benchmarks.rivals.work import COMMISSION, INVESTED
from benchmarks.timing import race, report


def main() -> None:
    if not (reference := os.environ.get("PLUGFOLIO_REFERENCE_DIR")):
        print("Study: skipped, since PLUGFOLIO_REFERENCE_DIR is not set")
        return
    data = Path(reference, "data")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PLUGFOLIO_CACHE_DIR"] = scratch
        command = ["study", "gedmd", "--data", data, "--tables-only", "--out", f"{scratch}/out"]
        ours, _ = measure("-m", "plugfolio", *command)
        result = plugfolio.run(
            data={"path": data / "sp500_2021.parquet"},
            universe={"table": data / "sectors.csv", "where": {"etf": "XLV"}},
            signal={"name": "gedmd"},
            select={"threshold": 0.05},
            strategy={"leverage": INVESTED},
            backtest={
                "start": "2019-01-01",
                "end": "2021-11-15",
                "slippage_bps": 0,
                "commission_bps": COMMISSION * 1e4,
            },
        )
        del os.environ["PLUGFOLIO_CACHE_DIR"]
    market, rows = result.experiment.market, result.books.rows
    # Backtrader waits for every feed, so a late listing gets its first price on the days before.
    bars = {
        symbol: pd.DataFrame(
            {name: values[rows, stock] for name, values in market.columns.items()},
            result.books.dates,
        )
        .where(lambda own: own["close"] > 0)
        .bfill()
        for stock, symbol in enumerate(market.symbols)
    }
    weights = result.targets.pivot(index="date", columns="symbol", values="weight").fillna(0)
    ((theirs, (returns, *_)),) = race(lambda: idiomatic(bars, weights), rounds=3)
    assert returns.iloc[1:].set_axis(result.returns.index).corr(result.returns) > 0.99
    report(
        "220 backtests, from a cold cache", ours, f"15 runs of {len(bars)} stocks", 15 * theirs, 1
    )
