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
# The first decision looks back to the one, and the last is scored on the other.
_START_OF_HISTORY, _END_OF_OUTCOMES = "2018-05-31", "2021-11-30"
PAPERS_TRADING = {"fill": "same-close", "commission_bps": 0, "slippage_bps": 0}


@dataclass(frozen=True, eq=False)
class Setting:
    """The data, read once, and each ETF's stocks that have prices."""

    options: StudyOptions
    prices: Prices
    table: Path
    stocks: dict[str, list[str]]
    left_out: list[str]
    etfs: pd.Index
    """Those with prices throughout."""
    etfs_with_dividends: pd.Index
    warnings: list[str]

    @classmethod
    def load(cls, options: StudyOptions) -> Self:
        *files, table = options.files("sp500_2021.parquet", "benchmarks.parquet", "sectors.csv")
        prices = plugfolio.read_prices(files)
        etf_of = plugfolio.attribute(plugfolio.read_attributes(table), "etf").str.upper()
        covered, etfs = _coverage(prices), published.TABLE_1.index
        has_prices = etf_of.index.isin(covered.index[covered["some"]])
        chosen = {etf: options.subset(etf_of.index[has_prices & (etf_of == etf)]) for etf in etfs}
        stocks = {etf: own for etf, own in chosen.items() if covered["history"][own].any()}
        if not stocks:
            raise InputError(
                f"No stock of {table} is in one of the paper's ETFs ({listing(etfs, 11)}) and has "
                f"prices from {_START_OF_HISTORY} to {END}."
            )
        kept = [symbol for own in stocks.values() for symbol in own]
        held = etfs.intersection(covered.index[covered["whole"]])
        lacking = {
            "These stocks have no prices in the paper's period": etf_of.index[~has_prices],
            "These stocks are in none of the paper's ETFs": etf_of.index[~etf_of.isin(etfs)],
            f"These universes have no stock with prices from {_START_OF_HISTORY} to {END}": (
                etfs.difference(list(stocks))
            ),
            "These ETFs lack prices for some or all of the period": etfs.difference(held),
        }
        used = covered.loc[[*kept, *held]]
        doubtful = {
            "These have no adjusted closes, so their returns lack dividends": ~used["adjusted"],
            f"These end before {END}, and are sold at their last price": used["last"] < END,
            f"These end before {_END_OF_OUTCOMES}, so their last forecast is not scored": (
                used["last"].between(END, _END_OF_OUTCOMES, "left") & used.index.isin(kept)
            ),
        }
        named = {f"{what}, and are left out": names for what, names in lacking.items()}
        named |= {what: used.index[which] for what, which in doubtful.items()}
        warnings = [f"{what}: {listing(own, 600)}." for what, own in named.items() if len(own)]
        if options.stocks:
            warnings.append("This is a subset of the stocks, so its figures are not the paper's.")
        left_out = list(etf_of.index.difference(kept))
        with_dividends = held[covered["adjusted"][held]]
        return cls(options, prices, table, stocks, left_out, held, with_dividends, warnings)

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
        if etf not in (self.etfs_with_dividends if dividends else self.etfs):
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


def _coverage(prices: Prices) -> pd.DataFrame:
    """For each symbol, what its prices reach."""
    priced = pd.DataFrame(prices.columns["close"], prices.dates, prices.symbols).notna()
    first, last = (pd.to_datetime(days.idxmax()) for days in (priced, priced[::-1]))
    adjusted = prices.columns.get("adj_close", np.full((1, len(prices.symbols)), np.nan))
    some, to_the_end = priced[START:END].any(), last >= pd.Timestamp(END)
    return pd.DataFrame(
        {
            "some": some,
            "whole": some & (first <= pd.Timestamp("2019-01-02")) & to_the_end,
            "history": (first <= pd.Timestamp(_START_OF_HISTORY)) & to_the_end,
            "adjusted": ~np.isnan(adjusted).all(axis=0),
            "last": last,
        }
    )


def without_dividends(prices: Prices) -> Prices:
    return Prices(prices.dates, prices.symbols, {"close": prices.columns["close"]})
