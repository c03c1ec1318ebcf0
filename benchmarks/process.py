"""Measures a command in a process of its own."""

import os
import subprocess
import sys
import time


def measure(*arguments: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of `python ARGUMENTS`."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{arguments} failed"
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * bytes_a_unit / 1e6
