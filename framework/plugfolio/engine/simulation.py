"""Runs an experiment's strategy on Cerebro and records each day."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import backtrader as bt
import numpy as np

from plugfolio.arrays import Floats
from plugfolio.components.base import ContractError, blaming
from plugfolio.decision import Decider, Decision
from plugfolio.engine.books import Books
from plugfolio.engine.broker import Broker
from plugfolio.engine.feeds import ClockFeed, day_numbers
from plugfolio.engine.strategy import PortfolioStrategy
from plugfolio.progress import progress_bar


class _EndOfDay(bt.Analyzer):  # type: ignore[misc]
    """Backtrader calls an analyzer after the strategy, when the day's trading is done."""

    params = (("callback", None),)

    def next(self) -> None:
        self.p.callback()


class Simulation:
    """One pass of a strategy through the calendar."""

    def __init__(self, decider: Decider) -> None:
        self.experiment = experiment = decider.experiment
        self._decider = decider
        self._decision_rows = set(experiment.decision_rows.tolist())
        self._broker = Broker(experiment.market, experiment.config.backtest, experiment.first_row)
        self._books = Books(experiment.market, experiment.first_row)

    @property
    def _row(self) -> int:
        return self._broker.clock.row

    @property
    def is_decision_day(self) -> bool:
        return self._row in self._decision_rows and self._broker.getvalue() > 0

    def decide(self) -> Decision:
        """Make and record today's decision."""
        decision = self._decider.decide(self._row, self._broker.weights())
        self._books.decisions[self._row] = decision
        return decision

    def retarget(self, strategy: PortfolioStrategy, weights: Floats) -> None:
        """Record today's targets and hand them to the broker."""
        self._books.targets[self._row] = weights
        self._broker.owner = strategy
        self._broker.retarget(weights)

    def run(self, progress: bool = False) -> Books:
        """Simulate from the first decision day to the last day, or until the account is empty."""
        experiment, component = self.experiment, self.experiment.config.strategy
        cerebro = bt.Cerebro(stdstats=False)
        cerebro.setbroker(self._broker)
        days = day_numbers(experiment.market)[experiment.first_row : experiment.last_row + 1]
        cerebro.adddata(ClockFeed(days=days))
        with blaming(component):
            strategy = component.backtrader_strategy()
            if not issubclass(strategy, PortfolioStrategy):
                raise ContractError(f"{strategy.__name__} is no subclass of PortfolioStrategy.")
        cerebro.addstrategy(strategy, simulation=self)
        with progress_bar("Simulating", len(days), progress) as advance, _fewer_collections():
            cerebro.addanalyzer(_EndOfDay, callback=lambda: self._end_day(cerebro, advance))
            try:
                cerebro.run()
            except Exception:
                with blaming(component, experiment.market.calendar[max(self._row, 0)]):
                    raise
        books, broker = self._books, self._broker
        books.fills = np.array(broker.fills).reshape(-1, 6)
        books.forced_closes = broker.rebalancer.forced_closes
        books.fills_without_open = broker.rebalancer.fills_without_open
        return books

    def _end_day(self, cerebro: bt.Cerebro, advance: Callable[[], None]) -> None:
        broker = self._broker
        self._books.record(broker.getvalue(), broker.getcash(), broker.shares)
        if broker.getvalue() <= 0:
            cerebro.runstop()
        advance()


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """Orders are many small objects, and each few hundred would start a garbage collection."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
