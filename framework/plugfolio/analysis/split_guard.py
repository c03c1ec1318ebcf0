"""Stops a run before an unadjusted split is booked as a gain or a loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.data.splits import SMALLEST_SPLIT_MOVE, daily_growth, split_like
from plugfolio.engine.books import Books
from plugfolio.errors import InputError, listing
from plugfolio.experiment import Experiment


@dataclass(frozen=True)
class SuspectedSplit:
    """A jump by a common split ratio, in closes that are not known to be adjusted."""

    row: int
    stock: int
    symbol: str
    date: pd.Timestamp
    kind: str

    def __str__(self) -> str:
        return f"{self.symbol} {self.date:%Y-%m-%d}"


def suspected_splits(experiment: Experiment, first: int, last: int) -> Iterator[SuspectedSplit]:
    """Those after row `first` and up to row `last` that the config does not declare real."""
    market, real = experiment.market, set(experiment.config.backtest.real_moves)
    stocks = np.flatnonzero(~market.adjusted)
    growth = daily_growth(market.close[first : last + 1, stocks])
    large = (growth > SMALLEST_SPLIT_MOVE) | (growth < 1 / SMALLEST_SPLIT_MOVE)
    for day, place in np.argwhere(large).tolist():
        if kind := split_like(growth[day, place]):
            row, stock = first + day, int(stocks[place])
            split = SuspectedSplit(row, stock, market.symbols[stock], market.calendar[row], kind)
            if not real & {"all", split.symbol, str(split)}:
                yield split


def refuse_held_splits(experiment: Experiment, strategy: Books, universe: Books) -> None:
    """Raise if the strategy or a yardstick holds a stock through such a jump."""
    held = []
    for split in suspected_splits(experiment, strategy.first_row, strategy.rows.stop - 1):
        if strategy.shares_at(split.row - 1)[split.stock]:
            held.append((split, "the strategy holds it"))
        elif split.stock == experiment.market.benchmark:
            held.append((split, "it is the benchmark"))
        elif universe.shares_at(split.row - 1)[split.stock]:
            held.append((split, "the equally weighted universe holds it"))
    if not held:
        return
    (split, why), *others = held
    before, after = experiment.market.close[[split.row - 1, split.row], split.stock]
    more = f" The same goes for {listing(other for other, _ in others)}." if others else ""
    raise InputError(
        f"{split.symbol} moves from {before:.6g} to {after:.6g} on {split.date:%Y-%m-%d}, like a "
        f"{split.kind}. Its data has no adjusted close, and {why}.{more} Supply adjusted prices "
        f'in an adj_close column. If the move is real, set [backtest] real_moves = ["{split}"], '
        'or "all" if the closes are adjusted already.'
    )


def split_warnings(experiment: Experiment, rows: Sequence[int]) -> Iterator[str]:
    """A warning if the history behind any of these days' decisions holds such a jump."""
    lookback = experiment.lookback
    seen = [
        split
        for split in suspected_splits(experiment, max(rows[0] + 1 - lookback, 0), rows[-1])
        if any(
            split.row <= row < split.row + lookback - 1 and split.stock in experiment.eligible(row)
            for row in rows
        )
    ]
    if seen:
        yield (
            "The history behind a decision has jumps like splits in closes that may be "
            f"unadjusted, which would distort the forecasts: {listing(seen)}."
        )
