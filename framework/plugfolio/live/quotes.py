"""Adds today's prices, which are not final yet, to the data."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd

from plugfolio.data.calendar import days_per_year
from plugfolio.data.prices import Prices
from plugfolio.data.splits import split_like
from plugfolio.errors import InputError, listing
from plugfolio.experiment import Experiment
from plugfolio.live.holdings import TableLike, open_table, spelt_as_in
from plugfolio.tables.table import TableOptions

# The longest that a market stays shut around a weekend.
_LONGEST_CLOSURE = pd.Timedelta(days=5)


def with_quotes(
    prices: Prices,
    last_day: pd.Timestamp,
    source: TableLike,
    date: dt.date | None,
    real_moves: tuple[str, ...],
    options: TableOptions,
) -> Prices:
    """The prices up to the quotes' day, whose closes they are. `last_day` is the universe's."""
    table = open_table(source, "price", options)
    price_column = table.need("close")
    (values,) = table.numbers(price_column)
    if (values <= 0).any():
        raise table.error(int((values <= 0).argmax()), "is not a price above zero", price_column)
    quotes = pd.DataFrame({"symbol": spelt_as_in(prices.symbols, table.symbols()), "price": values})
    quotes = quotes.dropna().drop_duplicates()
    if (again := quotes.duplicated("symbol")).any():
        raise table.error(
            int(quotes.index[again][0]), "is a second price for the symbol", price_column
        )

    dated = set() if date is None else {pd.Timestamp(date)}
    if (date_column := table.find("date")) is not None:
        dated.update(pd.DatetimeIndex(table.dates(date_column)[0]))
    if len(dated) > 1:
        raise InputError(
            f"{table.source} must hold the quotes of one day, that of --date if given."
        )
    day = dated.pop() if dated else _likely_day(prices, last_day)
    if day > last_day + _LONGEST_CLOSURE:
        raise InputError(
            f"The quotes are of {day:%Y-%m-%d}, but the data ends on {last_day:%Y-%m-%d}. "
            "Bring the data up to date."
        )

    every_day = days_per_year(prices.dates) == 365
    if day.day_of_week > 4 and day.day_of_week not in prices.dates[-20:].day_of_week:
        raise InputError(f"The quotes are of {day:%A, %Y-%m-%d}, which is no trading day.")
    between = pd.date_range(last_day, day, freq="D" if every_day else "B", inclusive="neither")
    notes = [
        f"The data ends on {last_day:%Y-%m-%d}, and the quotes are the closes of {day:%Y-%m-%d}."
    ]
    if len(between):
        notes.append(
            f"Nothing is known of {listing(between.date)}. Unless the market was shut then, the "
            "forecast is wrong: bring the data up to date."
        )

    past = prices.until(day - pd.Timedelta(days=1))
    if not len(past.dates):
        raise InputError(f"The quotes are of {day:%Y-%m-%d}, which is before the data.")
    close = quotes.set_index("symbol")["price"].reindex(prices.symbols).to_numpy()
    latest = {
        name: _latest(past.columns[name]) for name in ("close", "adj_close") if name in past.columns
    }
    for symbol, growth in zip(prices.symbols, close / latest["close"], strict=True):
        declared = {"all", symbol, f"{symbol} {day:%Y-%m-%d}"} & set(real_moves)
        if growth > 0 and not declared and (kind := split_like(growth)):
            raise InputError(
                f"The quote of {symbol} is {growth:.3g} times its last close, like a {kind}. "
                f'Correct it, or set [backtest] real_moves = ["{symbol} {day:%Y-%m-%d}"].'
            )
    today = {"close": close}
    if "adj_close" in latest:
        today["adj_close"] = close * latest["adj_close"] / latest["close"]
    blank = np.full(len(close), np.nan)
    columns = {name: np.vstack([old, today.get(name, blank)]) for name, old in past.columns.items()}
    return replace(
        past,
        dates=pd.DatetimeIndex([*past.dates, day]),
        columns=columns,
        notes=(*prices.notes, *notes),
    )


def require_all_quoted(experiment: Experiment, day: pd.Timestamp) -> None:
    """A stock without a quote would count as halted, and be sold."""
    market = experiment.market
    if market.calendar[-1] != day:
        raise InputError("The quotes cover fewer than half of the universe's stocks.")
    needed = market.member[-1] & (market.days_missing[-1] == 1)
    if experiment.config.strategy.hedge:
        needed[market.benchmark] = market.days_missing[-1, market.benchmark] > 0
    if needed.any():
        raise InputError(
            f"The quotes have no price for {listing(market.symbols[needed], 30)}. Add them; for a "
            "halted stock, give its last price."
        )


def _latest(values: np.ndarray) -> np.ndarray:
    """Each column's last value that is not NaN."""
    from_end = (~np.isnan(values))[::-1].argmax(axis=0)
    return np.asarray(values[len(values) - 1 - from_end, np.arange(values.shape[1])])


def _likely_day(prices: Prices, last_day: pd.Timestamp) -> pd.Timestamp:
    """Today, if it is a trading day close to the data's end; else the next one after the data."""
    today, every_day = pd.Timestamp(dt.date.today()), days_per_year(prices.dates) == 365
    if last_day <= today <= last_day + _LONGEST_CLOSURE and (every_day or today.day_of_week < 5):
        return today
    return last_day + (pd.Timedelta(days=1) if every_day else pd.offsets.BDay())
