"""Finds what looks wrong in prices. It changes none of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from plugfolio.arrays import Floats, Mask
from plugfolio.data.calendar import trading_days
from plugfolio.data.prices import Prices
from plugfolio.data.splits import daily_growth, split_like
from plugfolio.errors import counted

STALE_DAYS = 5
JUMP_UP, JUMP_DOWN = 1.35, 0.70
_FINDING_COLUMNS = ["symbol", "kind", "first", "last", "detail"]
_Finding = tuple[int, str, int, int, str]
"""Stock, kind, first row, last row and detail."""


@dataclass(frozen=True, eq=False)
class QualityReport:
    """What `data check` shows."""

    symbols: pd.DataFrame
    """For each symbol: its span, a count of each kind of finding, and its dividends."""
    findings: pd.DataFrame
    """`symbol,kind,first,last,detail`."""
    notes: tuple[str, ...]
    """What the reader had to leave out."""


def check_prices(prices: Prices) -> QualityReport:
    """Judge each symbol against the calendar of all."""
    close = prices.columns["close"]
    quoted = ~np.isnan(close)
    trading = trading_days(prices.dates, quoted)
    adjusted = prices.columns.get("adj_close", close)
    own_basis = {name: values[trading] for name, values in prices.columns.items()}
    adjusted = np.where(np.isnan(adjusted), close, adjusted)[trading]
    found = pd.concat(
        [
            price_findings(prices.dates[trading], prices.symbols, adjusted, own_basis),
            _table(prices.dates, prices.symbols, _calendar_findings(prices, quoted, trading)),
        ]
    ).sort_values(["symbol", "first"], kind="stable", ignore_index=True)

    counts = found.groupby(["symbol", "kind"]).size().unstack(fill_value=0)
    kinds = {"gap": "gaps", "stale": "stale_runs", "jump": "jumps", "bad bar": "bad_bars"}
    kinds |= {"odd calendar": "odd_calendar", "thin": "thin"}
    counts = counts.reindex(index=prices.symbols, columns=list(kinds), fill_value=0)
    days = quoted.sum(axis=0)
    spans = pd.DataFrame(
        {
            "first": prices.dates[quoted.argmax(axis=0)].where(days > 0),
            "last": prices.dates[len(quoted) - 1 - quoted[::-1].argmax(axis=0)].where(days > 0),
            "days": days,
        },
        prices.symbols,
    )
    summary = spans.join(counts.rename(columns=kinds)).assign(dividends=_dividends(prices))
    return QualityReport(summary.rename_axis("symbol").sort_index(), found, prices.notes)


def price_findings(
    calendar: pd.DatetimeIndex, symbols: pd.Index, adjusted: Floats, bars: dict[str, Floats]
) -> pd.DataFrame:
    """Gaps, stale runs and jumps of the adjusted closes, and bars that contradict themselves."""
    return _table(calendar, symbols, _price_findings(adjusted, bars))


def _table(dates: pd.DatetimeIndex, symbols: pd.Index, found: Iterator[_Finding]) -> pd.DataFrame:
    table = pd.DataFrame(list(found), columns=_FINDING_COLUMNS)
    stocks, first, last = (table[name].to_numpy(np.int64) for name in ("symbol", "first", "last"))
    return table.assign(symbol=symbols[stocks], first=dates[first], last=dates[last])


def _runs(mask: Mask) -> Iterator[tuple[int, int, int]]:
    """Stock, first row and last row of each unbroken run of True."""
    for stock in np.flatnonzero(mask.any(axis=0)).tolist():
        edges = np.flatnonzero(np.diff(mask[:, stock], prepend=False, append=False))
        for first, stop in edges.reshape(-1, 2).tolist():
            yield stock, first, stop - 1


def _price_findings(adjusted: Floats, bars: dict[str, Floats]) -> Iterator[_Finding]:
    quoted = ~np.isnan(adjusted)
    for stock, first, last in _runs(~quoted):
        if first > 0 and last < len(quoted) - 1:
            yield stock, "gap", first, last, f"no price on {counted(last - first + 1, 'day')}"

    close = bars["close"]
    for stock, first, last in _runs(close[1:] == close[:-1]):
        if (days := last - first + 2) >= STALE_DAYS:
            yield stock, "stale", first, last + 1, f"the same close on {days:,} days"

    carried = adjusted if quoted.all() else pd.DataFrame(adjusted).ffill().to_numpy()
    growth = daily_growth(carried)
    for row, stock in np.argwhere((growth >= JUMP_UP) | (growth <= JUMP_DOWN)).tolist():
        split = split_like(growth[row, stock])
        detail = f"{growth[row, stock] - 1:+.0%} in a day" + (f", like a {split}" if split else "")
        yield stock, "jump", row, row, detail

    if "high" in bars and "low" in bars:
        opening = bars.get("open", close)
        outside = np.fmax(opening, close) > bars["high"] * (1 + 1e-6)
        outside |= np.fmin(opening, close) < bars["low"] * (1 - 1e-6)
        for stock, first, last in _runs(outside):
            yield stock, "bad bar", first, last, "the open or close is outside the day's range"


def _calendar_findings(prices: Prices, quoted: Mask, trading: Mask) -> Iterator[_Finding]:
    days = np.flatnonzero(trading)
    priced = np.flatnonzero(quoted.any(axis=0))
    starts = quoted.argmax(axis=0)
    usual_start, sharing = max(
        zip(*np.unique(starts[priced], return_counts=True), strict=True), key=lambda pair: pair[1]
    )
    for stock in priced.tolist():
        own = np.flatnonzero(quoted[:, stock])
        if len(odd := own[~trading[own]]):
            detail = f"a price on {counted(len(odd), 'day')} when most others have none"
            yield stock, "odd calendar", odd[0], odd[-1], detail
        if own[0] < usual_start and 2 * sharing > len(priced):
            early = own[own < usual_start]
            detail = f"starts {counted(len(early), 'day')} before most others"
            yield stock, "odd calendar", early[0], early[-1], detail
        if after := np.count_nonzero(days > own[-1]):
            detail = f"ends {counted(int(after), 'day')} before the data does"
            yield stock, "odd calendar", own[-1], own[-1], detail
        if "volume" in prices.columns and len(own) >= 60:
            volume = prices.columns["volume"][own[-260:], stock]
            if np.median(volume[-10:]) < 0.01 * np.median(volume[:-10]):
                detail = "its last quotes have almost no volume, and may be false"
                yield stock, "thin", own[-10], own[-1], detail


def _dividends(prices: Prices) -> list[str]:
    """For each symbol: 'included', 'none seen' in its adjusted close, or 'unknown' without one."""
    if "adj_close" not in prices.columns:
        return ["unknown"] * len(prices.symbols)
    # yfinance's history() lists both beside closes that include them.
    listed = prices.columns.get("dividends") if "stock_splits" in prices.columns else None
    verdicts = []
    for stock, factors in enumerate((prices.columns["adj_close"] / prices.columns["close"]).T):
        steps = np.diff(np.log(factors[~np.isnan(factors)]))
        # Dividends raise the factor in small steps, splits in large ones, and rounding cancels.
        seen = steps[np.abs(steps) < 0.15].sum() > 0.001
        seen |= listed is not None and (listed[:, stock] > 0).any()
        verdicts.append(
            "unknown" if np.isnan(factors).all() else "included" if seen else "none seen"
        )
    return verdicts
