"""The job that every peer does: from prices.parquet and weights.csv in a folder, to CSV files."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

CASH, COMMISSION = 1e9, 5e-4
"""With this much cash, whole shares are as good as fractions."""
INVESTED = 0.95
"""Without a reserve, Backtrader rejects the last purchases of a full basket."""


def folder() -> Path:
    return Path(sys.argv[1])


def read_weights() -> pd.DataFrame:
    """Decision days x symbols."""
    given = pd.read_csv(folder() / "weights.csv", parse_dates=["date"])
    return given.pivot(index="date", columns="symbol", values="score").fillna(0.0)


def read_closes() -> pd.DataFrame:
    bars = pd.read_parquet(folder() / "prices.parquet", columns=["date", "symbol", "adj_close"])
    return bars.pivot(index="date", columns="symbol", values="adj_close")


def read_bars() -> dict[str, pd.DataFrame]:
    bars = pd.read_parquet(folder() / "prices.parquet").set_index("date")
    return {symbol: own.drop(columns="symbol") for symbol, own in bars.groupby("symbol")}


@contextmanager
def simulating() -> Iterator[None]:
    """Notes the seconds that the block takes."""
    started = time.perf_counter()
    yield
    (folder() / "seconds").write_text(str(time.perf_counter() - started))


def write(equity: pd.Series, transactions: pd.DataFrame) -> None:
    equity.rename("equity").rename_axis("date").to_csv(folder() / "equity.csv")
    transactions.to_csv(folder() / "transactions.csv")
