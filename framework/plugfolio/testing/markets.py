"""Markets on which to try a component."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from plugfolio.data.prices import Prices


def made_up_prices(days: int, stocks: int = 6) -> Prices:
    """Seeded bars of the stocks S000, S001 and so on, in three sectors, up to 2020-12-31."""
    rng = np.random.default_rng(0)
    sectors = np.arange(stocks) % 3
    returns = rng.normal(0.0005, 0.012, (days, 3))[:, sectors] + rng.normal(
        0, 0.008, (days, stocks)
    )
    close = rng.uniform(20, 200, stocks) * np.exp(returns.cumsum(axis=0))
    opening = close * np.exp(rng.normal(0, 0.005, close.shape))
    symbols = pd.Index([f"S{number:03}" for number in range(stocks)], dtype=object)
    columns = {
        "open": opening,
        "high": np.maximum(opening, close) * 1.005,
        "low": np.minimum(opening, close) * 0.995,
        "close": close,
        "adj_close": close,
        "volume": np.round(rng.uniform(1e6, 3e6, close.shape)),
    }
    attributes = pd.DataFrame({"sector": [f"Sector {sector + 1}" for sector in sectors]}, symbols)
    return Prices(pd.bdate_range(end="2020-12-31", periods=days), symbols, columns, attributes)


def awkward_markets(prices: Prices, lookback: int) -> Iterator[tuple[str, Prices]]:
    """Variants of `prices`, each with its name."""
    yield "one stock", prices.only(list(prices.symbols[:1]))
    flat = {name: np.full_like(values, 10.0) for name, values in prices.columns.items()}
    yield "flat prices", replace(prices, columns=flat)
    late = {name: values.copy() for name, values in prices.columns.items()}
    for values in late.values():
        values[: max(len(values) - lookback - 3, 0), -1] = np.nan
    yield "a late listing", replace(prices, columns=late)
    copies = np.arange(lookback + 3) % len(prices.symbols)
    names = pd.Index([f"W{number:04}" for number in range(len(copies))], dtype=object)
    noise = np.exp(np.random.default_rng(0).normal(0, 0.005, (len(prices.dates), len(copies))))
    wide = {name: values[:, copies] * noise for name, values in prices.columns.items()}
    attributes = prices.attributes.reindex(prices.symbols[copies]).set_axis(names)
    yield (
        "more stocks than days",
        Prices(prices.dates, names, wide, attributes).rows(slice(-lookback - 2, None)),
    )
