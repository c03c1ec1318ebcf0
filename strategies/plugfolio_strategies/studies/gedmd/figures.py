"""The data behind the paper's four figures."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import plugfolio
from plugfolio import Forecast, History
from plugfolio_plugins.regularisers import TruncatedSVD
from plugfolio_plugins.signals.dmd.delayed import GEDMD, graph_of
from plugfolio_strategies.studies.gedmd.setting import MODELS, Setting
from plugfolio_strategies.studies.gedmd.tables import Backtests

SHOWN_UNIVERSES = {"XLV": "figure1", "XLY": "figure2"}
SHOWN_THRESHOLDS_PCT = (1, 5, 10)
_CONDITIONS = ["tikhonov", "truncated_svd"]


class Conditioning(GEDMD):
    """GEDMD, with the day's mean condition numbers and the spectrum of a typical stock."""

    def predict(self, history: History) -> Forecast:
        forecast, truncation = super().predict(history), TruncatedSVD()
        spectra = self.spectra(history, graph_of(forecast), list(history.symbols))
        truncated = [replace(one, after=truncation.regularise(one.before)) for one in spectra]
        conditions = np.array([[one.condition_after for one in s] for s in (spectra, truncated)])
        typical = int(np.abs(conditions[0] - conditions[0].mean()).argmin())
        diagnostics = {
            "conditions": conditions.mean(axis=1),
            "symbol": np.array(history.symbols[typical]),
            "before": spectra[typical].before,
            "after": spectra[typical].after,
        }
        return replace(forecast, diagnostics=diagnostics)


def figure_tables(setting: Setting, backtests: Backtests) -> dict[str, pd.DataFrame]:
    """`figure1` to `figure4`, as far as the data has their universes."""
    tables, conditions, spectra = {}, [], []
    for etf in (etf for etf in SHOWN_UNIVERSES if etf in setting.stocks):
        benchmark = {"backtest.benchmark": etf} if etf in setting.etfs_with_dividends else {}
        result = plugfolio.run(
            setting.config(etf),
            signal=Conditioning(),
            strategy={"every": 1},
            set=benchmark,
            **setting.options.execution,
        )
        curves = {
            f"{model}_{threshold}_pct": backtests.growth[etf][model, threshold]
            for model, threshold in product(MODELS, SHOWN_THRESHOLDS_PCT)
        }
        if benchmark:
            curves["benchmark"] = result.equity["benchmark"] / result.config.backtest.cash
        growth = pd.DataFrame(curves).reindex(result.equity.index).fillna(1.0)
        tables[SHOWN_UNIVERSES[etf]] = growth.reset_index()

        days = {day.date: day.forecast.diagnostics for day in result.decisions if day.forecast}
        daily = pd.DataFrame([day["conditions"] for day in days.values()], list(days), _CONDITIONS)
        conditions.append(daily.reset_index(names="date").assign(universe=etf))
        for extreme, place in (("lowest", np.argmin), ("highest", np.argmax)):
            date = daily.index[int(place(daily["tikhonov"]))]
            day = days[date]
            facts = {"universe": etf, "day": extreme, "date": date, "symbol": str(day["symbol"])}
            values = {stage: day[stage] for stage in ("before", "after")}
            spectra.append(
                pd.DataFrame({**facts, "rank": range(1, len(day["after"]) + 1), **values})
            )
    if conditions:
        tables["figure3"] = pd.concat(conditions)[["universe", "date", *_CONDITIONS]]
        tables["figure4"] = pd.concat(spectra)
    return tables
