"""How often the verdict is `edge`, over 100 seeded markets of each kind."""

import numpy as np
from joblib import Parallel, delayed

from tests.support import calibration


def over_markets(case):
    return Parallel(-1)(delayed(case)(seed) for seed in range(100))


def edges(verdicts) -> int:
    return sum(one.verdict == "edge" for one in verdicts)


def main() -> None:
    for case in (calibration.no_signal, calibration.high_beta, calibration.best_of_sweep):
        print(f"{case.__name__}: {edges(over_markets(case))} edges (target 8 at most)", flush=True)
    verdicts, ratios = zip(*over_markets(calibration.planted), strict=True)
    print(
        f"planted, with a mean information ratio of {np.mean(ratios):.2f}: "
        f"{edges(verdicts)} edges (target 75 at least)"
    )
