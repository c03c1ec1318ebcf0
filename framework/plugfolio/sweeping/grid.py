"""Runs every combination of the varied keys, and resumes from what the cache has."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby, product
from math import prod
from typing import Any

from plugfolio.config.loading import ConfigLike, load_config
from plugfolio.config.model import Config
from plugfolio.errors import InputError, PlugfolioError
from plugfolio.experiment import Experiment
from plugfolio.forecasting.cache import Shelf
from plugfolio.forecasting.fingerprint import code_fingerprint
from plugfolio.forecasting.training import training_key
from plugfolio.parallel import Execution
from plugfolio.progress import progress_bar
from plugfolio.registry import Registry
from plugfolio.sweeping.executors import Group, cluster_client, run_locally, run_on_cluster
from plugfolio.sweeping.sweep import Sweep
from plugfolio.sweeping.tasks import Ground, Outcome, packages_of, packed
from plugfolio.sweeping.workspace import Workspace, market_key, shared_span, span_of, with_span

MOST_VARIANTS = 20_000
_Runner = Callable[[Ground, list[Group], Execution], Iterator[tuple[int, Outcome]]]


def run_sweep(
    base: ConfigLike,
    overrides: Mapping[str, Any],
    vary: Mapping[str, Sequence[Any]],
    execution: Execution,
    scheduler: str | None,
) -> Sweep:
    """A variant that fails is a row with its error. If all do, the first error is raised."""
    if not vary or not 0 < (count := prod(map(len, vary.values()))) <= MOST_VARIANTS:
        raise InputError(f"A sweep needs keys to vary, and at most {MOST_VARIANTS:,} variants.")
    points = [dict(zip(vary, values, strict=True)) for values in product(*vary.values())]
    registry = Registry()
    workspace, failures = Workspace(registry), dict[int, PlugfolioError]()
    configs = _valid_configs(base, overrides, points, registry, workspace, failures)
    sweep = Sweep(next(iter(configs.values())), points)
    sweep.errors.update({number: str(error) for number, error in failures.items()})
    with ExitStack() as stack:
        run: _Runner = run_locally
        if scheduler is not None:
            run = partial(run_on_cluster, stack.enter_context(cluster_client(scheduler)))
        advance = stack.enter_context(
            progress_bar("Variants", count - len(failures), execution.progress)
        )
        for _, sharing in groupby(configs.items(), lambda item: market_key(item[1])):
            experiments = {number: workspace.experiment(config) for number, config in sharing}
            for number, outcome in _outcomes(experiments, run, execution):
                if outcome.error:
                    sweep.errors[number] = outcome.error
                else:
                    sweep.add(number, outcome.metrics, outcome.equity, experiments[number])
                advance()
    if len(sweep.errors) == count:
        raise PlugfolioError(f"Every variant failed. The first: {sweep.errors[0]}")
    return sweep


def _valid_configs(
    base: ConfigLike,
    overrides: Mapping[str, Any],
    points: list[dict[str, Any]],
    registry: Registry,
    workspace: Workspace,
    failures: dict[int, PlugfolioError],
) -> dict[int, Config]:
    """By number, in order of their markets, and on the same dates unless those are varied."""
    configs, spans = {}, {}
    for number, point in enumerate(points):
        try:
            configs[number] = load_config(base, {**overrides, **point}, registry)
        except PlugfolioError as error:
            failures[number] = error
    for number in sorted(configs, key=lambda number: market_key(configs[number])):
        try:
            spans[number] = span_of(workspace.experiment(configs[number]))
        except PlugfolioError as error:
            failures[number] = error
    if not spans:
        raise failures[0]
    dates_vary = len({(c.backtest.start, c.backtest.end) for c in configs.values()}) > 1
    span = {} if dates_vary or len(set(spans.values())) == 1 else shared_span(list(spans.values()))
    return {number: with_span(configs[number], span) for number in spans}


def _outcomes(
    experiments: dict[int, Experiment], run: _Runner, execution: Execution
) -> Iterator[tuple[int, Outcome]]:
    """Of variants on one market: the stored ones, and then the rest, each stored when done."""
    shelves: dict[object, Shelf | None] = {}
    places, waiting = {}, dict[object, list[int]]()
    for number, experiment in experiments.items():
        config = experiment.config.model_copy(update={"data": None})
        parts, paths = config.components(), config.named_paths()
        if (code := (frozenset(map(type, parts)), tuple(paths))) not in shelves:
            known = execution.cache and code_fingerprint(parts, paths, experiment.registry)
            shelves[code] = Shelf("sweep", known, experiment.market.fingerprint) if known else None
        shelf, key = places[number] = shelves[code], config.as_table()
        if shelf and (stored := shelf.get(key)):
            yield number, Outcome(stored[0], stored[1]["equity"])
        else:
            signal = config.signal and (type(config.signal), repr(config.signal.as_table()))
            waiting.setdefault((signal, config.backtest.seed, training_key(experiment)), []).append(
                number
            )
    groups = []
    for numbers in waiting.values():
        configs = [experiments[number].config for number in numbers]
        reads_files = bool(configs[0].signal and configs[0].signal.named_paths())
        packages = {root for config in configs for root in packages_of(config)}
        groups.append(Group(numbers, list(map(packed, configs)), reads_files, packages))
    first = next(iter(experiments.values()))
    for number, outcome in (
        run(Ground(first.market, first.universe), groups, execution) if groups else ()
    ):
        shelf, key = places[number]
        if shelf and not outcome.error:
            shelf.put(key, outcome.metrics, {"equity": outcome.equity})
        yield number, outcome
