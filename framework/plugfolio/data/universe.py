"""Which of the data's symbols a run may hold."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from plugfolio.arrays import Mask
from plugfolio.data.attributes import attribute, read_attributes
from plugfolio.data.membership import Membership
from plugfolio.data.prices import Prices
from plugfolio.errors import InputError, counted, listing, suggestion
from plugfolio.settings import OneOrMany, Settings
from plugfolio.tables.dates import DateOrder
from plugfolio.tables.symbols import comparable
from plugfolio.tables.table import TableOptions


@dataclass(frozen=True, eq=False)
class ResolvedUniverse:
    """The universe's symbols that the data has."""

    symbols: list[str]
    attributes: pd.DataFrame
    membership: Membership | None
    left_out: frozenset[str]
    """Symbols that `exclude` or `where` removed on purpose."""
    unpriced: list[str]
    """Symbols of the universe that the data has no prices for."""
    never_members: list[str]
    """Symbols of the table that the membership does not have."""

    @property
    def warnings(self) -> list[str]:
        lacking = {"data has no prices": self.unpriced, "membership has no row": self.never_members}
        return [
            f"The {what} for {counted(len(symbols), 'stock')} of the universe, "
            f"which the run leaves out: {listing(symbols, 30)}."
            for what, symbols in lacking.items()
            if symbols
        ]

    def members_on(self, dates: pd.DatetimeIndex, symbols: pd.Index) -> Mask:
        """Dates x symbols: whether membership, if there is any, allows the stock."""
        if self.membership is None:
            return np.ones((len(dates), len(symbols)), dtype=bool)
        return self.membership.on(dates, symbols)


class Universe(Settings):
    """The stocks to choose from. By default, all but the benchmark and the ^ indices."""

    symbols: Annotated[OneOrMany[str], Field(min_length=1)] | None = None
    """The symbols, each of which must be in the data."""
    table: Path | None = None
    """A file with a symbol column. Its other columns, such as sector, reach the components."""
    where: dict[str, OneOrMany[str]] | None = None
    """Keep the stocks whose columns have these values, or one of a list of values."""
    exclude: OneOrMany[str] = ()
    """Symbols to leave out."""
    membership: Path | None = None
    """A file of `symbol,start_date,end_date`. A stock is eligible only while it is a member."""
    date_order: DateOrder | None = None
    """How to read the membership's dates, if the file leaves it open."""
    most_correlated: PositiveInt | None = None
    """On each decision day, keep this many stocks whose returns follow the benchmark's best."""
    correlation_days: Annotated[int, Field(ge=3)] = 120
    """The number of daily returns by which `most_correlated` judges."""

    @property
    def lookback(self) -> int:
        return self.correlation_days + 1 if self.most_correlated else 1

    def named_symbols(self) -> list[str]:
        """The symbols that the config names without the help of the data."""
        named, left_out = list(self.symbols or ()), frozenset(self.exclude)
        if self.table is not None:
            attributes = read_attributes(self.table)
            named, left_out = (
                named or list(attributes.index),
                left_out | self._unmatched(attributes),
            )
        return [symbol for symbol in named if symbol not in left_out]

    def resolve(self, prices: Prices, benchmark: str | None) -> ResolvedUniverse:
        """Match the settings against the data."""
        priced = set(prices.symbols[np.flatnonzero(~np.isnan(prices.columns["close"]).all(axis=0))])
        wanted = [symbol for symbol in self.symbols or () if symbol not in self.exclude]
        _require_known(wanted, priced, "[universe] symbols")
        _require_known([benchmark] if benchmark else [], priced, "[backtest] benchmark")
        attributes = prices.attributes if self.table is None else read_attributes(self.table)
        known = {*prices.symbols, *attributes.index, *(self.symbols or ())}
        membership = None
        if self.membership is not None:
            membership = Membership.read(self.membership, TableOptions(date_order=self.date_order))
            known.update(membership.symbols)
        _require_known(self.exclude, known, "[universe] exclude")

        if self.symbols is not None:
            listed = set(self.symbols)
        elif self.table is not None:
            listed = set(attributes.index)
        else:
            listed = {s for s in prices.symbols if s != benchmark and not s.startswith("^")}
        left_out = frozenset(self.exclude) | self._unmatched(attributes)
        listed -= left_out
        if self.where:
            _require_known(wanted, set(attributes.index), "[universe] where", "the table has no")
            listed &= set(attributes.index)
        strangers = set() if membership is None else listed - set(membership.symbols)
        if membership is not None and self.symbols is not None:
            _require_known(
                sorted(listed),
                set(membership.symbols),
                "[universe] symbols",
                "the membership has no",
            )
        listed -= strangers
        if not listed & priced:
            raise InputError(
                f"The data has none of the universe's symbols ({listing(sorted(listed))}). "
                f"It has {listing(sorted(priced))}."
                if listed
                else "The universe is empty: [universe] leaves no symbol of the data."
            )
        return ResolvedUniverse(
            sorted(listed & priced),
            attributes,
            membership,
            left_out,
            unpriced=sorted(listed - priced),
            never_members=sorted(strangers) if self.table is not None else [],
        )

    def _unmatched(self, attributes: pd.DataFrame) -> frozenset[str]:
        """The symbols that `where` rejects."""
        matches = np.ones(len(attributes), dtype=bool)
        for name, values in (self.where or {}).items():
            column = attribute(attributes, name)
            wanted = {comparable(value): value for value in values}
            for value in wanted.keys() - set(column):
                hint = suggestion(value, set(column) - {""})
                raise InputError(f"[universe] where: no stock has {name} '{wanted[value]}'. {hint}")
            matches &= column.isin(wanted).to_numpy()
        return frozenset(attributes.index[~matches])


def _require_known(
    symbols: Collection[str],
    known: Collection[str],
    key: str,
    lack: str = "the data has no prices for",
) -> None:
    if unknown := [symbol for symbol in symbols if symbol not in known]:
        raise InputError(f"{key}: {lack} {listing(unknown)}. {suggestion(unknown[0], known)}")
