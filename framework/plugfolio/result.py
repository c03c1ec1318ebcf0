"""A finished run."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.analysis import caveats, data_checks, signal_quality
from plugfolio.analysis.metrics import Metrics, as_text, daily_returns, performance, trading
from plugfolio.analysis.path_quality import PathAccuracy, path_accuracy
from plugfolio.config.model import Config
from plugfolio.data.calendar import days_per_year
from plugfolio.data.history import History
from plugfolio.decision import Decision
from plugfolio.engine.books import Books
from plugfolio.experiment import Experiment


@dataclass(eq=False, repr=False)
class Result:
    """The tables of the run folder as pandas objects, and the figures made from them."""

    experiment: Experiment
    books: Books
    universe_books: Books
    folder: Path | None = None
    """Where the run was last saved."""

    def __repr__(self) -> str:
        return f"Result: {self.config.name}\n{self.summary().to_string()}"

    @property
    def config(self) -> Config:
        return self.experiment.config

    @cached_property
    def equity(self) -> pd.DataFrame:
        """`equity`, `cash` and `benchmark` at each close, by date."""
        market, books = self.experiment.market, self.books
        benchmark = self.universe_equity.to_numpy()
        if market.benchmark is not None:
            closes = market.close[books.rows, market.benchmark]
            benchmark = closes / closes[0] * self.config.backtest.cash
        columns = {"equity": books.equity, "cash": books.cash, "benchmark": benchmark}
        return pd.DataFrame(columns, index=books.dates)

    @cached_property
    def universe_equity(self) -> "pd.Series[float]":
        """The equally weighted universe at each close."""
        return pd.Series(self.universe_books.equity, self.books.dates, name="universe")

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The equity of the strategy, the benchmark if there is one, and the universe."""
        named = self.config.backtest.benchmark
        benchmark = {f"Benchmark ({named})": self.equity["benchmark"]} if named else {}
        return pd.DataFrame(
            {"Strategy": self.equity["equity"], **benchmark, "Equal weight": self.universe_equity}
        )

    @cached_property
    def returns(self) -> "pd.Series[float]":
        """The strategy's return on each day after the first."""
        return daily_returns(self.equity["equity"], self.config.backtest.cash)

    @cached_property
    def positions(self) -> pd.DataFrame:
        """`date,symbol,value` for each open position at each close."""
        return self.books.positions()

    @cached_property
    def transactions(self) -> pd.DataFrame:
        """`date,symbol,shares,price,commission` for each fill."""
        return self.books.transactions()

    @cached_property
    def targets(self) -> pd.DataFrame:
        """`date,symbol,weight` for each decision day."""
        return self.books.target_weights()

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """`date,symbol,expected_return` for each decision day; `score` if it only ranks."""
        return self.books.forecasts()

    @cached_property
    def rebalances(self) -> pd.DataFrame:
        """`date,symbol,forecast,before,target,filled,reason`: each target beside its fill."""
        return self.books.rebalance_account()

    @cached_property
    def exits(self) -> pd.DataFrame:
        """`date,symbol,rule,level,price` for each position that an exit rule closed."""
        return self.books.exit_fills()

    @property
    def analyses(self) -> dict[str, Any]:
        """What each of the strategy's Backtrader analyzers found, by the name of its class."""
        return self.books.analyses

    @property
    def decisions(self) -> list[Decision]:
        """Each decision, with its forecast's path and diagnostics."""
        return list(self.books.decisions.values())

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """`date,symbol,forecast,realised`: each forecast beside the return over its horizon."""
        return signal_quality.outcomes(self.experiment.market, self.books.forecasts_by_row())

    def precision_and_recall(self, thresholds: Iterable[float]) -> pd.DataFrame:
        """`calls,precision,baseline,recall` of the forecasts above each threshold."""
        return signal_quality.precision_and_recall(self.outcomes, thresholds)

    @cached_property
    def path_accuracy(self) -> PathAccuracy | None:
        """How predicted price paths compare with the real ones, if the signal gives any."""
        return path_accuracy(self.experiment.market, self.books.forecasts_by_row())

    @cached_property
    def forced_closes(self) -> pd.DataFrame:
        """`date,symbol,price,next_date,next_price` for each holding whose prices ended."""
        return caveats.forced_closes(self.books)

    @cached_property
    def fallbacks(self) -> pd.DataFrame:
        """`date,component,reason` for each fallback."""
        return caveats.fallbacks(self.books)

    @cached_property
    def findings(self) -> pd.DataFrame:
        """`symbol,kind,first,last,detail` for what looks wrong in the prices of holdings."""
        return data_checks.held_findings(self.books)

    @cached_property
    def coverage(self) -> "pd.Series[float] | None":
        """With a membership: the share of the members that have prices, by decision day."""
        return data_checks.member_coverage(self.experiment, self.experiment.decision_rows.tolist())

    @cached_property
    def warnings(self) -> list[str]:
        """What to know before trusting the figures."""
        return list(caveats.warnings_of(self))

    @property
    def days_per_year(self) -> int:
        return days_per_year(self.experiment.market.calendar[: self.books.rows.stop])

    @cached_property
    def metrics(self) -> Metrics:
        """The strategy's figures. One that is not defined is None."""
        equity = self.equity["equity"]
        costs = {str(name): float(paid) for name, paid in self.books.costs().sum().items()}
        traded = trading(self.transactions, equity, self.days_per_year)
        return self.performance_of(equity) | traded | costs

    def performance_of(self, equity: "pd.Series[float]") -> Metrics:
        """Return and risk of any equity curve on this run's dates."""
        capital = self.config.backtest.cash
        return performance(equity, self.equity["benchmark"], capital, self.days_per_year)

    def summary(self) -> pd.DataFrame:
        """The headline figures as text: a row for each, and a column for each of `curves`."""
        others = {name: self.performance_of(self.curves[name]) for name in self.curves.columns[1:]}
        return as_text({"Strategy": self.metrics, **others})

    def history(self, date: pd.Timestamp) -> History:
        """What the components could see on this day of the run."""
        row = self.experiment.row_on(date, "The date")
        return self.experiment.history(row, self.experiment.eligible(row), self.experiment.lookback)

    def weights(self) -> pd.DataFrame:
        """Each position as a share of equity: a row for each day, a column for each stock held."""
        market, shares = self.experiment.market, self.books.shares()
        held = np.flatnonzero(shares.any(axis=0))
        values = shares[:, held] * market.close[self.books.rows, held]
        equity = self.equity["equity"]
        return pd.DataFrame(values, equity.index, market.symbols[held]).div(
            equity.where(equity > 0), axis=0
        )

    def report(self) -> str:
        """The tear sheet, as one HTML page."""
        from plugfolio.report.tear_sheet import tear_sheet

        return tear_sheet(self)

    def save(self, out: str | Path | None = None, report: bool = True) -> Path:
        """Write the run folder, by default a new one under `runs/`, and return its path."""
        from plugfolio.output.run_folder import save_run

        self.folder = save_run(self, out, report)
        return self.folder
