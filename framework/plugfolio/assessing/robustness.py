"""The same strategy on other days, at other costs, and with other stocks."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats
from plugfolio.assessing.verdict import judge
from plugfolio.backtest import simulate
from plugfolio.components.rules import TradingRules
from plugfolio.engine.account import ArrayAccount
from plugfolio.engine.rebalancer import Rebalancer
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.progress import progress_bar
from plugfolio.result import Result

RANDOM_SELECTIONS = 199
_HIGHEST_COST_BPS = 1000.0


def _with(experiment: Experiment, table: str, **values: Any) -> Experiment:
    config = experiment.config.fresh()  # What a component kept from the last run is the future.
    changed = getattr(config, table).model_copy(update=values)
    return replace(experiment, config=config.model_copy(update={table: changed}))


def at_every_offset(result: Result, forecaster: Forecaster, progress: bool) -> pd.DataFrame:
    """The strategy's equity for each offset within its period, with the offsets as columns."""
    strategy = result.config.strategy
    count = -(-strategy.days_apart // strategy.tranches)
    offsets = sorted({*range(count), strategy.offset})
    experiments = {
        offset: _with(result.experiment, "strategy", offset=offset) for offset in offsets
    }
    forecaster.compute(np.unique(np.concatenate([e.decision_rows for e in experiments.values()])))
    curves = {}
    with progress_bar("Every offset", len(offsets), progress) as advance:
        for offset, experiment in experiments.items():
            curves[offset] = simulate(experiment, forecaster).equity["equity"]
            advance()
    return pd.DataFrame(curves).ffill()


def break_even_cost(result: Result, forecaster: Forecaster) -> float | None:
    """The cost of a trade, in basis points, that uses up the alpha; None if none does."""

    def alpha(cost: float) -> float:
        costly = _with(result.experiment, "backtest", commission_bps=0.0, slippage_bps=cost)
        return judge(simulate(costly, forecaster), 1).annual_alpha

    if (free := alpha(0.0)) <= 1e-9:
        return 0.0
    cost = 20.0
    for _ in range(3):  # The alpha is nearly a straight line in the cost.
        lost = free - alpha(cost)
        if lost <= 0 or (cost := cost * free / lost) > _HIGHEST_COST_BPS:
            return None
    return cost


def return_before_costs(experiment: Experiment, targets: dict[int, Floats], last_row: int) -> float:
    """The total return of trading to these weights, by the broker's rules, in plain arrays."""
    market = experiment.market
    free = experiment.config.backtest.model_copy(update={"commission_bps": 0, "slippage_bps": 0})
    account = ArrayAccount(free, len(market.symbols))
    rebalancer = Rebalancer(market, free, TradingRules(), account)
    for row in range(experiment.first_row, last_row + 1):
        if rebalancer.has_work(row):
            rebalancer.at_open(row)
            rebalancer.at_close(row)
        if row in targets and rebalancer.equity(market.close[row]) > 0:
            rebalancer.retarget(row, targets[row])
    return rebalancer.equity(market.close[last_row]) / free.cash - 1


def among_random_selections(result: Result) -> tuple[float, Floats]:
    """The total return of the strategy's targets, and of the same weights in random stocks.

    Both are before costs and trading rules, since random picks trade more.
    """
    experiment, last_row = result.experiment, result.books.rows.stop - 1
    targets = {rebalance.row: rebalance.targets for rebalance in result.books.rebalances}
    benchmark = experiment.market.benchmark
    hedge = [benchmark] if result.config.strategy.hedge and benchmark is not None else []
    pools = {
        row: np.setdiff1d(np.union1d(experiment.eligible(row), np.flatnonzero(weights)), hedge)
        for row, weights in targets.items()
    }
    rng, returns = np.random.default_rng(result.config.backtest.seed), []
    for _ in range(RANDOM_SELECTIONS if targets else 0):
        shuffled = {row: weights.copy() for row, weights in targets.items()}
        for row, pool in pools.items():
            shuffled[row][pool] = rng.permutation(targets[row][pool])
        returns.append(return_before_costs(experiment, shuffled, last_row))
    return return_before_costs(experiment, targets, last_row), np.array(returns)


def profit_by_stock(result: Result) -> "pd.Series[float]":
    """What each stock earned after its costs, largest first."""
    trades, positions = result.transactions, result.positions
    paid = (
        (trades["shares"] * trades["price"] + trades["commission"]).groupby(trades["symbol"]).sum()
    )
    last = positions[positions["date"] == result.equity.index[-1]].set_index("symbol")["value"]
    profit: pd.Series[float] = last.sub(paid, fill_value=0.0)
    return profit.sort_values(ascending=False).rename("profit")
