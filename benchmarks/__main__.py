import importlib
import os
import platform
import sys

NAMES = (
    "forecasting",
    "peers",
    "startup",
    "commands",
    "allocators",
    "lstm",
    "loading",
    "whole_run",
    "sweeping",
    "study",
    "calibration",
)

if __name__ == "__main__":
    print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    for name in sys.argv[1:] or NAMES:
        if name not in NAMES:
            sys.exit(f"No benchmark is named '{name}'. Choose from: {', '.join(NAMES)}.")
        importlib.import_module(f"benchmarks.{name}").main()
