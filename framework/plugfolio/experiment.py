"""A config with its data loaded: the market, the run's days, and who is eligible on each."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from plugfolio.arrays import Ints, Mask
from plugfolio.components.base import blaming
from plugfolio.config.model import Config
from plugfolio.data.history import History
from plugfolio.data.market import LONGEST_BRIDGE, Market, build_market
from plugfolio.data.prices import Prices
from plugfolio.data.universe import ResolvedUniverse
from plugfolio.errors import InputError, counted, listing
from plugfolio.registry import Registry

# A date this close to the data's edge may be a weekend or a holiday, so it is not outside.
_EDGE = pd.Timedelta(days=5)


@dataclass(frozen=True, eq=False)
class Experiment:
    """What every command works from. Days are rows of the market's calendar."""

    config: Config
    registry: Registry
    market: Market
    universe: ResolvedUniverse
    data_notes: tuple[str, ...]
    signal_alone: bool = False
    """Whether eligibility ignores the history that the allocator and the strategy need."""

    @classmethod
    def load(cls, config: Config, registry: Registry, prices: Prices | None = None) -> "Experiment":
        """Load the config's data, unless `prices` already holds it."""
        benchmark = config.backtest.benchmark
        prices = prices or load_prices(config)
        universe = config.universe.resolve(prices, benchmark)
        market = build_market(prices, universe, benchmark)
        return cls(config, registry, market, universe, prices.notes).checked()

    def checked(self) -> Self:
        """Itself, once each component has accepted the data."""
        for component in self.config.components():
            with blaming(component):
                component.fresh().check_data(
                    tuple(self.market.columns), self.universe.attributes.copy()
                )
        return self

    @cached_property
    def lookback(self) -> int:
        """The days of history that a stock needs in order to be eligible."""
        config = self.config
        if self.signal_alone and config.signal is not None:
            return max(config.signal.lookback, config.universe.lookback)
        parts = (config.signal, config.allocator, config.strategy, config.universe)
        for_beta = config.strategy.hedge_days + 1 if config.strategy.hedge == "beta" else 1
        return max(for_beta, *(part.lookback for part in parts if part is not None))

    def _qualifies(self, rows: int | slice) -> Mask:
        market = self.market
        has_history = market.days_of_history[rows] >= self.lookback
        return np.asarray(has_history & (market.days_missing[rows] == 0) & market.member[rows])

    def eligible(self, row: int) -> Ints:
        """The market's columns that may be selected on this day."""
        stocks = np.flatnonzero(self._qualifies(row))
        keep = self.config.universe.most_correlated
        if keep is None or len(stocks) <= keep:
            return stocks
        history = self.history(row, stocks, self.config.universe.lookback)
        assert history.benchmark is not None
        if history.benchmark.isna().any():
            raise InputError(
                f"[universe] most_correlated needs the benchmark's prices for the {len(history)} "
                f"trading days up to {history.date:%Y-%m-%d}. Set a later [backtest] start."
            )
        with np.errstate(invalid="ignore", divide="ignore"):
            index_returns = history.benchmark.pct_change().to_numpy()[1:]
            returns = history.returns.to_numpy()
            closeness = (index_returns - index_returns.mean()) @ returns / returns.std(axis=0)
        closeness[~np.isfinite(closeness)] = -np.inf
        return np.sort(stocks[np.argsort(-closeness, kind="stable")[:keep]])

    def history(self, row: int, stocks: Ints, days: int) -> History:
        """What a component may see of these stocks on this day."""
        return self.market.history(row, stocks, days, self.config.backtest.seed)

    @cached_property
    def first_row(self) -> int:
        """The first decision day."""
        start, calendar = self.config.backtest.start, self.market.calendar
        if start is None:
            return self.first_usable_row
        row = int(calendar.searchsorted(pd.Timestamp(start)))
        if row == len(calendar) or (
            self.lookback == 1 and calendar[0] - _EDGE > pd.Timestamp(start)
        ):
            raise self._outside("[backtest] start", start)
        self.require_history(row, f"[backtest] start ({start})")
        return row

    @cached_property
    def last_row(self) -> int:
        """The last day of the run."""
        end = self.config.backtest.end
        row = len(self.market.calendar) - 1 if end is None else self.row_on(end, "[backtest] end")
        if row < self.first_row:
            if self.config.backtest.start is None:
                self.require_history(row, f"[backtest] end ({end})")
            raise InputError(f"There is no trading day from {self.config.backtest.start} to {end}.")
        return row

    @cached_property
    def schedules(self) -> list[Ints]:
        """The days on which each tranche decides."""
        strategy = self.config.strategy
        with blaming(strategy):
            return strategy.schedules(self.market.calendar[: self.last_row + 1], self.first_row)

    @cached_property
    def decision_rows(self) -> Ints:
        """The days on which any tranche decides."""
        return np.unique(np.concatenate(self.schedules))

    @property
    def dates(self) -> pd.DatetimeIndex:
        """The trading days of the run."""
        return self.market.calendar[self.first_row : self.last_row + 1]

    def row_on(self, date: dt.date, what: str) -> int:
        """The last trading day up to `date`. `what` names the date if it is outside the data."""
        calendar = self.market.calendar
        row = int(calendar.searchsorted(pd.Timestamp(date), side="right")) - 1
        if row < 0 or pd.Timestamp(date) > calendar[-1] + _EDGE:
            raise self._outside(what, date)
        return row

    def require_history(self, row: int, what: str) -> None:
        """Refuse a day before any stock has the history that the components ask for."""
        if row < self.first_usable_row:
            usable = self.market.calendar[self.first_usable_row]
            if not self.market.member[row].any():
                raise InputError(f"No stock is a member at {what}; one is from {usable:%Y-%m-%d}.")
            raise InputError(
                f"Too little history at {what}: the config needs "
                f"{counted(self.lookback, 'trading day')} of prices, and no stock of the universe "
                f"has them before {usable:%Y-%m-%d}."
            )

    def require_volume(self) -> None:
        """Refuse a cap on volume where the data has none."""
        market, rules = self.market, self.config.strategy
        if not rules.max_volume_share:
            return
        traded = np.asarray(market.member.any(axis=0))
        if rules.hedge:
            traded[market.benchmark] = True
        if "volume" in market.columns:
            traded &= np.isnan(market.columns["volume"]).all(axis=0)
        if traded.any():
            raise InputError(
                "[strategy] max_volume_share needs volume, and the data has none for "
                f"{listing(market.symbols[traded])}."
            )

    def require_benchmark(self) -> None:
        """Refuse a benchmark that does not cover the run."""
        if self.market.benchmark is None:
            return
        missing = self.market.days_missing[
            self.first_row : self.last_row + 1, self.market.benchmark
        ]
        uncovered = self.dates[missing > LONGEST_BRIDGE]
        if len(uncovered):
            raise InputError(
                f"The benchmark {self.config.backtest.benchmark} has no recent price on "
                f"{counted(len(uncovered), 'day')} of the run, from {uncovered[0]:%Y-%m-%d} to "
                f"{uncovered[-1]:%Y-%m-%d}. Change [backtest] start, end or benchmark."
            )

    @cached_property
    def first_usable_row(self) -> int:
        """The first day on which a stock is eligible."""
        usable = self._qualifies(slice(None)).any(axis=1)
        if not usable.any():
            longest = int(self.market.days_of_history.max(initial=0, where=self.market.member))
            raise InputError(
                f"Too little history: the config needs {counted(self.lookback, 'trading day')} of "
                f"prices for a stock, and the most that any stock has is {longest:,}."
            )
        return int(usable.argmax())

    def _outside(self, what: str, date: dt.date) -> InputError:
        first, last = self.market.calendar[[0, -1]]
        return InputError(
            f"{what} ({date}) is outside the data, which runs from {first:%Y-%m-%d} "
            f"to {last:%Y-%m-%d}."
        )


def load_prices(config: Config, end: pd.Timestamp | None = None) -> Prices:
    """Ask the config's source for the universe and the benchmark."""
    named, benchmark = config.universe.named_symbols(), config.backtest.benchmark
    return config.data.prices([*named, *([benchmark] if benchmark else [])], end)
