"""Recognises price moves that look like splits which nobody adjusted for."""

import numpy as np

from plugfolio.arrays import Floats

# The stock also moves on the day. Real falls of a third are common, so 3-for-2 must be close.
_THREE_FOR_TWO, _TWO_FOR_ONE, _ANY_LARGER = (1.455, 1.545), (1.8, 2.22), 2.7
SMALLEST_SPLIT_MOVE = _THREE_FOR_TWO[0]


def split_like(growth: float) -> str | None:
    """Such as '2-for-1 split', if a price that is multiplied by `growth` looks like one."""
    ratio = max(growth, 1 / growth)
    if growth < 1 and _THREE_FOR_TWO[0] <= ratio <= _THREE_FOR_TWO[1]:
        return "3-for-2 split"
    if not (_TWO_FOR_ONE[0] <= ratio <= _TWO_FOR_ONE[1] or ratio >= _ANY_LARGER):
        return None
    return f"1-for-{ratio:.0f} reverse split" if growth > 1 else f"{ratio:.0f}-for-1 split"


def daily_growth(close: Floats) -> Floats:
    """Each close over the one before; 1 on the first day and before a listing."""
    growth = np.ones_like(close)
    np.divide(close[1:], close[:-1], out=growth[1:], where=close[:-1] > 0)
    return growth
