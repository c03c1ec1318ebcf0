"""The paper's two measures of accuracy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from plugfolio import Floats, PathAccuracy
from plugfolio_strategies.studies.mid_lstm import published
from plugfolio_strategies.studies.mid_lstm.paths import FUTURE, Paths
from plugfolio_strategies.studies.mid_lstm.setting import HORIZON, WINDOW, Setting

_KEYS = ["model", "stocks", "scaling"]


def accuracy_tables(setting: Setting, paths: Paths) -> dict[str, pd.DataFrame]:
    """`mpa`, `trend_accuracy` and `mpa_by_day`."""
    days, trends = [], []
    for key, forecast, accuracy in _accuracies(setting, paths):
        origin, ahead = setting.origins[forecast], np.arange(1, HORIZON + 1)
        lines = zip(
            setting.prices.dates[origin + ahead], ahead, accuracy.by_day["model"], strict=True
        )
        days += [(*key, *line) for line in lines]
        trends.append((*key, accuracy.trend["model"]))
    by_day = pd.DataFrame(days, columns=[*_KEYS, "date", "days_ahead", "mpa"])
    trend = pd.DataFrame(trends, columns=[*_KEYS, "trend_accuracy"])

    late = by_day["mpa"].where(by_day["days_ahead"] > HORIZON // 2)
    both = by_day.assign(mpa=late, mpa_all_days=by_day["mpa"])
    mpa = both.groupby(_KEYS, sort=False)[["mpa", "mpa_all_days"]].mean().reset_index()
    as_published, of_all = mpa["scaling"] == FUTURE, mpa["stocks"] == "all"
    mpa["published"] = mpa["model"].map(published.MPA).where(as_published & of_all)
    hc = as_published & ~of_all & (mpa["model"] == "mid-lstm")
    mpa["published_all_days"] = np.where(hc, published.HC_MPA_OF_ALL_DAYS, np.nan)
    return {
        "mpa": mpa,
        "trend_accuracy": trend.groupby(_KEYS, sort=False).mean().reset_index(),
        "mpa_by_day": by_day,
    }


def _accuracies(
    setting: Setting, paths: Paths
) -> Iterator[tuple[tuple[str, str, str], int, PathAccuracy]]:
    real: Floats = setting.spans[:, :, WINDOW - 1 :]
    for stocks, chosen in setting.asset_sets.items():
        for scaling, models in paths.of.items():
            for model, predicted in models.items():
                for forecast, (truth, own) in enumerate(zip(real, predicted, strict=True)):
                    accuracy = PathAccuracy.of(truth[chosen].T, own[chosen].T)
                    yield (model, stocks, scaling), forecast, accuracy
