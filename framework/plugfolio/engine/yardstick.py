"""Simulates fixed weights by the broker's rules, in plain arrays."""

from collections.abc import Mapping

import numpy as np

from plugfolio.arrays import Floats
from plugfolio.engine.account import ArrayAccount
from plugfolio.engine.books import Books
from plugfolio.engine.rebalancer import Rebalancer
from plugfolio.experiment import Experiment


def simulate_targets(experiment: Experiment, targets: Mapping[int, Floats], last_row: int) -> Books:
    """The books, without fills, of trading to `targets[row]` on each of its rows."""
    market, backtest = experiment.market, experiment.config.backtest
    account = ArrayAccount(backtest, len(market.symbols))
    rebalancer = Rebalancer(market, backtest, account)
    books = Books(market, experiment.first_row)
    for row in range(experiment.first_row, last_row + 1):
        rebalancer.at_open(row)
        rebalancer.at_close(row)
        if row in targets:
            rebalancer.retarget(row, targets[row])
        books.record(rebalancer.equity(market.close[row]), account.cash, account.shares)
    return books


def equally_weighted_universe(experiment: Experiment, last_row: int) -> Books:
    """Every eligible stock, on the strategy's schedule and with its costs."""
    targets = {}
    for row in experiment.decision_rows.tolist():
        stocks = experiment.eligible(row)
        targets[row] = np.zeros(len(experiment.market.symbols))
        targets[row][stocks] = 1 / max(len(stocks), 1)
    return simulate_targets(experiment, targets, last_row)
