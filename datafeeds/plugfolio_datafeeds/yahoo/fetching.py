"""Brings the store up to date, symbol by symbol, so that an interrupted fetch resumes."""

import datetime as dt
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from plugfolio import InputError, PlugfolioError, listing, progress_bar, require_symbols
from plugfolio_datafeeds.yahoo.client import Download, DownloadError, UnknownSymbol, download
from plugfolio_datafeeds.yahoo.store import Store, Stored, default_folder

# A refresh that is started again within this time goes on where it stopped.
_RESUME_WITHIN = dt.timedelta(hours=1)
_FAILURES_IN_A_ROW = 3


def fetch(
    symbols: str | Sequence[str],
    store: str | Path | None = None,
    refresh: bool = True,
    progress: bool = False,
) -> pd.DataFrame:
    """Download the symbols, and return the `first`, `last` and `days` that the store has of each.

    A refresh downloads the whole history again, because each dividend and split changes all
    earlier adjusted prices. Without `refresh`, only missing symbols are downloaded.
    """
    wanted = require_symbols([symbols] if isinstance(symbols, str) else symbols)
    shelf = Store(default_folder() if store is None else Path(store))
    now = dt.datetime.now(dt.UTC)
    stored = {symbol: shelf.about(symbol) for symbol in wanted}
    due = [
        s
        for s, old in stored.items()
        if not old or (refresh and now - old.fetched > _RESUME_WITHIN)
    ]
    failures: dict[str, DownloadError] = {}
    in_a_row = 0
    with progress_bar("Downloading", len(due), progress) as advance:
        for symbol in due:
            if in_a_row >= _FAILURES_IN_A_ROW:
                failures[symbol] = DownloadError("not tried, after repeated failures")
                continue
            try:
                shelf.put(symbol, _no_shorter(download(symbol), stored[symbol]))
                stored[symbol], in_a_row = shelf.about(symbol), 0
            except DownloadError as error:
                failures[symbol] = error
                in_a_row += not isinstance(error, UnknownSymbol)
            advance()
    if failures:
        raise _failure(failures, shelf)
    return pd.DataFrame([vars(about) for about in stored.values()], pd.Index(wanted, name="symbol"))


def _no_shorter(new: Download, old: Stored | None) -> Download:
    """A ticker that was delisted or reused comes back short, and must not replace its history."""
    dates = new.bars["date"].dt.date
    if old and (
        dates.between(old.first, old.last).sum() < 0.99 * old.days or dates.max() < old.last
    ):
        raise DownloadError("the reply has fewer days than the stored copy, which was kept")
    return new


def _failure(failures: dict[str, DownloadError], shelf: Store) -> PlugfolioError:
    by_reason: dict[str, list[str]] = {}
    for symbol, error in failures.items():
        by_reason.setdefault(str(error), []).append(symbol)
    reasons = listing((f"{listing(symbols, 30)} ({why})" for why, symbols in by_reason.items()), 6)
    if all(isinstance(error, UnknownSymbol) for error in failures.values()):
        return InputError(
            f"Yahoo has no prices for {reasons}. Correct or exclude them. "
            f"The others are stored in {shelf.folder}."
        )
    return PlugfolioError(
        f"The download failed for {reasons}. What arrived whole is stored in {shelf.folder}; "
        "run the command again to resume."
    )
