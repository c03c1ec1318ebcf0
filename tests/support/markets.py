"""Made-up prices."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

FREE = {"commission_bps": 0, "slippage_bps": 0}


def factor_closes(seed, days, stocks):
    """Days x stocks, with enough shared movement for a correlation graph to have edges."""
    rng = np.random.default_rng(seed)
    shared = rng.normal(0, 0.012, (days, 3))[:, np.arange(stocks) % 3] * rng.choice([-1, 1], stocks)
    returns = shared + rng.normal(0.0003, 0.01, (days, stocks))
    return pd.DataFrame(
        rng.uniform(10, 300, stocks) * np.exp(returns.cumsum(axis=0)),
        pd.bdate_range("2020-01-01", periods=days, name="date"),
        [f"S{number:03}" for number in range(stocks)],
    )


def long_bars(seed, days=70, stocks=6, ragged=True):
    """Long bars with dividends; if ragged, with late listings, halts, ends and missing opens."""
    rng = np.random.default_rng(seed)
    frames = []
    for number, (symbol, close) in enumerate(factor_closes(seed, days, stocks).items()):
        opening = close * np.exp(rng.normal(0, 0.015, days))
        frame = pd.DataFrame(
            {
                "symbol": symbol,
                "open": opening,
                "high": np.maximum(opening, close) * (1 + rng.uniform(0, 0.02, days)),
                "low": np.minimum(opening, close) * (1 - rng.uniform(0, 0.02, days)),
                "close": close,
                "adj_close": close * 0.8 * np.cumprod(1 + 0.01 * (rng.random(days) < 0.05)),
                "volume": rng.integers(1_000, 50_000, days).astype(float),
            }
        )
        # Half of the stocks are whole, so that every date is a trading day.
        if ragged and number >= (stocks + 1) // 2:
            keep = rng.random(days) > 0.05
            for _ in range(rng.integers(0, 3)):
                start = rng.integers(0, days)
                keep[start : start + rng.integers(1, 10)] = False
            keep[: rng.choice([0, rng.integers(0, days // 2)])] = False
            keep[rng.choice([days, rng.integers(days // 2, days)]) :] = False
            frame.loc[rng.random(days) < 0.1, "open"] = np.nan
            frame = frame[keep]
        frames.append(frame)
    return pd.concat(frames).reset_index()


def typed(**closes):
    """Hand-written closes by symbol, on weekdays from Monday 2024-01-01. None is no price."""
    days = pd.bdate_range("2024-01-01", periods=len(next(iter(closes.values()))), name="date")
    wide = pd.DataFrame(closes, days, dtype=float).rename_axis(columns="symbol")
    frame = wide.stack().dropna().rename("close").reset_index()
    return frame.assign(adj_close=frame["close"])


def with_column(frame, name, **values):
    """`typed` prices with another column, given the same way."""
    other = typed(**values)[["date", "symbol", "close"]].rename(columns={"close": name})
    return frame.merge(other, how="left")


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def candles(**bars):
    """Hand-written (open, high, low, close) by symbol; a lone number is all four."""
    full = {
        s: [bar if isinstance(bar, tuple) else (bar,) * 4 for bar in own] for s, own in bars.items()
    }
    frame = typed(**{s: [bar[3] for bar in own] for s, own in full.items()})
    for place, name in enumerate(("open", "high", "low")):
        frame = with_column(
            frame, name, **{s: [bar[place] for bar in own] for s, own in full.items()}
        )
    return frame


def fills(result):
    """Day of the month, symbol, shares and price, to compare with hand-computed ones."""
    return [
        (date.day, symbol, pytest.approx(shares), pytest.approx(price))
        for date, symbol, shares, price, _ in result.transactions.itertuples(index=False)
    ]
