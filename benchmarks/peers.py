"""500 stocks over ten years, against Backtrader, zipline-reloaded, bt and vectorbt."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import plugfolio
from benchmarks.process import measure
from benchmarks.rivals.work import CASH, COMMISSION, INVESTED
from benchmarks.timing import race, report
from plugfolio.api import open_experiment
from plugfolio.decision import Decider
from plugfolio.engine.simulation import Simulation
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution

PEERS = Path(__file__).parents[1] / ".venv-peers"
CONFIG = f"""
data.path = "prices.parquet"
signal = {{ name = "precomputed", path = "weights.csv", max_age = 0 }}
select.top = 100
strategy.leverage = {INVESTED}
[backtest]
cash = {CASH}
commission_bps = {COMMISSION * 1e4}
slippage_bps = 0
fill = "same-close"
"""


def write_prices(folder: Path, stocks: int = 500, seed: int = 0) -> pd.DataFrame:
    """Ten years of bars, as prices.parquet."""
    source = {"name": "synthetic", "stocks": stocks, "days": 2520, "seed": seed}
    bars = plugfolio.load_config({"data": source}).data.prices().to_frame()
    bars = bars[bars["symbol"] != "^MKT"]
    bars.to_parquet(folder / "prices.parquet", index=False)
    return bars


def write_work(folder: Path) -> Path:
    """100 random names a month, at equal weights."""
    bars, rng = write_prices(folder), np.random.default_rng(0)
    months, symbols = bars["date"].dt.to_period("M"), bars["symbol"].unique().to_numpy()
    lines = [
        (day, symbol, INVESTED / 100)
        for day in bars["date"].groupby(months).first()
        for symbol in rng.choice(symbols, 100, replace=False)
    ]
    weights = pd.DataFrame(lines, columns=["date", "symbol", "score"])
    weights.to_csv(folder / "weights.csv", index=False)
    (folder / "config.toml").write_text(CONFIG)
    return folder / "config.toml"


def require_agreement(peer: str, ours: pd.Series, folder: Path, tolerance: float) -> None:
    """The peer's equity must be within the tolerance of ours on every day."""
    theirs = pd.read_csv(folder / "equity.csv", index_col="date", parse_dates=True)["equity"]
    gap = (theirs.reindex(ours.index) / ours - 1).abs().max(skipna=False)
    print(f"{peer}: the equity differs by at most {gap:.1e}")
    assert gap < tolerance


def simulation(config: Path, fill: str) -> tuple[float, pd.Series]:
    """The seconds from loaded data to the equity, positions and fills."""
    experiment = open_experiment(config, {"backtest.fill": fill}, {})
    decider = Decider(experiment, Forecaster(experiment, Execution(cache=False)))
    decider.prepare(experiment.decision_rows)

    def simulate():
        books = Simulation(decider).run()
        return books, books.positions(), books.transactions()

    ((seconds, (books, *_)),) = race(simulate)
    return seconds, pd.Series(books.equity, books.dates)


def main() -> None:
    if not PEERS.exists():
        raise SystemExit("The peers are not installed. Run `make benchmark NAME=peers`.")
    with tempfile.TemporaryDirectory() as scratch:
        config = write_work(folder := Path(scratch))

        def peer(name: str) -> tuple[float, float]:
            python = None if name == "backtrader" else PEERS / name / "bin/python"
            return measure("-m", f"benchmarks.rivals.with_{name}", folder, python=python)

        command = ["-m", "plugfolio", "run", config, "--no-cache", "--no-report"]
        for name, tolerance in (("bt", 1e-3), ("vectorbt", 1e-9)):
            # vectorbt compiles its code on the first round, and keeps it for the others.
            rounds = [(measure(*command, "--out", folder / "run"), peer(name)) for _ in range(4)]
            (ours, own_memory), (theirs, memory) = map(min, zip(*rounds, strict=True))
            equity = pd.read_csv(folder / "run/equity.csv", index_col="date", parse_dates=True)
            require_agreement(name, equity["equity"], folder, tolerance)
            report(
                f"Whole process, {own_memory:,.0f} MB", ours, f"{name}, {memory:,.0f} MB", theirs, 1
            )

        # These two size each order at the close before its fill, and plugfolio at the fill.
        for name, fill, target in (("zipline", "next-close", 12), ("backtrader", "next-open", 40)):
            seconds, equity = simulation(config, fill)
            peer(name)
            require_agreement(name, equity, folder, 1e-2)
            report("Simulation", seconds, name, float((folder / "seconds").read_text()), target)
