"""Measures a command in a process of its own."""

import os
import subprocess
import sys
import time


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of `python ARGUMENTS`."""
    # A child inherits its parent's peak memory, so a small process in between starts it.
    line = subprocess.check_output([sys.executable, __file__, *map(str, arguments)])
    seconds, megabytes = map(float, line.split())
    return seconds, megabytes


if __name__ == "__main__":
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    print(time.perf_counter() - started, usage.ru_maxrss * bytes_a_unit / 1e6)
    sys.exit(status != 0)
