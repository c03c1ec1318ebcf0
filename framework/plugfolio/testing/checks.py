"""The checks, each with a message that says how to mend its failure."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd

from plugfolio.auditing.comparison import prices_differ, same
from plugfolio.components.backtrader_class import component_of, is_backtrader_class
from plugfolio.components.base import Component
from plugfolio.components.regulariser import Regulariser
from plugfolio.components.source import DataSource
from plugfolio.components.strategy import Strategy
from plugfolio.components.trained import TrainedModel
from plugfolio.data.prices import Prices
from plugfolio.data.reading import prices_from_frame
from plugfolio.errors import PlugfolioError
from plugfolio.experiment import Experiment
from plugfolio.registry import Registry
from plugfolio.testing import probes
from plugfolio.testing.markets import awkward_markets, made_up_prices

# Enough days beyond a lookback to show a window that is longer than declared.
_SPARE_DAYS = 300

_ADVICE = {
    "determinism": "Two calls with the same input differ. Draw random numbers only from "
    "history.rng(), or from a seed that is a parameter, and do not read the clock.",
    "future": "A result changed with data from a later day. Keep nothing between calls, in the "
    "object, its class or a global, and scale nothing by a statistic of the whole span.",
    "input": "It changes what it was given. Work on a copy, such as history.close.copy().",
    "symbol order": "The result depends on the order of the symbols. Pick stocks by label and not "
    "by position, break ties by symbol, and draw random numbers with history.rng(symbol).",
    "pickling": "It cannot be sent to a worker process. Keep only plain values in it, and open "
    "files, locks and connections inside its methods.",
    "lookback": "It uses more days than `lookback` declares, and a run gives it only those. "
    "Raise `lookback`; N returns need N + 1 days.",
    "awkward markets": "Real runs meet such markets. Leave out the stocks that it cannot handle, "
    "or do something simpler and call record_fallback.",
    "ridge": "`ridge` promises that `regularise` is sqrt(s² + ridge). Make it so, or return None.",
    "contract": "Make it run on ordinary prices first. If it needs other columns, pass data=.",
}


class ComponentCheckFailed(AssertionError):
    """A component breaks its contract. `check` names the check."""

    def __init__(self, component: Component, check: str, detail: str = "") -> None:
        heading = f"The {component.kind} '{component.display_name}' failed the check '{check}'."
        super().__init__(" ".join(filter(None, (heading, detail, _ADVICE[check]))))
        self.check = check


def check_component(component: Component | type, data: pd.DataFrame | Prices | None = None) -> None:
    """Raise `ComponentCheckFailed` if the component breaks its contract.

    A class is made with its defaults. `data` replaces the made-up prices.
    """
    if is_backtrader_class(component):
        component = component_of(component)
    made = component() if isinstance(component, type) else component
    with _failing(made, "contract"):
        if isinstance(made, DataSource):
            _check_source(made)
        elif isinstance(made, Regulariser):
            _check_regulariser(made)
        else:
            _check_on_markets(
                made, prices_from_frame(data) if isinstance(data, pd.DataFrame) else data
            )


def _require(holds: bool, component: Component, check: str) -> None:
    if not holds:
        raise ComponentCheckFailed(component, check)


@contextmanager
def _failing(component: Component, check: str, where: str = "") -> Iterator[None]:
    try:
        yield
    except PlugfolioError as error:
        blamed = "input" if "read-only" in str(error) else check
        raise ComponentCheckFailed(
            component, blamed, f"{where}{str(error).rstrip('.')}."
        ) from error


def _pickled(component: Component) -> Component:
    import cloudpickle

    try:
        copy: Component = pickle.loads(cloudpickle.dumps(component))
    except Exception as error:
        raise ComponentCheckFailed(component, "pickling", f"{error}.") from error
    return copy


def _check_on_markets(component: Component, given: Prices | None) -> None:
    registry, lookback = Registry(), component.lookback
    trains = any(isinstance(part, TrainedModel) for part in component.parts())
    takes_history = not (trains or isinstance(component, Strategy))
    prices = given or made_up_prices(lookback + (2 * _SPARE_DAYS if takes_history else 0) + 70)

    def experiment(of: Component, on: Prices = prices) -> Experiment:
        return probes.experiment_with(of, on, registry)

    whole = experiment(component.fresh())
    last = len(whole.market.calendar) - 1
    day = max(last - 30, whole.first_usable_row)
    if takes_history:
        _check_lookback(component, whole, day)
        history, selection = probes.inputs_on(whole, day, lookback)
        assert selection.forecast is not None
        inputs = [
            *map(history.array, history.columns),
            selection.sides,
            selection.held,
            selection.forecast.values,
        ]
        before = [np.array(values) for values in inputs]
        probes.call(component.fresh(), history, selection)
        _require(all(map(same, before, map(np.asarray, inputs))), component, "input")

    def output(of: Component, on: Prices = prices, row: int = day) -> pd.Series:
        return probes.output_on(of, experiment(of, on), row)

    past = prices.until(whole.market.calendar[day])
    expected = output(component.fresh(), past)
    _require(probes.agree(expected, output(component.fresh(), past)), component, "determinism")
    output(used := component.fresh(), row=last)
    _require(probes.agree(expected, output(used)), component, "future")
    other = component.fresh()
    flipped = probes.output_on(other, probes.reversed_symbols(experiment(other)), day)
    _require(probes.agree(expected, flipped, 1e-5), component, "symbol order")
    _require(probes.agree(expected, output(_pickled(used))), component, "pickling")
    for name, awkward in awkward_markets(prices, lookback):
        with _failing(component, "awkward markets", f"On {name}: "):
            fresh = component.fresh()
            odd = experiment(fresh, awkward)
            probes.output_on(fresh, odd, len(odd.market.calendar) - 1)


def _check_lookback(component: Component, experiment: Experiment, row: int) -> None:
    """Using the whole history is honest. Settling only on a longer one is not."""
    lengths = [component.lookback + spare for spare in (0, _SPARE_DAYS, 2 * _SPARE_DAYS)]
    outputs: list[pd.Series | None] = [None] * 3
    for place, days in enumerate(lengths if lengths[-1] <= row + 1 else ()):
        with suppress(Exception):
            outputs[place] = probes.call(
                component.fresh(), *probes.inputs_on(experiment, row, days), raw=True
            )
    declared, longer, longest = outputs
    if longer is not None and longest is not None and probes.agree(longer, longest, 1e-13):
        _require(
            declared is not None and probes.agree(declared, longer, 1e-6), component, "lookback"
        )


def _check_regulariser(regulariser: Regulariser) -> None:
    day, usual = pd.Timestamp("2020-12-31"), np.geomspace(100, 0.01, 30)

    def after(of: Component, values: np.ndarray) -> np.ndarray:
        assert isinstance(of, Regulariser)
        return of.spectrum(values, 100, day).after

    expected = after(regulariser.fresh(), usual)
    _require(same(expected, after(regulariser.fresh(), usual)), regulariser, "determinism")
    after(used := regulariser.fresh(), usual * 50)
    _require(same(expected, after(used, usual)), regulariser, "future")
    _require(same(expected, after(_pickled(used), usual)), regulariser, "pickling")
    if regulariser.ridge is not None:
        _require(same(expected, np.sqrt(usual**2 + regulariser.ridge)), regulariser, "ridge")
    for name, values in {"one value": [3.0], "flat prices": [55.0, 0.0, 0.0]}.items():
        with _failing(regulariser, "awkward markets", f"On {name}: "):
            after(regulariser.fresh(), np.array(values))


def _check_source(source: DataSource) -> None:
    whole = (used := source.fresh()).prices()
    last, middle = whole.dates[-1], whole.dates[len(whole.dates) // 2]
    _require(not prices_differ(whole, source.fresh().prices(), last), source, "determinism")
    if (cut := source.fresh().prices(end=middle)).dates[-1] > middle:
        raise ComponentCheckFailed(source, "future", "`load` must leave out the days after `end`.")
    _require(not prices_differ(whole, cut, middle), source, "future")
    _pickled(used)
