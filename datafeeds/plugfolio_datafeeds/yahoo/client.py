"""Downloads one symbol's whole history, or fails."""

import datetime as dt
import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from plugfolio import InputError

PAUSES = (2.0, 8.0, 30.0)
"""The seconds to wait before each further attempt."""
_COLUMNS = {
    "Open": "open",
    "High": "high",
    "Low": "low",
    "Close": "close",
    "Adj Close": "adj_close",
    "Volume": "volume",
}
# How far a reply's ends may be from the first and last trade that Yahoo itself reports.
_LATE_START, _EARLY_END = pd.Timedelta(days=31), pd.Timedelta(days=10)
_LONGEST_HISTORY = pd.Timedelta(days=98 * 365)  # yfinance asks for 99 years.


class DownloadError(Exception):
    """Yahoo could not be reached, or its reply was not whole."""


class UnknownSymbol(DownloadError):
    """Yahoo answered that it has no such symbol."""


@dataclass(frozen=True, eq=False)
class Download:
    """One symbol's history, all adjusted on one date."""

    bars: pd.DataFrame
    """`date,open,high,low,close,adj_close,volume`."""
    through: dt.date
    """The last date whose trading had ended when it was downloaded."""
    blanked: int
    """How many prices Yahoo gave as blank, zero or less. `bars` does not have them."""


def download(symbol: str) -> Download:
    """Try a few times, with growing pauses."""
    for pause in PAUSES:
        try:
            return _attempt(symbol)
        except UnknownSymbol:
            raise
        except DownloadError:
            time.sleep(pause)
    return _attempt(symbol)


def _attempt(symbol: str) -> Download:
    with _yfinance() as yfinance:
        try:
            # Yahoo writes a share class with a hyphen. No exchange has the suffix .A, .B or .C.
            ticker = yfinance.Ticker(re.sub(r"\.([ABC])$", r"-\1", symbol))
            # Without auto_adjust, Close is adjusted for splits, and Adj Close for dividends too.
            reply = ticker.history(period="max", interval="1d", auto_adjust=False, keepna=True)
            about = ticker.get_history_metadata()
        except yfinance.exceptions.YFTickerMissingError as error:
            absent = re.search("timezone|delisted|no data found", error.rationale, re.IGNORECASE)
            raise (UnknownSymbol if absent else DownloadError)(error.rationale) from None
        except Exception as error:  # yfinance passes on whatever its HTTP library raises.
            raise DownloadError(f"{type(error).__name__}: {error}") from None
    through = _last_finished_day(about)
    _require_whole(reply, about, through)
    bars = reply[list(_COLUMNS)].rename(columns=_COLUMNS).astype(float)
    bars = bars.tz_localize(None).rename_axis("date").loc[: pd.Timestamp(through)]
    prices = bars.drop(columns="volume")
    bars[prices.columns] = prices.where(prices > 0)
    bars = bars.dropna(subset=["close", "adj_close"]).reset_index()
    if bars.empty:
        raise UnknownSymbol("no finished day with a price")
    return Download(bars, through, int((prices <= 0).sum().sum() + prices["close"].isna().sum()))


@contextmanager
def _yfinance() -> Iterator[Any]:
    """yfinance, set to raise: by default it logs a failure and returns an empty table."""
    try:
        import yfinance
    except ImportError:
        raise InputError("Downloading needs yfinance. Install plugfolio's extra `yahoo`.") from None
    logger = logging.getLogger("yfinance")
    before = yfinance.config.debug.hide_exceptions, logger.disabled
    yfinance.config.debug.hide_exceptions, logger.disabled = False, True
    try:
        yield yfinance
    finally:
        yfinance.config.debug.hide_exceptions, logger.disabled = before


def _require_whole(reply: pd.DataFrame, about: Mapping[str, Any], through: dt.date) -> None:
    priced = reply.dropna(subset="Close")
    if 2 * len(priced) <= len(reply):
        raise DownloadError("most of the reply is blank")
    if priced["Adj Close"].loc[: str(through)].isna().any():
        raise DownloadError("some days of the reply have no adjusted closes")
    first_trade, last_trade = about.get("firstTradeDate"), about.get("regularMarketTime")
    oldest = pd.Timestamp.now("UTC") - _LONGEST_HISTORY
    if first_trade is not None and reply.index[0] > max(first_trade, oldest) + _LATE_START:
        raise DownloadError(f"the reply starts late, on {reply.index[0]:%Y-%m-%d}")
    if last_trade is not None and priced.index[-1] < last_trade - _EARLY_END:
        raise DownloadError(f"the reply ends early, on {priced.index[-1]:%Y-%m-%d}")
    # Where a reply has no adjusted closes, yfinance copies the plain ones in.
    if priced["Dividends"].iloc[1:].any() and priced["Adj Close"].equals(priced["Close"]):
        raise DownloadError("the reply has dividends but no adjusted closes")


def _last_finished_day(about: Mapping[str, Any]) -> dt.date:
    """While the exchange is open, Yahoo's last bar holds a price that is not a close."""
    now = pd.Timestamp.now(about["exchangeTimezoneName"])
    hours = about.get("currentTradingPeriod", {}).get("regular")
    finished = hours is not None and (now >= hours["end"] or hours["start"].date() > now.date())
    return now.date() if finished else now.date() - dt.timedelta(days=1)
