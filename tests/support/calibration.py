"""Seeded markets in which the right verdict is known. Each function gives one market's verdict."""

import numpy as np

import plugfolio
from plugfolio.assessing.verdict import judge

WARM_UP = 121
# Gives the information ratio of 1.0 after costs, on average, in the markets of seeds 1000 to 1099.
PLANTED = 0.231


class HighBeta(plugfolio.SignalModel):
    name = "high-beta"

    @property
    def lookback(self):
        return WARM_UP

    def predict(self, history):
        returns = history.close.pct_change().iloc[1:]
        returns = returns - returns.mean()
        return plugfolio.Forecast(returns.T @ returns.mean(axis=1), 20)


def config(seed, years, **market):
    data = {"name": "synthetic", "stocks": 30, "days": WARM_UP + 252 * years, "seed": seed}
    return {"data": data | market, "signal": {"name": "momentum"}, "select": {"top": 6}}


def no_signal(seed):
    return judge(plugfolio.run(config(seed, 5), jobs=1, cache=False), trials=1)


def best_of_sweep(seed):
    vary = {"signal.days": [10, 30, 60, 120], "select.top": [2, 3, 5, 8, 12]}
    table = plugfolio.sweep(config(seed, 3), vary=vary, jobs=1, cache=False).table
    # The highest alpha is the hardest case for a verdict that rests on alpha.
    best = {key: int(table[key][table["alpha"].idxmax()]) for key in vary}
    return judge(plugfolio.run(config(seed, 3), set=best, jobs=1, cache=False), trials=len(table))


def high_beta(seed):
    rising = config(seed, 5, drift=0.3) | {"signal": HighBeta()}
    return judge(plugfolio.run(rising, jobs=1, cache=False), trials=1)


def planted(seed):
    result = plugfolio.run(config(seed, 10, planted=PLANTED), jobs=1, cache=False)
    verdict = judge(result, trials=1)
    residual = result.returns - verdict.beta * result.universe_equity.pct_change()
    return verdict, residual.mean() / residual.std() * np.sqrt(252)
