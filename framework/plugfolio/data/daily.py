"""Refuses bars that are not one for each day."""

import re

import numpy as np
import pyarrow as pa

from plugfolio.arrays import Days, Ints
from plugfolio.errors import InputError
from plugfolio.tables.table import Table

_FRIDAY, _SUNDAY = 1, 3  # Days since 1970, a Thursday, modulo 7.
_UTC_AFTERNOON = re.compile(r"^\d{9,}$|[ T](1[1-9]|2\d):.*(Z|\+00:?00)$")


def require_daily(table: Table, date_column: int, days: Days, codes: Ints) -> None:
    """`codes` tells the rows of different symbols apart."""
    ordered = np.sort(days.view(np.int64))
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if len(distinct) > 2 and (gap := np.median(np.diff(distinct))) >= 6:
        raise InputError(
            f"{table.source}, from {table.place_of(0)}: the bars are not daily; "
            f"they are about {gap:.0f} days apart."
        )
    stamps = table.cells[date_column]
    weekdays = np.bincount(distinct % 7, minlength=7)
    if weekdays[_SUNDAY] > 1 and not weekdays[_FRIDAY] and _UTC_AFTERNOON.search(str(stamps[0])):
        raise table.error(
            0,
            "is in UTC, and the bars fall on Sundays and never on Fridays, so each would count a "
            "day early. Write the exchange's own dates",
            date_column,
        )
    if len(distinct) == len(days) or pa.types.is_date(stamps.type):
        return
    if len(stamps.unique()) > len(distinct):
        stamp_codes, texts = table.labels(date_column)
        order = np.lexsort((days, codes))
        same_day = (np.diff(codes[order]) == 0) & (np.diff(days[order].view(np.int64)) == 0)
        has_time = np.array([":" in text or text.isdigit() for text in texts])
        intraday = same_day & (np.diff(stamp_codes[order]) != 0) & has_time[stamp_codes[order[1:]]]
        if intraday.any():
            raise table.error(
                int(order[1:][intraday.argmax()]),
                "is a second bar on one day: the bars are not daily",
                date_column,
            )
