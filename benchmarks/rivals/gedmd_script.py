"""The GEDMD job as a user would script it: one SVD a stock, Backtrader and pyfolio's sheets."""

import warnings

import matplotlib.pyplot as plt
import pandas as pd
import pyfolio

from benchmarks.rivals import with_backtrader, work
from tests.support import literal_dmd

warnings.simplefilter("ignore")
plt.switch_backend("agg")
bars = work.read_bars()
closes = pd.DataFrame({symbol: own["adj_close"] for symbol, own in bars.items()})
days = closes.index[148:].to_series()
weights = {}
for day in days.groupby(days.dt.to_period("M")).first():
    window = closes[:day].to_numpy()[-149:]
    expected = literal_dmd.gedmd(
        window, literal_dmd.neighbourhoods(window), literal_dmd.tikhonov(1)
    )
    weights[day] = work.INVESTED * (expected > 0.05) / max((expected > 0.05).sum(), 1)

returns, positions, transactions = with_backtrader.idiomatic(
    {symbol: own[days.iloc[0] :] for symbol, own in bars.items()},
    pd.DataFrame(weights, closes.columns).T,
)
with_backtrader.write(returns, transactions)
sheets = {
    "returns": pyfolio.create_returns_tear_sheet(returns, return_fig=True),
    "positions": pyfolio.create_position_tear_sheet(returns, positions, return_fig=True),
    "trades": pyfolio.create_txn_tear_sheet(returns, positions, transactions, return_fig=True),
}
for name, figure in sheets.items():
    figure.savefig(work.folder() / f"{name}.png")
