"""Lets a component say that it could not do what was asked, and did something else."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_reasons: ContextVar[list[str]] = ContextVar("fallbacks")


def record_fallback(reason: str) -> None:
    """Note a fallback on the current decision day. The report counts each distinct reason."""
    _reasons.get([]).append(reason)


@contextmanager
def collecting_fallbacks() -> Iterator[list[str]]:
    """Yield a list that receives the reasons recorded inside the block."""
    reasons: list[str] = []
    token = _reasons.set(reasons)
    try:
        yield reasons
    finally:
        _reasons.reset(token)
