"""The arithmetic of orders, which the simulation and tomorrow's orders share."""

import numpy as np

from plugfolio.arrays import Floats, Mask
from plugfolio.components.rules import TradingRules
from plugfolio.config.model import Backtest

BASIS_POINT = 1e-4
DUST = 1e-10
"""A change below this share of equity is rounding error, not a trade."""
# Purchases leave this share of the cash, so that rounding never takes it below zero.
_CASH_MARGIN = 1e-12


def cash_needed(
    sizes: Floats, prices: Floats, backtest: Backtest, limits: Floats | None = None
) -> Floats:
    """What each trade takes from the cash, costs included; negative for a sale."""
    values = sizes * prices * (1 + backtest.slippage_bps * BASIS_POINT * np.sign(sizes))
    if limits is not None:
        values = np.fmin(values, sizes * limits)
    return np.asarray(values + np.abs(values) * backtest.commission_bps * BASIS_POINT)


def part_kept(held: Floats, wanted: Floats) -> Floats:
    """What is left of each position after its reduction and before its increase."""
    return np.clip(wanted, np.minimum(held, 0), np.maximum(held, 0))


def affordable_share(cost: float, cash: float, targets: Floats, equity: float) -> float:
    """The share of purchases that the cash covers, with what targets above 100% may borrow."""
    borrowed = float(targets.sum()) - 1
    budget = (cash + (borrowed * equity if borrowed > 1e-9 else 0)) * (1 - _CASH_MARGIN)
    if cost <= max(budget, 0):
        return 1.0
    return budget / cost if budget > DUST * equity else 0.0


def inside_band(targets: Floats, held: Floats, rules: TradingRules) -> Mask:
    """The holdings that stay on their side and are near enough to their target weight."""
    return (targets * held > 0) & (np.abs(targets - held) < rules.no_trade_band)


def exit_levels(
    sides: Floats, entries: Floats, best_closes: Floats, rules: TradingRules
) -> tuple[Floats, Floats]:
    """Each position's stop and profit target; NaN where no rule sets one. `sides` is 1 or -1."""
    # Prices times the side make a short position's comparisons those of a long one.
    stops = targets = np.full(len(sides), np.nan)
    if rules.stop_loss:
        stops = sides * entries * (1 - sides * rules.stop_loss)
    if rules.trailing_stop:
        best = np.fmax(sides * entries, sides * best_closes)
        stops = np.fmax(stops, best * (1 - sides * rules.trailing_stop))
    if rules.take_profit:
        targets = entries * (1 + sides * rules.take_profit)
    return sides * stops, targets
