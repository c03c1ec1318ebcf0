"""Reads dates in any usual spelling, and refuses those that could mean two things."""

import datetime as dt
import re
from contextlib import suppress
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa

from plugfolio.arrays import Days
from plugfolio.tables.cells import BLANKS, CellError

DateOrder = Literal["day-first", "month-first", "year-first"]

_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first", "year-first")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_GERMAN = {"mär": "mar", "mrz": "mar", "mai": "may", "okt": "oct", "dez": "dec"}
_TIME = re.compile(r"(?:[t_]|,?\s+)\d{1,2}:\d\d.*$")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_THREE_PARTS = re.compile(
    r"(\d+|[a-z]+)(?:st|nd|rd|th)?[-/., 年]*(\d+|[a-zä]+)(?:st|nd|rd|th)?[-/., 月]*(\d+)[日.]?"
)
_EPOCH = dt.date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = dt.date(1899, 12, 30).toordinal()
_YEARS = range(1800, 2200)
_FIRST_DAY, _END_OF_DAYS = (np.datetime64(f"{year}-01-01") for year in (_YEARS.start, _YEARS.stop))
_BLANK = np.iinfo(np.int64).min  # What NaT is stored as.
_INVALID = _BLANK + 1


def parse_dates(column: pa.Array, order: DateOrder | None, daily: bool) -> Days:
    """The date of each cell as written, whatever its time and offset; NaT where blank.

    `daily` says that the dates are a run of trading days, which can tell their order.
    """
    if pa.types.is_string(column.type):
        try:
            return np.asarray(column.cast(pa.date32()).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            pass
    if pa.types.is_temporal(column.type) and not getattr(column.type, "tz", None):
        with suppress(pa.ArrowNotImplementedError):
            stored = column.cast(pa.date32(), safe=False).to_numpy(zero_copy_only=False)
            if len(stored) and stored.min() >= _FIRST_DAY and stored.max() < _END_OF_DAYS:
                return np.asarray(stored)
    encoded = column.dictionary_encode(null_encoding="encode")
    codes = encoded.indices.to_numpy()
    readings = _all_readings(tuple(encoded.dictionary.cast(pa.string()).fill_null("").to_pylist()))

    def refuse(code: int, problem: str) -> CellError:
        return CellError(int((codes == code).argmax()), problem)

    candidates = {o: readings[:, i] for i, o in enumerate(_ORDERS) if order in (None, o)}
    valid = {o: days for o, days in candidates.items() if (days != _INVALID).all()}
    if not valid:
        nearest, days = max(candidates.items(), key=lambda item: (item[1] != _INVALID).sum())
        code = int((days == _INVALID).argmax())
        readable = (readings[code] != _INVALID).any()
        raise refuse(code, f"is not a date{f' in {nearest} order' if readable else ''}")
    if daily and _differ(valid).any():
        valid = {o: days for o, days in valid.items() if _is_regular(days)} or valid
    if (differ := _differ(valid)).any():
        raise refuse(
            int(differ.argmax()),
            f"could be {' or '.join(valid)}, and nothing in the file tells which. "
            f'Write dates as 2024-01-31, or set date_order = "{next(iter(valid))}" or its like',
        )
    return np.asarray(next(iter(valid.values()))[codes].view("datetime64[D]"))


def _differ(readings: dict[DateOrder, np.ndarray]) -> np.ndarray:
    stacked = np.array(list(readings.values()))
    return np.asarray((stacked != stacked[0]).any(axis=0))


def _is_regular(days: np.ndarray) -> bool:
    """Whether successive dates run like daily bars, or like monthly ones."""
    gaps = np.abs(np.diff(days[days != _BLANK]))
    gaps = gaps[gaps > 0]
    return not len(gaps) or bool(
        max(np.mean(gaps <= 5), np.mean((gaps >= 28) & (gaps <= 31))) >= 0.8
    )


@lru_cache(maxsize=4)  # The files of one folder repeat the same dates, often all of them.
def _all_readings(cells: tuple[str, ...]) -> np.ndarray:
    return np.array([_readings(cell) for cell in cells], dtype=np.int64).reshape(-1, 3)


@lru_cache(maxsize=1 << 16)
def _readings(cell: str) -> tuple[int, int, int]:
    """Days since 1970 if the cell is day-first, month-first or year-first."""
    text = _WEEKDAY.sub("", _TIME.sub("", cell.strip().lower()))
    if text in BLANKS:
        return (_BLANK,) * 3
    if re.fullmatch(r"(19|20)\d{10}(\d\d)?", text):  # With the time of day.
        text = text[:8]
    if re.fullmatch(r"\d{6}|\d{8}", text) and (
        len(text) == 6 or _from_number(float(text)) == _INVALID
    ):
        text = f"{text[:2]}-{text[2:4]}-{text[4:]}"
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return (_from_number(float(text)),) * 3
    if not (parts := _THREE_PARTS.fullmatch(text)):
        return (_INVALID,) * 3
    first, second, third = parts.groups()
    if len(first) == 4 and first.isdigit():
        return (_day(first, second, third),) * 3
    if first.isalpha():
        return (_day(third, first, second),) * 3
    if second.isalpha():
        return (_day(third, second, first),) * 3
    return _day(third, second, first), _day(third, first, second), _day(first, second, third)


def _from_number(number: float) -> int:
    if 10_000 <= number < 80_000:
        return int(number) + _SPREADSHEET_EPOCH - _EPOCH
    if _YEARS.start <= number // 1_00_00 < _YEARS.stop:
        digits = str(int(number))
        return _day(digits[:4], digits[4:6], digits[6:])
    for ticks_a_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= number / ticks_a_second < 5e9:
            return int(number / ticks_a_second // 86_400)
    return _INVALID


def _day(year: str, month: str, day: str) -> int:
    try:
        full_year = int(year)
        if len(year) == 2:
            full_year += 2000 if 2000 + full_year <= dt.date.today().year + 1 else 1900
        elif len(year) != 4 or full_year not in _YEARS:
            return _INVALID
        number = (
            int(month) if month.isdigit() else _MONTHS.index(_GERMAN.get(month[:3], month[:3])) + 1
        )
        return dt.date(full_year, number, int(day)).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return _INVALID
