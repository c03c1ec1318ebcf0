"""How long the quick commands take, against importing the libraries and loading the data."""

import tempfile
from pathlib import Path

from benchmarks.peers import write_prices
from benchmarks.process import measure

ROUNDS = 7


def best_times(*commands: list) -> list[float]:
    rounds = [[measure(*command, check=False)[0] for command in commands] for _ in range(ROUNDS)]
    return list(map(min, zip(*rounds, strict=True)))


def main() -> None:
    quick = {
        "--help": ["--help"],
        "plugins": ["plugins"],
        "a config error": ["run", "gedmd", "--set=signal.horizon=0"],
    }
    imports, *times = best_times(
        ["-c", "import pandas, backtrader"], *(["-m", "plugfolio", *own] for own in quick.values())
    )
    print(f"Importing pandas and Backtrader: {imports:.2f} s")
    for name, seconds in zip(quick, times, strict=True):
        print(f"{name}: {seconds:.2f} s, {seconds / imports:.2f} times that (target 1.5 at most)")

    with tempfile.TemporaryDirectory() as scratch:
        write_prices(Path(scratch))
        data = f"{scratch}/prices.parquet"
        orders = ["orders", "gedmd", "--set=data.name=files", f"--set=data.path={data}"]
        orders += [
            "--set=backtest.start=2016-01-01",
            "--cash=1e6",
            "--no-cache",
            "--out",
            f"{scratch}/orders.csv",
        ]
        loading, seconds = best_times(
            ["-c", f"import plugfolio; plugfolio.read_prices({data!r})"],
            ["-m", "plugfolio", *orders],
        )
        assert Path(scratch, "orders.csv").exists()
    print(
        f"GEDMD orders for 500 stocks: {seconds:.2f} s; loading: {loading:.2f} s (target 1 s more)"
    )
