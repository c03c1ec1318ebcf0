"""A sweep against separate runs, and an assessment against a run, as commands with no cache."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.process import measure
from benchmarks.timing import report

CONFIG = """
data = { name = "synthetic", stocks = 64, days = 905 }
signal = { name = "gedmd" }
select = { threshold = 0.05 }
"""
SEPARATE_RUNS = 5


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        config, out = Path(scratch, "config.toml"), Path(scratch, "out")
        config.write_text(CONFIG)

        def command(name: str, *options: str) -> tuple[float, float]:
            return measure("-m", "plugfolio", name, config, "--no-cache", "--out", out, *options)

        def thresholds(count: int) -> list[float]:
            return np.linspace(0, 0.1, count).round(6).tolist()

        def sweep(count: int, *options: str) -> tuple[float, float]:
            values = ",".join(map(str, thresholds(count)))
            return command("sweep", f"--vary=select.threshold={values}", *options)

        run, assess = (min(command(name)[0] for _ in range(2)) for name in ("run", "assess"))
        print(
            f"assess: {assess:.1f} s; run: {run:.1f} s; {assess / run:.2f} times (target 4 at most)"
        )

        swept, _ = sweep(100)
        totals, separate = pd.read_csv(out / "sweep.csv")["final_equity"], []
        for number in range(0, 100, 100 // SEPARATE_RUNS):
            setting = f"--set=select.threshold={thresholds(100)[number]}"
            separate.append(command("run", "--no-report", setting)[0])
            assert np.isclose(pd.read_csv(out / "equity.csv")["equity"].iloc[-1], totals[number])
        peer = f"100 runs without reports, from the mean of {SEPARATE_RUNS}"
        report("Sweep of 100 variants", swept, peer, 100 * np.mean(separate), 10)

        few, many = (sweep(count, "--jobs=1")[1] for count in (20, 320))
        print(f"Peak memory: {few:,.0f} MB for 20 variants, {many:,.0f} MB for 320")
