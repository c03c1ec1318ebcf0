"""The paper's stocks and days."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from plugfolio import Floats, InputError, Mask, Prices, StudyOptions, listing, read_prices

INDEX = "^GSPC"
WINDOW, HORIZON, FORECASTS = 59, 60, 6
FIRST_DAY, FIRST_ORIGIN, LAST_DAY = map(pd.Timestamp, ("2007-11-09", "2017-07-19", "2018-12-24"))
# The authors' 2,320 training windows stop one day short of their 2,380 training days.
REFIT, END_OF_TRAINING = "2017-04-24", "2017-04-25"
_PAPERS_DAYS, _MOST_CORRELATED = 2800, 50
_ENDS_IN_FALSE_QUOTES = ("COL",)


@dataclass(frozen=True, eq=False)
class Setting:
    """Plain closes and volume on the index's days, for the stocks that have them all."""

    prices: Prices
    warnings: list[str]

    @classmethod
    def load(cls, options: StudyOptions) -> Self:
        (file,) = options.files("sp500_2018.parquet")
        given = read_prices(file)
        if INDEX not in given.symbols or "volume" not in given.columns:
            raise InputError(f"{file} must hold the index {INDEX}, and a volume column.")
        quoted = pd.DataFrame(given.columns["close"], given.dates, given.symbols).notna()
        days = quoted[INDEX].to_numpy() & (given.dates >= FIRST_DAY) & (given.dates <= LAST_DAY)
        dates = given.dates[days]
        if FIRST_ORIGIN not in dates or (dates > FIRST_ORIGIN).sum() < FORECASTS * HORIZON:
            raise InputError(f"{file} must hold {INDEX} on every trading day of 2017 and 2018.")
        complete = quoted[days].all().drop(INDEX)
        volume = pd.DataFrame(given.columns["volume"], given.dates, given.symbols)
        has_volume = volume[days][:REFIT].notna().any().drop(INDEX)
        false_quotes = complete.index.isin(_ENDS_IN_FALSE_QUOTES)
        usable = complete & has_volume & ~false_quotes
        if not usable.any():
            raise InputError(f"No stock in {file} has volume, and a close on each day of {INDEX}.")
        kept = given.only([*options.subset(usable.index[usable].tolist()), INDEX])
        columns = {name: kept.columns[name][days] for name in ("close", "volume")}

        papers = Path(__file__).with_name("symbols.txt").read_text().split()
        left_out: dict[str, Collection[str]] = {
            "The data lacks these of the paper's stocks": sorted(set(papers) - set(given.symbols)),
            "Left out for lack of a close on some of the index's days": complete.index[~complete],
            "Left out for lack of volume": complete.index[complete & ~has_volume],
            "Left out for false quotes at the end": complete.index[complete & false_quotes],
        }
        warnings = [f"{why}: {listing(s, 500)}." for why, s in left_out.items() if len(s)]
        if len(dates) != _PAPERS_DAYS:
            warnings.append(f"The index has {len(dates):,} days, and the paper {_PAPERS_DAYS:,}.")
        if len(kept.symbols) <= usable.sum():
            warnings.append("This is a subset of the stocks, so its figures are not the paper's.")
        return cls(Prices(dates, kept.symbols, columns), warnings)

    @cached_property
    def closes(self) -> pd.DataFrame:
        """Days x stocks, without the index."""
        return self._closes_with_index.drop(columns=INDEX)

    @property
    def _closes_with_index(self) -> pd.DataFrame:
        return pd.DataFrame(self.prices.columns["close"], self.prices.dates, self.prices.symbols)

    @cached_property
    def origins(self) -> list[int]:
        """The position of each forecast's last observed day."""
        first = int(self.prices.dates.searchsorted(FIRST_ORIGIN))
        return [first + HORIZON * number for number in range(FORECASTS)]

    @cached_property
    def spans(self) -> Floats:
        """Forecasts x stocks x days: each observed window, and then what really followed."""
        closes = self.closes.to_numpy()
        return np.array([closes[row + 1 - WINDOW : row + 1 + HORIZON].T for row in self.origins])

    @cached_property
    def asset_sets(self) -> dict[str, Mask]:
        """All stocks, and the HC ones, whose closes follow the index best in training."""
        training = self._closes_with_index.loc[:END_OF_TRAINING]
        closeness = training.drop(columns=INDEX).corrwith(training[INDEX])
        count = min(_MOST_CORRELATED, max(len(closeness) // 2, 1))
        closest = closeness.index.isin(closeness.nlargest(count).index)
        return {"all": np.ones_like(closest), "HC": closest}
