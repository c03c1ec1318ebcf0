"""Keeps Python's garbage collector out of work that makes many objects and frees few."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fewer_collections() -> Iterator[None]:
    """By default each few hundred new objects start one, as in imports and among orders."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def lasting_objects() -> Iterator[None]:
    """For imports: what the block makes joins the oldest generation, without being searched."""
    with fewer_collections():
        yield
        if not gc.get_freeze_count():  # What the host program froze stays so.
            gc.freeze()
            gc.unfreeze()
