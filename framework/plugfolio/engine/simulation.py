"""Runs an experiment's strategy on Cerebro and records each day."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import backtrader as bt
import numpy as np
import pandas as pd

from plugfolio.arrays import Floats, Mask
from plugfolio.components.base import ContractError, blaming
from plugfolio.components.checks import checked_values
from plugfolio.decision import Decider, Decision
from plugfolio.engine.books import Books
from plugfolio.engine.broker import Broker
from plugfolio.engine.feeds import Clock, ClockFeed, day_numbers
from plugfolio.engine.full_broker import FullBroker
from plugfolio.engine.full_feeds import StockFeed, on_one_calendar
from plugfolio.engine.tranches import Tranches
from plugfolio.garbage import fewer_collections
from plugfolio.hedging import hedge_weight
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
        self._light = experiment.config.strategy.only_follows_decisions
        # Indicators warm up on all the history that there is.
        self._clock = Clock(experiment.market, experiment.first_row - 1 if self._light else -1)
        self._broker = (Broker if self._light else FullBroker)(experiment, self._clock)
        self._tranches = Tranches(experiment)
        self._stocks_to_trade: Mask | None = None
        self._books = Books(experiment.market, experiment.first_row)

    @property
    def is_decision_day(self) -> bool:
        return self._clock.row in self._decision_rows and self._broker.getvalue() > 0

    def eligible_feeds(self) -> list[Any]:
        return [self._broker.assets[stock] for stock in self.experiment.eligible(self._clock.row)]

    def decide(self) -> Decision:
        """Make and record today's decision, once."""
        row, market = self._clock.row, self.experiment.market
        if row < self.experiment.first_row:
            raise ContractError("decide() was called in the warm-up. Call it from next().")
        if row not in self._books.decisions:
            made: list[Decision] = []

            def decide_tranche(held: Floats) -> Floats:
                made.append(self._decider.decide(row, held))
                return market.by_column(made[-1].weights)

            held, closed_at = self._broker.rebalancer.weights(row), self._broker.closing_prices
            weights, self._stocks_to_trade = self._tranches.targets(
                row, held, decide_tranche, closed_at
            )
            closed_at[:] = np.nan
            self._books.decisions[row] = replace(made[-1], weights=market.by_symbol(weights))
        return self._books.decisions[row]

    def retarget(self, weights: "pd.Series[float]") -> None:
        """Hand today's targets to the broker."""
        row, market = self._clock.row, self.experiment.market
        if row < self.experiment.first_row or self._broker.getvalue() <= 0:
            return
        decided = self._books.decisions.get(row)
        if decided is not None and weights is decided.weights and self._light:
            self._broker.rebalancer.retarget(row, market.by_column(weights), self._stocks_to_trade)
            return
        config, listed = self.experiment.config, market.symbols[market.close[row] > 0]
        targets = market.by_column(checked_values(weights, listed, "target weight"))
        limit = config.strategy.leverage * config.allocator.gross_limit
        limit = limit if decided is None else max(limit, decided.weights.abs().sum())
        if config.strategy.hedge:  # The hedge is for these weights, not for the decision's.
            targets[market.benchmark] = 0
        if (gross := np.abs(targets).sum()) > limit + 1e-9:
            raise ContractError(
                f"its absolute weights add up to {gross:.6g}, above the {limit:.6g} that "
                "[strategy] leverage allows."
            )
        if config.strategy.hedge:
            targets[market.benchmark] = hedge_weight(self.experiment, row, targets)
        self._broker.rebalancer.retarget(row, targets)

    def run(self, progress: bool = False) -> Books:
        """Simulate from the first decision day to the last day, or until the account is empty."""
        experiment, component = self.experiment, self.experiment.config.strategy
        with (
            progress_bar("Simulating", len(experiment.dates), progress) as advance,
            fewer_collections(),
        ):
            with blaming(component):
                cerebro = self._cerebro(advance)
            try:
                (strategy,) = cerebro.run()
            except Exception as error:
                with blaming(component, experiment.market.calendar[max(self._clock.row, 0)]):
                    if isinstance(error, IndexError) and "array index" in str(error):
                        raise ContractError(
                            "it read a feed outside its bars. A positive index, as in close[1], "
                            "is the future."
                        ) from error
                    raise
        books, broker = self._books, self._broker
        broker.rebalancer.finish()
        books.fills = np.array(broker.fills).reshape(-1, 6)
        books.rebalances = broker.rebalancer.rebalances
        books.forced_closes = broker.rebalancer.forced_closes
        books.fills_without_open = broker.rebalancer.fills_without_open
        if broker.exits:
            books.exits, books.exits_judged_by_closes = (
                broker.exits.fired,
                broker.exits.judged_by_closes,
            )
        if isinstance(broker, FullBroker):
            books.refused_orders = broker.refused_orders
            books.own_orders = np.array(broker.placed).reshape(-1, 4)
            began = books.rows.stop if strategy.began_at is None else strategy.began_at
            books.days_of_warm_up = began - experiment.first_row
        analyzers = [one for one in strategy.analyzers if not isinstance(one, _EndOfDay)]
        books.analyses = {type(one).__name__: one.get_analysis() for one in analyzers}
        return books

    def _cerebro(self, advance: Callable[[], None]) -> bt.Cerebro:
        experiment, component = self.experiment, self.experiment.config.strategy
        market, strategy = experiment.market, component.backtrader_strategy()
        if not issubclass(strategy, bt.Strategy):
            raise ContractError(f"{strategy.__name__} is no subclass of bt.Strategy.")
        cerebro = bt.Cerebro(stdstats=False, preload=self._light, runonce=self._light)
        cerebro.simulation = self
        cerebro.setbroker(self._broker)
        if self._light:
            days = day_numbers(market)[experiment.first_row : experiment.last_row + 1]
            cerebro.adddata(ClockFeed(days=days))
        else:
            wanted = [*experiment.universe.symbols]
            if getattr(strategy, "benchmark_feed", False) and experiment.config.backtest.benchmark:
                wanted.append(experiment.config.backtest.benchmark)
            for symbol in dict.fromkeys(wanted):
                stock = list(market.symbols).index(symbol)
                self._broker.assets[stock] = StockFeed(
                    market, stock, self._clock, experiment.last_row
                )
                cerebro.adddata(self._broker.assets[stock], name=symbol)
            strategy = on_one_calendar(strategy, self._clock, experiment.first_row)
        cerebro.addstrategy(strategy, **component.backtrader_params())
        cerebro.addanalyzer(_EndOfDay, callback=lambda: self._end_day(cerebro, advance))
        for analyzer in getattr(strategy, "analyzer_classes", ()):
            cerebro.addanalyzer(analyzer)
        return cerebro

    def _end_day(self, cerebro: bt.Cerebro, advance: Callable[[], None]) -> None:
        broker = self._broker
        broker.end_day()
        self._books.record(broker.getvalue(), broker.getcash(), broker.shares, broker.interest)
        if broker.getvalue() <= 0:
            cerebro.runstop()
        advance()
