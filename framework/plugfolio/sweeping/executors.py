"""Runs a sweep's tasks on this machine's processes, or on a Dask cluster."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from plugfolio.errors import InputError, PlugfolioError
from plugfolio.forecasting.fingerprint import source_digest
from plugfolio.parallel import Execution, map_in_order
from plugfolio.sweeping.tasks import Ground, Outcome, make_forecasts, simulate_variants

_VARIANTS_A_TASK = 5
# Workers must start, and import Backtrader and the metrics.
_SECONDS_WORTH_PROCESSES = 8.0


@dataclass(frozen=True)
class Group:
    """Variants that share their forecasts."""

    numbers: list[int]
    configs: list[bytes]
    reads_files: bool
    packages: set[str]

    def chunks(self, first: int = 0) -> Iterator[tuple[list[int], list[bytes]]]:
        for at in range(first, len(self.numbers), _VARIANTS_A_TASK):
            yield self.numbers[at : at + _VARIANTS_A_TASK], self.configs[at : at + _VARIANTS_A_TASK]


def run_locally(
    ground: Ground, groups: list[Group], execution: Execution
) -> Iterator[tuple[int, Outcome]]:
    """Each variant's number and outcome, as it is done."""
    for group in groups:
        simulate = partial(
            simulate_variants, ground, make_forecasts(ground, group.configs, execution)
        )
        jobs, first = execution.jobs, 0 if execution.jobs else min(2, len(group.numbers))
        for place in range(first):  # The second shows what a variant takes once all is imported.
            started = time.perf_counter()
            (outcome,) = simulate([group.configs[place]])
            left = (time.perf_counter() - started) * (len(group.numbers) - first)
            jobs = 1 if left < _SECONDS_WORTH_PROCESSES else None
            yield group.numbers[place], outcome
        chunks = list(group.chunks(first))
        done = map_in_order(simulate, (configs for _, configs in chunks), jobs, threads=False)
        for (numbers, _), outcomes in zip(chunks, done, strict=True):
            yield from zip(numbers, outcomes, strict=True)


@contextmanager
def cluster_client(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise InputError("A cluster needs Dask. Install plugfolio's extra `cluster`.") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=30)
            client.run(exec, "import plugfolio")
        except TimeoutError:
            raise PlugfolioError(f"The scheduler at {address} has no worker.") from None
        except ImportError as error:
            raise PlugfolioError(f"A worker cannot import plugfolio: {error}") from None
        yield client


def run_on_cluster(
    client: Any, ground: Ground, groups: list[Group], execution: Execution
) -> Iterator[tuple[int, Outcome]]:
    """The same on Dask, which runs a lost worker's tasks again elsewhere."""
    import distributed

    code = {root: source_digest(root) for group in groups for root in group.packages}
    shared = client.scatter(replace(ground, code=code), broadcast=True, hash=False)
    on_worker = replace(execution, jobs=1, progress=False)
    numbers_of = {}
    for group in groups:
        if group.reads_files:  # The files are here, and not on the workers.
            made = [make_forecasts(ground, group.configs, execution)]
            (forecasts,) = client.scatter(made, broadcast=True, hash=False)
        else:
            forecasts = client.submit(make_forecasts, shared, group.configs, on_worker, pure=False)
        for numbers, configs in group.chunks():
            numbers_of[client.submit(simulate_variants, shared, forecasts, configs, pure=False)] = (
                numbers
            )
    for future in distributed.as_completed(list(numbers_of), loop=client.loop):
        try:
            outcomes = future.result()
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise PlugfolioError(
                f"The cluster lost its work ({error}). Run again to resume."
            ) from None
        yield from zip(numbers_of.pop(future), outcomes, strict=True)
