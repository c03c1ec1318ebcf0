"""The equally weighted universe, by the broker's rules, in plain arrays."""

import numpy as np

from plugfolio.components.rules import TradingRules
from plugfolio.engine.account import ArrayAccount
from plugfolio.engine.books import Books
from plugfolio.engine.rebalancer import Rebalancer
from plugfolio.engine.tranches import Tranches
from plugfolio.experiment import Experiment


def equally_weighted_universe(experiment: Experiment, last_row: int) -> Books:
    """Every eligible stock, with the strategy's schedule and costs, but none of its rules."""
    market, backtest = experiment.market, experiment.config.backtest
    account = ArrayAccount(backtest, len(market.symbols))
    rebalancer = Rebalancer(market, backtest, TradingRules(), account)
    tranches, books = Tranches(experiment), Books(market, experiment.first_row)
    decision_rows = set(experiment.decision_rows.tolist())
    for row in range(experiment.first_row, last_row + 1):
        rebalancer.at_open(row)
        rebalancer.at_close(row)
        if row in decision_rows and rebalancer.equity(market.close[row]) > 0:
            stocks, equal = experiment.eligible(row), np.zeros(len(market.symbols))
            equal[stocks] = 1 / max(len(stocks), 1)
            held, last_prices = rebalancer.weights(row), market.close[row]
            targets = tranches.targets(row, held, lambda _: equal, last_prices)  # noqa: B023
            rebalancer.retarget(row, *targets)
        books.record(rebalancer.equity(market.close[row]), account.cash, account.shares)
    return books
