"""Walk-forward training, with a model that reports what each fit saw."""

import weakref

import numpy as np
import pandas as pd
import pytest

import plugfolio
from plugfolio import ComponentError, Forecast, InputError, TrainedModel
from tests.support.markets import typed
from tests.support.plugins import install

DAYS = list(range(1, 51))
PRICES = typed(A=DAYS, B=DAYS, LATE=[None] * 26 + DAYS[26:])


class Witness(TrainedModel):
    min_training_days: int = 3

    def fit(self, history, previous):
        return {"count": np.array(1 if previous is None else previous.shared["count"] + 1)}

    def fit_stocks(self, history, shared, previous):
        return [{"seen": history.close[symbol].dropna().to_numpy()} for symbol in history.symbols]

    def predict(self, history):
        fitted = self.fitted(history)
        seen = {symbol: fitted.stocks[symbol]["seen"][[0, -1]] for symbol in history.symbols}
        return Forecast(history.close.iloc[-1], 1, diagnostics=seen | dict(fitted.shared))


def seen(name, backtest=None, **parameters):
    """By day of the data: what the fit in force saw. Each price is its day's number."""
    result = plugfolio.run(
        data=PRICES, signal=Witness(**parameters), strategy={"every": 1}, backtest=backtest
    )
    made = (day.forecast for day in result.decisions)
    return {int(f.values["A"]): f.diagnostics[name].tolist() for f in made if name in f.diagnostics}


def test_a_growing_window_ends_on_the_day_of_the_fit():
    windows = seen("A", refit="month")
    assert [windows[day] for day in (3, 23, 24, 44, 45)] == [
        [1, 3],
        [1, 3],
        [1, 24],
        [1, 24],
        [1, 45],
    ]


def test_the_allocator_leaves_the_fits_alone():
    allocator = {"name": "min-variance", "days": 15}
    result = plugfolio.run(data=PRICES, signal=Witness(refit=10), allocator=allocator)
    assert result.decisions[0].forecast.diagnostics["A"].tolist() == [1, 13]


def test_a_finished_run_holds_no_fit_in_memory():
    arrays = []

    class Watched(Witness):
        def predict(self, history):
            arrays.append(weakref.ref(self.fitted(history).stocks["A"]["seen"]))
            return super().predict(history)

    result = plugfolio.run(data=PRICES, signal=Watched(), jobs=1)
    assert len(arrays) == len(result.decisions) and all(array() is None for array in arrays)


def test_a_day_cannot_change_the_fit():
    class Halves(Witness):
        def predict(self, history):
            self.fitted(history).stocks["A"]["seen"] *= 0.5

    with pytest.raises(ComponentError, match="read-only"):
        plugfolio.run(data=PRICES, signal=Halves())


def test_a_rolling_window_every_so_many_days():
    windows = seen("A", refit=10, training_days=5)
    assert [windows[day] for day in (12, 13, 50)] == [[1, 3], [9, 13], [39, 43]]


def test_a_stock_that_lists_between_refits_is_fitted_when_it_becomes_eligible():
    for start in (None, "2024-02-20"):
        windows = seen("LATE", {"start": start}, refit="month")
        assert (windows[44], windows[45]) == ([27, 29], [27, 45])


def test_warm_starts_chain_from_the_start():
    assert seen("count", refit="month", warm_start=True)[50] == 3
    assert seen("count", {"start": "2024-02-20"}, refit="month", warm_start=True)[50] == 2
    assert seen("count", refit="month")[50] == 1


def test_one_fit_on_a_date_never_serves_an_earlier_day():
    assert seen("A", {"start": "2024-01-10"}, refit="2024-01-07")[50] == [1, 5]
    with pytest.raises(InputError, match="without the future"):
        seen("A", refit="2024-01-07")


def test_a_fit_must_be_plain_arrays():
    class Pickling(Witness):
        def fit(self, history, previous):
            return {"model": object()}

    with pytest.raises(
        ComponentError, match="on 2024-01-03: the fitted value 'model' holds Python"
    ):
        plugfolio.run(data=PRICES, signal=Pickling())


def test_an_interrupted_run_resumes_from_its_stored_fits(tmp_path, monkeypatch):
    source = """
    import os, pandas as pd

    class Slow(TrainedModel):
        name = "slow"
        min_training_days: int = 3

        def fit_stocks(self, history, shared, previous):
            if history.symbols[0] == os.environ.get("INTERRUPT_AT"):
                raise KeyboardInterrupt
            with open("calls", "a") as calls:
                calls.write(history.symbols[0] + " ")
            return [{"last": history.array()[-1, 0]}]

        def predict(self, history):
            return Forecast(pd.Series({s: float(own["last"]) for s, own in self.fitted(history).stocks.items()}), 1)

    @hookimpl
    def plugfolio_signal_models():
        return [Slow]
    """
    install(source, "acme", tmp_path, monkeypatch)
    monkeypatch.setenv("INTERRUPT_AT", "B")
    with pytest.raises(KeyboardInterrupt):
        plugfolio.forecast(data=PRICES, signal={"name": "slow"}, jobs=1)
    monkeypatch.delenv("INTERRUPT_AT")
    made = plugfolio.forecast(data=PRICES, signal={"name": "slow"}, jobs=1)
    assert (tmp_path / "calls").read_text() == "A B LATE "
    pd.testing.assert_series_equal(made, pd.Series([3.0, 3, 29], made.index, name=made.name))
