"""From the latest data, holdings and cash to orders."""

import datetime as dt
from collections.abc import Iterator

import numpy as np
import pandas as pd

from plugfolio.analysis.split_guard import split_warnings
from plugfolio.arrays import Floats, Mask
from plugfolio.components.strategy import Strategy
from plugfolio.data.market import LONGEST_BRIDGE
from plugfolio.decision import Decider, Decision
from plugfolio.errors import InputError, listing
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.live.stop_levels import stop_levels
from plugfolio.live.whole_shares import whole_share_orders
from plugfolio.parallel import Execution, one_blas_thread


def require_stateless(strategy: Strategy) -> None:
    """Refuse what holdings and cash cannot tell."""
    if strategy.tranches > 1:
        raise InputError(
            "Orders cannot be made with [strategy] tranches, since the holdings do not say which "
            "tranche owns what. Keep holdings and cash for each tranche, and give each an offset."
        )
    if not strategy.only_follows_decisions:
        raise InputError(
            f"Orders cannot be made for the strategy '{strategy.display_name}', since it has state "
            "of its own, which the holdings do not give."
        )


@one_blas_thread(with_scipy=False)
def make_orders(
    experiment: Experiment, row: int, holdings: pd.DataFrame, cash: float, execution: Execution
) -> pd.DataFrame:
    """`symbol,shares,price,target_weight` for each stock that is held or wanted, sales first."""
    market, config = experiment.market, experiment.config
    managed = holdings.index.isin(_managed_symbols(experiment, row))
    foreign, holdings = holdings.index[~managed], holdings[managed]
    last_quotes = row - np.minimum(market.days_missing[row], row)
    prices = np.nan_to_num(market.quoted_close[last_quotes, np.arange(len(market.symbols))])
    prices[market.days_missing[row] > LONGEST_BRIDGE] = 0
    if config.strategy.hedge and market.days_missing[row, market.benchmark]:
        raise InputError(
            f"The hedge needs a price of {config.backtest.benchmark} "
            f"on {market.calendar[row]:%Y-%m-%d}."
        )
    priced = holdings.index.isin(market.symbols[prices > 0])
    unpriced, holdings = holdings["shares"][~priced], holdings[priced]
    levels = stop_levels(experiment, row, holdings, pd.Series(prices, market.symbols))

    held, quoted = market.by_column(holdings["shares"]), market.days_missing[row] == 0
    equity = cash + float(held @ prices)
    if not 0 < equity < 1e15:
        raise InputError(
            f"The cash and the holdings are worth {equity:,.2f}, which cannot be invested."
        )
    decider = Decider(experiment, Forecaster(experiment, execution))
    decider.prepare([row])
    decision = decider.decide(row, held * prices / equity)
    targets = market.by_column(decision.weights)
    room = _volume_room(experiment, row)
    rules = config.strategy
    shares = whole_share_orders(held, prices, quoted, room, cash, targets, config.backtest, rules)

    columns = {"shares": shares, "price": prices, "target_weight": targets}
    table: pd.DataFrame = pd.DataFrame(columns, market.symbols)[(held != 0) | (targets != 0)]
    if len(unpriced):
        sales = {"shares": -np.trunc(unpriced), "price": np.nan, "target_weight": 0.0}
        table = pd.concat([table, pd.DataFrame(sales)])
    table = table.sort_index().sort_values("shares", key=lambda size: size >= 0, kind="stable")
    table = table.astype({"shares": int}).rename_axis("symbol").reset_index()

    notes = [*_notes_on_holdings(experiment, row, decision, held, foreign, unpriced.index)]
    if (capped := (np.abs(shares) >= np.floor(room)) & ((held != 0) | (targets != 0))).any():
        notes.append(f"The volume cap held back {listing(market.symbols[capped])}.")
    notes += _notes_on_levels(levels, holdings["shares"], pd.Series(prices, market.symbols))
    table.attrs.update(
        date=decision.date,
        is_decision_day=_is_decision_day(experiment, row),
        days_old=(dt.date.today() - decision.date.date()).days,
        equity=equity,
        warnings=notes,
        levels=levels.dropna(axis=1, how="all").to_dict("index"),
        limits=_limit_prices(experiment, held, shares, prices),
    )
    return table


def _managed_symbols(experiment: Experiment, row: int) -> set[str]:
    """The stocks that are or were in the universe, and the benchmark if it is the hedge."""
    market, universe, config = experiment.market, experiment.universe, experiment.config
    managed = set(market.symbols[np.flatnonzero(market.member[: row + 1].any(axis=0))])
    if (spells := universe.membership) is not None:
        joined = set(spells.symbols[spells.starts <= market.calendar[row].to_datetime64()])
        managed |= joined & {*universe.symbols, *universe.unpriced}
        if config.universe.symbols is None and not config.universe.where:
            managed |= joined - universe.left_out
    else:
        managed.update(universe.unpriced)
    return managed | ({str(config.backtest.benchmark)} if config.strategy.hedge else set())


def _volume_room(experiment: Experiment, row: int) -> Floats:
    """Tomorrow's volume is not known, so the cap goes by the median of the last days."""
    market, share = experiment.market, experiment.config.strategy.max_volume_share
    if not share:
        return np.full(len(market.symbols), np.inf)
    experiment.require_volume()
    recent = pd.DataFrame(market.columns["volume"][max(row - LONGEST_BRIDGE, 0) : row + 1])
    return np.asarray(share * recent.median().fillna(0))


def _is_decision_day(experiment: Experiment, row: int) -> bool:
    calendar, start = experiment.market.calendar[: row + 1], experiment.config.backtest.start
    first = experiment.first_usable_row
    if start is not None:
        first = max(first, int(calendar.searchsorted(pd.Timestamp(start))))
    return first <= row and row in experiment.config.strategy.schedules(calendar, first)[0]


def _limit_prices(
    experiment: Experiment, held: Floats, shares: Floats, prices: Floats
) -> dict[str, float]:
    """The limit of each order that opens or adds to a position."""
    market, rules = experiment.market, experiment.config.strategy
    if rules.entry_limit is None:
        return {}
    enters: Mask = shares * (held + shares) > 0
    if rules.hedge:
        enters[market.benchmark] = False
    limits = prices * (1 + np.sign(shares) * rules.entry_limit)
    return dict(zip(market.symbols[enters], limits[enters].tolist(), strict=True))


def _notes_on_holdings(
    experiment: Experiment,
    row: int,
    decision: Decision,
    held: Floats,
    foreign: pd.Index,
    unpriced: pd.Index,
) -> Iterator[str]:
    market = experiment.market
    yield from (*experiment.data_notes, *experiment.universe.warnings)
    yield from split_warnings(experiment, [row])
    yield from (f"{one.component} fell back: {one.reason}." for one in decision.fallbacks)
    if len(foreign):
        yield f"Never in the universe, so left alone and not counted: {listing(foreign, 50)}."
    if len(unpriced):
        yield f"To be sold, and not counted, for lack of a recent price: {listing(unpriced, 50)}."
    if len(silent := market.symbols[(held != 0) & (market.days_missing[row] > 0)]):
        yield (
            f"No price on {decision.date:%Y-%m-%d} for {listing(silent, 50)}. That makes a stock "
            "ineligible, so the order closes it, at its last price. The proceeds are not spent."
        )
    if len(fractional := market.symbols[held % 1 != 0]):
        yield f"Orders are whole, so fractions of a share stay in {listing(fractional)}."


def _notes_on_levels(levels: pd.DataFrame, shares: pd.Series, prices: pd.Series) -> Iterator[str]:
    sides, now = np.sign(shares[levels.index]), prices[levels.index]
    passed = (sides * now <= sides * levels["stop"]) | (
        sides * now >= sides * levels["take_profit"]
    )
    if passed.any():
        yield (
            f"Already past a stop or profit target: {listing(levels.index[passed], 50)}. "
            "The backtest would have closed them; these orders do not."
        )
