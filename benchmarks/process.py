"""Measures a command in a process of its own."""

import os
import subprocess
import sys
import time


def measure(*arguments: object, python: object = None, check: bool = True) -> tuple[float, float]:
    """The seconds and the peak megabytes of `python ARGUMENTS`."""
    # A child inherits its parent's peak memory, so a small process in between starts it.
    command = [sys.executable, __file__, python or sys.executable, *arguments]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if check and done.returncode:
        raise RuntimeError(done.stderr)
    seconds, megabytes = map(float, done.stdout.split())
    return seconds, megabytes


if __name__ == "__main__":
    started = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    print(time.perf_counter() - started, usage.ru_maxrss * bytes_a_unit / 1e6)
    sys.exit(status != 0)
