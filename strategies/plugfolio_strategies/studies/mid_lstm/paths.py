"""Every model's predicted paths, causally and with the authors' scaling."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

import plugfolio
from plugfolio import Floats, Result, StudyOptions, progress_bar
from plugfolio_plugins.signals.midterm.scaling import Scale
from plugfolio_strategies.studies.mid_lstm.hindsight import HINDSIGHT_OF, with_true_ranges
from plugfolio_strategies.studies.mid_lstm.setting import HORIZON, INDEX, REFIT, WINDOW, Setting

CAUSAL, FUTURE = "causal", "authors' (uses future prices)"
SCALINGS = (CAUSAL, FUTURE)
# Mid-LSTM is first, so that a missing extra stops the study at once.
MODELS = ("mid-lstm", "lstm", "linear", "ridge", "random-forest", "mid-arma", "no-change")
CONSTANT = "constant"


@dataclass(frozen=True, eq=False)
class Paths:
    """Predicted closes, forecasts x stocks x days ahead, by scaling and then by model."""

    of: dict[str, dict[str, Floats]]
    fallbacks: pd.DataFrame


def run_model(
    setting: Setting, options: StudyOptions, signal: Any, days_later: int = 0, **tables: Any
) -> Result:
    """An ordinary run that decides on the paper's six origins, or that many days after them."""
    first, *_, last = setting.prices.dates[np.add(setting.origins, days_later)]
    return plugfolio.run(
        data=setting.prices,
        signal=signal,
        select={"top": 1},
        strategy={"every": HORIZON},
        backtest={"start": first, "end": last, "benchmark": INDEX, "real_moves": "all"},
        **tables,
        **options.execution,
    )


def predict_paths(setting: Setting, options: StudyOptions) -> Paths:
    """Fits and forecasts are cached as they finish, so an interrupted call resumes."""
    paths: dict[str, dict[str, Floats]] = {scaling: {} for scaling in SCALINGS}
    fallbacks: list[tuple[str, str, str]] = []
    spans = setting.spans[..., None]
    observed = Scale.of(spans[:, :, :WINDOW])

    def predicted(scaling: str, name: str, signal: Any, days_later: int = 0) -> Floats:
        result = run_model(setting, options, signal, days_later)
        fallbacks.extend((name, scaling, why) for why in result.fallbacks["reason"].unique())
        made = [day.forecast.path for day in result.decisions if day.forecast is not None]
        return np.array([np.asarray(path).T for path in made])

    with progress_bar("Models", len(MODELS), options.progress) as advance:
        for name in MODELS:
            trained: dict[str, Any] = {} if name == "no-change" else {"refit": REFIT}
            paths[CAUSAL][name] = causal = predicted(CAUSAL, name, {"name": name, **trained})
            paths[FUTURE][name] = (
                predicted(FUTURE, name, HINDSIGHT_OF[name](**trained), HORIZON)
                if name in HINDSIGHT_OF
                # These two fit nothing on scaled windows, so only the way back to prices differs.
                else with_true_ranges(observed.apply(causal[..., None]), spans)[..., 0]
            )
            advance()
    half = np.full_like(spans[:, :, WINDOW:], 0.5)
    paths[CAUSAL][CONSTANT] = observed.undo(half)[..., 0]
    paths[FUTURE][CONSTANT] = with_true_ranges(half, spans)[..., 0]
    return Paths(paths, pd.DataFrame(fallbacks, columns=["model", "scaling", "reason"]))
