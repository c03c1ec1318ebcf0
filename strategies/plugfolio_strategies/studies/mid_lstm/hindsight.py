"""The authors' scaling, WHICH USES FUTURE PRICES. No hook registers it, so no config can name it.

Their code scales every window of 60 days by all 60, the day to be predicted included, and turns
the prediction for a day back into a price with the true range of the 60 days that end on it.
"""

from collections.abc import Sequence

from numpy.lib.stride_tricks import sliding_window_view

from plugfolio import Arrays, Floats, History
from plugfolio_plugins.signals.midterm.baselines import Linear, RandomForest, Ridge
from plugfolio_plugins.signals.midterm.lstm import LSTM, MidLSTM
from plugfolio_plugins.signals.midterm.paths import SteppingModel
from plugfolio_plugins.signals.midterm.scaling import Scale


def with_true_ranges(scaled: Floats, spans: Floats) -> Floats:
    """Prices from scaled paths, ... x horizon x features. `spans` has the window in front."""
    days = spans.shape[-2] - scaled.shape[-2] + 1
    windows = sliding_window_view(spans, days, axis=-2)
    low = windows.min(axis=-1)
    return Scale(low, windows.max(axis=-1) - low).undo(scaled)


class Hindsight(SteppingModel):
    """Runs on the last day of a path, and gives the path that led there: never a forecast."""

    def scaled_samples(self, windows: Floats) -> Floats:
        return Scale.of(windows).apply(windows)

    def latest(self, history: History) -> Floats:
        return self.series(history.tail(self.window + self.horizon))

    def paths_of(self, spans: Floats, stocks: Sequence[Arrays], shared: Arrays) -> Floats:
        windows = self.scaled_samples(spans[:, :, : self.window + 1])[:, :, :-1]
        return with_true_ranges(self.scaled_paths(windows, stocks, shared), spans)


class HindsightLinear(Hindsight, Linear):
    pass


class HindsightRidge(Hindsight, Ridge):
    pass


class HindsightForest(Hindsight, RandomForest):
    pass


class HindsightLSTM(Hindsight, LSTM):
    pass


class HindsightMidLSTM(Hindsight, MidLSTM):
    pass


HINDSIGHT_OF: dict[str, type[Hindsight]] = {
    model.name: model
    for model in (HindsightLinear, HindsightRidge, HindsightForest, HindsightLSTM, HindsightMidLSTM)
}
