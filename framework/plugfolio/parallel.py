"""Runs work on threads or processes, with the same result as in a loop."""

import copyreg
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from plugfolio.errors import InputError, PlugfolioError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def _cached_property(function: Callable[[Any], Any], name: str) -> Any:
    rebuilt = cached_property(function)
    rebuilt.attrname = name
    return rebuilt


# A class from a notebook or a local plugin travels whole, and Python 3.11's has a lock in it.
copyreg.pickle(cached_property, lambda own: (_cached_property, (own.func, own.attrname)))


@dataclass(frozen=True)
class Execution:
    """How to run. None of this changes a result."""

    jobs: int | None = None
    """The number of workers. By default every core, if the work is long enough to gain."""
    cache: bool = True
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be 1 or more, not {self.jobs}.")


@contextmanager
def one_blas_thread(with_scipy: bool = True) -> Iterator[None]:
    """Small matrices are faster on one thread, far so on a busy machine, and add in one order."""
    from threadpoolctl import threadpool_limits

    if with_scipy:
        import scipy.linalg  # noqa: F401  The limit reaches only the libraries that are loaded.

    with threadpool_limits(1, user_api="blas"):
        yield


def map_in_order(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], jobs: int | None, threads: bool
) -> Iterator[Outcome]:
    """Like `map`, on `jobs` workers or every core. Tasks are drawn only as workers need them."""
    if jobs == 1:
        yield from map(function, tasks)
        return
    import joblib

    backend = (
        joblib.parallel_config("threading")
        if threads
        else joblib.parallel_config("loky", inner_max_num_threads=1)
    )
    with backend, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*tasks .* (not used|cancelled)", UserWarning)
        workers = joblib.Parallel(jobs or -1, return_as="generator", max_nbytes=None)
        try:
            yield from workers(joblib.delayed(function)(task) for task in tasks)
        except (pickle.PicklingError, BrokenExecutor) as error:
            raise PlugfolioError(
                f"The worker processes failed: {str(error).splitlines()[0]} Try --jobs 1."
            ) from error
