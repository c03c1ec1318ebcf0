"""Which dates are trading days, and how many a year holds."""

import numpy as np
import pandas as pd

from plugfolio.arrays import Ints, Mask

RECENT_CALENDAR_DAYS = 10


def trading_days(dates: pd.DatetimeIndex, quoted: Mask) -> Mask:
    """The dates on which at least half of the recently quoted stocks have a price.

    `quoted` is dates x stocks. Only the past counts, so later data changes no earlier day.
    """
    day = dates.to_numpy().astype("M8[D]").astype(np.int32)[:, None]
    last_quoted = np.where(quoted, day, np.int32(-(10**9)))
    np.maximum.accumulate(last_quoted, axis=0, out=last_quoted)
    recent = np.count_nonzero(last_quoted >= day - RECENT_CALENDAR_DAYS, axis=1)
    priced = np.count_nonzero(quoted, axis=1)
    return np.asarray((priced > 0) & (2 * priced >= recent))


def period_starts(calendar: pd.DatetimeIndex, every: str | int, first: int) -> Ints:
    """The rows that begin a week, month, quarter or year; or every so many rows from `first`."""
    if isinstance(every, int):
        return np.arange(first, len(calendar), every)
    periods = calendar.to_period(every[0].upper())
    return np.flatnonzero(np.append(True, periods[1:] != periods[:-1]))


def days_per_year(calendar: pd.DatetimeIndex) -> int:
    """252 for a market that trades five days a week, 302 for six and 365 for seven."""
    days = calendar.values[-364:].astype("M8[D]").view(np.int64)
    per_weekday = np.bincount(days % 7, minlength=7)
    weekdays = int(np.count_nonzero(per_weekday * 2 >= per_weekday.max()))
    return {7: 365, 6: 302}.get(weekdays, 252)
