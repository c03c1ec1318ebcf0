"""The paper's universes and config."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

import plugfolio
from plugfolio import InputError, PlugfolioError, Prices, StudyOptions, listing, progress_bar
from plugfolio_strategies.studies.gedmd import published

MODELS = ("gedmd", "dmd")
START, END = "2019-01-01", "2021-11-15"
# The paper does not say so, but its ETFs' returns end here, and leave out dividends.
END_OF_BENCHMARKS = "2021-10-15"
PAPERS_TRADING = {"fill": "same-close", "commission_bps": 0, "slippage_bps": 0}


@dataclass(frozen=True, eq=False)
class Setting:
    """The data, read once, and each ETF's stocks that have prices."""

    options: StudyOptions
    prices: Prices
    table: Path
    stocks: dict[str, list[str]]
    left_out: list[str]
    warnings: list[str]

    @classmethod
    def load(cls, options: StudyOptions) -> Self:
        *files, table = options.files("sp500_2021.parquet", "benchmarks.parquet", "sectors.csv")
        prices = plugfolio.read_prices(files)
        etf_of = plugfolio.attribute(plugfolio.read_attributes(table), "etf").str.upper()
        during = prices.dates.slice_indexer(START, END)
        priced = prices.symbols[np.flatnonzero((prices.columns["close"][during] > 0).any(axis=0))]
        has_prices, etfs = etf_of.index.isin(priced), published.TABLE_1.index
        stocks = {
            etf: options.subset(own)
            for etf in etfs
            if (own := etf_of.index[has_prices & (etf_of == etf)].tolist())
        }
        if not stocks:
            raise InputError(
                f"No stock of {table} is in one of the paper's ETFs ({listing(etfs, 11)}) and has "
                f"prices from {START} to {END}."
            )
        lacking = {
            "These stocks have no prices in the paper's period": etf_of.index[~has_prices],
            "These stocks are in none of the paper's ETFs": etf_of.index[~etf_of.isin(etfs)],
            "These universes have no stock": etfs.difference(list(stocks)),
            "These ETFs have no prices": etfs.difference(priced),
        }
        warnings = [
            f"{what}, and are left out: {listing(names, 600)}."
            for what, names in lacking.items()
            if len(names)
        ]
        if options.stocks:
            warnings.append("This is a subset of the stocks, so its figures are not the paper's.")
        kept = [symbol for own in stocks.values() for symbol in own]
        return cls(options, prices, table, stocks, list(etf_of.index.difference(kept)), warnings)

    def config(self, etf: str) -> dict[str, Any]:
        """The paper's experiment on one universe, at the threshold of 5%."""
        return {
            "name": etf,
            "data": self.prices,
            "universe": {"table": self.table, "where": {"etf": etf}, "exclude": self.left_out},
            "signal": {"name": "gedmd"},
            "select": {"threshold": 0.05},
            "backtest": {"start": START, "end": END, **PAPERS_TRADING},
        }

    def each_universe(self, label: str) -> Iterator[str]:
        """The ETFs, with a progress bar."""
        with progress_bar(label, len(self.stocks), self.options.progress) as advance:
            for etf in self.stocks:
                yield etf
                advance()

    def sweep(
        self, etf: str, vary: Mapping[str, Sequence[Any]], changes: Mapping[str, Any] | None = None
    ) -> plugfolio.Sweep:
        """A failed variant stops it, since a mean over the others would mislead."""
        swept = plugfolio.sweep(self.config(etf), vary=vary, set=changes, **self.options.execution)
        if swept.errors:
            raise PlugfolioError(f"{etf}: {next(iter(swept.errors.values()))}")
        return swept

    def held(self, etf: str, dividends: bool, **dates: str) -> "pd.Series[float]":
        """The `return` in percent and the `sharpe` ratio of the ETF itself; NaN without prices."""
        if etf not in self.prices.symbols:
            return pd.Series(np.nan, ["return", "sharpe"])
        own = self.prices.only([etf])
        metrics = plugfolio.run(
            data=own if dividends else without_dividends(own),
            backtest={"start": START, "end": END, "real_moves": "all", **PAPERS_TRADING, **dates},
        ).metrics
        figures = pd.Series(metrics, dtype=float)
        return pd.Series(
            {"return": 100 * figures["total_return"], "sharpe": figures["sharpe_ratio"]}
        )


def without_dividends(prices: Prices) -> Prices:
    return Prices(prices.dates, prices.symbols, {"close": prices.columns["close"]})
