"""Every command, its Python twin, and each model and allocator, on three sizes of market."""

import os
import tempfile
from pathlib import Path

from benchmarks.peers import write_prices
from benchmarks.process import measure

SIZES = tuple(map(int, os.environ.get("STOCKS", "20,500,5000").split(",")))
CONFIG = 'data.path = "prices.parquet"\nsignal.name = "gedmd"\nselect.top = {top}\n'
# What trains for each stock takes the same time for each, so the larger markets add nothing.
LARGEST_FOR_SIGNAL = {
    **dict.fromkeys(("dmd", "classic-dmd", "momentum", "no-change"), 5000),
    **dict.fromkeys(("linear", "ridge"), 500),
    **dict.fromkeys(("random-forest", "lstm", "mid-lstm", "mid-arma"), 20),
}
ALLOCATORS = ("min-variance", "mean-variance", "skfolio")


def main() -> None:
    for stocks in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{stocks:,} stocks over ten years")
            time_everything(Path(scratch), stocks)


def time_everything(folder: Path, stocks: int) -> None:
    write_prices(folder, stocks, seed=stocks)
    config, prices = str(folder / "config.toml"), str(folder / "prices.parquet")
    Path(config).write_text(CONFIG.format(top=min(stocks // 4, 100)))

    def timed(label: str, arguments: list, twin: str = "") -> None:
        seconds, megabytes = measure("-m", "plugfolio", *arguments)
        python = (
            f"; in Python {measure('-c', f'import plugfolio as p; p.{twin}')[0]:.1f} s"
            if twin
            else ""
        )
        print(f"  {label}: {seconds:.1f} s, {megabytes:,.0f} MB{python}", flush=True)

    out, cold = str(folder / "out"), f"{config!r}, cache=False"
    plain, saved = [config, "--no-cache"], [config, "--no-cache", "--out", out]
    timed("run", ["run", *saved], f"run({cold}, out={out!r})")
    timed("forecast", ["forecast", *plain], f"forecast({cold})")
    timed("orders", ["orders", *plain, "--cash=1e6"], f"orders({cold}, cash=1e6)")
    timed("data check", ["data", "check", prices], f"data_check({prices!r})")
    timed("data convert", ["data", "convert", prices, "--out", folder / "copy.parquet"])
    timed("compare, two configs", ["compare", config, *saved])
    timed("sweep, ten variants", ["sweep", *saved, "--vary=select.top=1,2,3,4,5,6,7,8,9,10"])
    if stocks <= 500:
        timed("assess", ["assess", *saved])
        timed("audit", ["audit", *plain])
    for signal, largest in LARGEST_FOR_SIGNAL.items():
        if stocks <= largest:
            timed(f"run, {signal}", ["run", *saved, f"--set=signal.name={signal}"])
    for allocator in ALLOCATORS:
        settings = ["--set=signal.name=dmd", f"--set=allocator.name={allocator}"]
        timed(f"run, dmd and {allocator}", ["run", *saved, *settings])
