"""The stop and target prices of the user's holdings."""

import numpy as np
import pandas as pd

from plugfolio.engine.sizing import exit_levels
from plugfolio.errors import InputError, listing
from plugfolio.experiment import Experiment


def stop_levels(
    experiment: Experiment, row: int, holdings: pd.DataFrame, prices: pd.Series
) -> pd.DataFrame:
    """`entry_price,stop,take_profit` by symbol, in quoted prices. Unknown entries are refused."""
    market, rules = experiment.market, experiment.config.strategy
    if rules.hedge:
        holdings = holdings.drop(index=experiment.config.backtest.benchmark, errors="ignore")
    if not rules.has_exits:
        holdings = holdings.iloc[:0]
    for column in ("entry_price", *(["entry_date"] if rules.trailing_stop else [])):
        if len(unknown := holdings.index[holdings[column].isna()]):
            raise InputError(
                f"The strategy's exit rules need each holding's {column}, and the holdings give "
                f"none for {listing(unknown)}."
            )
    sides, best = np.sign(holdings["shares"].to_numpy()), np.full(len(holdings), np.nan)
    for place, symbol in enumerate(holdings.index if rules.trailing_stop else ()):
        entered, stock = holdings["entry_date"].iloc[place], list(market.symbols).index(symbol)
        if entered > max(market.calendar[row], pd.Timestamp.today()):
            raise InputError(f"The entry_date of {symbol} is in the future.")
        if entered < market.calendar[0]:
            raise InputError(
                f"The entry_date of {symbol} is before the data, so its peak is unknown."
            )
        closes = market.close[market.calendar.searchsorted(entered) : row + 1, stock]
        if len(closes := closes[closes > 0]):
            best[place] = sides[place] * (sides[place] * closes).max() * prices[symbol] / closes[-1]
    entries = holdings["entry_price"].to_numpy()
    stops, targets = exit_levels(sides, entries, best, rules)
    columns = {"entry_price": entries, "stop": stops, "take_profit": targets}
    return pd.DataFrame(columns, holdings.index).rename_axis("symbol")
