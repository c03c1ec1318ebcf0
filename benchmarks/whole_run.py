"""GEDMD from config to tear sheet: against a user's own script, and on ten times the stocks."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.peers import require_agreement, write_prices
from benchmarks.process import measure
from benchmarks.rivals.work import CASH, COMMISSION, INVESTED
from benchmarks.timing import report

CONFIG = f"""
data.path = "prices.parquet"
signal.name = "gedmd"
select.threshold = 0.05
strategy.leverage = {INVESTED}
backtest = {{ cash = {CASH}, commission_bps = {COMMISSION * 1e4}, slippage_bps = 0 }}
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "config.toml").write_text(CONFIG)
        command = ["-m", "plugfolio", "run", folder / "config.toml", "--no-cache"]

        write_prices(folder)
        ours, memory = min(measure(*command, "--out", folder / "run") for _ in range(3))
        theirs, their_memory = measure("-m", "benchmarks.rivals.gedmd_script", folder)
        equity = pd.read_csv(folder / "run/equity.csv", index_col="date", parse_dates=True)
        require_agreement("The script", equity["equity"], folder, 1e-2)
        script = f"the script, {their_memory:,.0f} MB"
        report(f"GEDMD on 500 stocks, {memory:,.0f} MB", ours, script, theirs, 20)

        write_prices(folder, 5000)
        seconds, megabytes = measure(*command, "--out", folder / "run")
        print(
            f"GEDMD on 5,000 stocks: {seconds:.1f} s, {seconds / ours:.1f} times as long; "
            f"{megabytes:,.0f} MB (target 4,000)"
        )
