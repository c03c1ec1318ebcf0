"""Sizes orders in whole shares that the cash covers."""

import numpy as np

from plugfolio.arrays import Floats, Mask
from plugfolio.components.rules import TradingRules
from plugfolio.config.model import Backtest
from plugfolio.engine.sizing import affordable_share, cash_needed, inside_band, part_kept

# So that 99.999999999 shares, which rounding made of 100, count as 100.
_NEARLY_WHOLE = 1e-9


def whole_share_orders(
    held: Floats,
    prices: Floats,
    quoted: Mask,
    room: Floats,
    cash: float,
    targets: Floats,
    backtest: Backtest,
    rules: TradingRules,
) -> Floats:
    """The shares to trade, by the simulation's rules. No position ends above its target.

    A sale of a stock that is not `quoted` may not fill, so it pays for nothing.
    """
    equity = cash + float(held @ prices)
    wanted = np.divide(targets * equity, prices, out=np.zeros_like(held), where=targets != 0)
    wanted = np.where(inside_band(targets, held * prices / equity, rules), held, wanted)
    kept, room = part_kept(held, wanted), np.floor(room)
    to_reduce = np.minimum(np.ceil(np.abs(held - kept) - _NEARLY_WHOLE), np.floor(np.abs(held)))
    reductions = -np.sign(held) * np.minimum(to_reduce, room)
    increases = np.clip(wanted - kept, np.abs(reductions) - room, room - np.abs(reductions))
    short_sales = -np.floor(np.maximum(-increases, 0) + _NEARLY_WHOLE)
    needed = cash_needed(reductions, prices, backtest) + cash_needed(short_sales, prices, backtest)
    cash -= float(needed[quoted | (needed > 0)].sum())

    buys = np.maximum(increases, 0)
    cost = float(cash_needed(buys, prices * (1 + (rules.entry_limit or 0)), backtest).sum())
    share = affordable_share(cost, cash, targets, equity)
    return np.asarray(reductions + short_sales + np.floor(buys * share + _NEARLY_WHOLE))
