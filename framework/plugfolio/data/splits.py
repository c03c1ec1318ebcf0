"""Recognises price moves that look like splits which nobody adjusted for."""

import numpy as np

from plugfolio.arrays import Floats

_RATIOS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 35, 40, 50, 100])
# The stock also moves on the day. Real falls of a third are common, so 3-for-2 must be close.
_TOLERANCE = np.where(_RATIOS < 2, 0.03, 0.08)
SMALLEST_SPLIT_MOVE = 1.45


def split_like(growth: float) -> str | None:
    """Such as '2-for-1 split', if a price that is multiplied by `growth` looks like one."""
    misses = np.abs(np.abs(np.log(growth)) - np.log(_RATIOS))
    nearest = int(misses.argmin())
    ratio = _RATIOS[nearest]
    if misses[nearest] > _TOLERANCE[nearest] or (ratio < 2 and growth > 1):
        return None
    if growth > 1:
        return f"1-for-{ratio:g} reverse split"
    return "3-for-2 split" if ratio < 2 else f"{ratio:g}-for-1 split"


def daily_growth(close: Floats) -> Floats:
    """Each close over the one before; 1 on the first day and before a listing."""
    growth = np.ones_like(close)
    np.divide(close[1:], close[:-1], out=growth[1:], where=close[:-1] > 0)
    return growth
