"""Times rivals in turn, so that a change in the machine's load reaches all of them."""

import time
from collections.abc import Callable
from typing import Any


def race(*rivals: Callable[[], Any], rounds: int = 5) -> list[tuple[float, Any]]:
    """Each rival's best time in seconds, and its result."""
    best: list[tuple[float, Any]] = [(float("inf"), None)] * len(rivals)
    for _ in range(rounds):
        for index, rival in enumerate(rivals):
            started = time.perf_counter()
            result = rival()
            best[index] = (min(best[index][0], time.perf_counter() - started), result)
    return best


def report(work: str, ours: float, peer: str, theirs: float, target: float) -> None:
    """Print one comparison."""
    verdict = "met" if theirs / ours >= target else "MISSED"
    print(
        f"{work}: {ours * 1e3:,.2f} ms; {peer}: {theirs * 1e3:,.2f} ms; "
        f"{theirs / ours:.2f} times faster (target {target:g}: {verdict})",
        flush=True,
    )
