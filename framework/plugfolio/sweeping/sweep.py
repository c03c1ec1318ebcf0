"""A finished sweep."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.analysis.metrics import METRICS, Metrics, daily_returns
from plugfolio.assessing.statistics import best_so_far, overfitting_probability
from plugfolio.config.model import Config
from plugfolio.experiment import Experiment
from plugfolio.output.csv_files import as_inert_text, write_csv
from plugfolio.output.folders import write_folder
from plugfolio.output.run_folder import FORMAT, require_inputs_elsewhere
from plugfolio.output.trials import Trial, trial_of, write_trials


@dataclass(eq=False, repr=False)
class Sweep:
    """Each variant's figures, and what they say about picking the best."""

    config: Config
    """The first valid variant's."""
    points: list[dict[str, Any]]
    errors: dict[int, str] = field(default_factory=dict)
    _metrics: dict[int, Metrics] = field(default_factory=dict)
    _returns: dict[int, "pd.Series[float]"] = field(default_factory=dict)
    _trials: dict[int, Trial] = field(default_factory=dict)

    def add(
        self, number: int, metrics: Metrics, equity: np.ndarray, experiment: Experiment
    ) -> None:
        """Take a variant's result."""
        curve = pd.Series(equity, experiment.dates[: len(equity)])
        self._metrics[number], self._trials[number] = metrics, trial_of(experiment, curve)
        self._returns[number] = daily_returns(curve, experiment.config.backtest.cash)

    def __repr__(self) -> str:
        return f"Sweep: {self.config.name}\n{self.table}"

    @property
    def keys(self) -> list[str]:
        """The keys that were varied."""
        return list(self.points[0])

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each variant: the varied keys, the metrics and `error`."""
        varied = pd.DataFrame(
            {key: _column([point[key] for point in self.points]) for key in self.keys}
        )
        figures = pd.DataFrame.from_dict(self._metrics, "index", float).reindex(
            varied.index, columns=list(METRICS)
        )
        errors = [self.errors.get(number, "") for number in varied.index]
        return varied.join(figures).assign(error=errors)

    @cached_property
    def returns(self) -> pd.DataFrame:
        """Daily returns on the shared days, by row of `table`. An empty account returns nothing."""
        frame = pd.DataFrame(dict(sorted(self._returns.items())))
        ruined = [n for n, figures in self._metrics.items() if (figures["final_equity"] or 0) <= 0]
        return frame.fillna(dict.fromkeys(ruined, 0.0)).dropna()

    @cached_property
    def overfitting_probability(self) -> float:
        """How often the best variant in half of the days is in the worse half in the rest."""
        return overfitting_probability(self.returns.to_numpy())

    @cached_property
    def walk_forward(self) -> "pd.Series[float]":
        """The daily returns of always holding the variant that was best so far."""
        return best_so_far(self.returns)

    def summary(self) -> dict[str, Any]:
        """The content of summary.json."""
        chance, held = self.overfitting_probability, self.walk_forward
        return {
            "format": FORMAT,
            "variants": len(self.points),
            "failed": len(self.errors),
            "overfitting_probability": None if np.isnan(chance) else chance,
            "walk_forward_return": float(np.prod(1 + np.asarray(held)) - 1) if len(held) else None,
        }

    def report(self) -> str:
        """The report, as one HTML page."""
        from plugfolio.report.sweep import sweep_page

        return sweep_page(self)

    def save(self, out: str | Path | None = None) -> Path:
        """Write sweep.csv and the report, by default to a new folder under `runs/`."""
        require_inputs_elsewhere([self.config], out)

        def write(folder: Path) -> None:
            write_csv(as_inert_text(self.table), folder / "sweep.csv")
            (folder / "summary.json").write_text(json.dumps(self.summary(), indent=2) + "\n")
            (folder / "report.html").write_text(self.report(), "utf-8")
            write_trials(folder, "sweep", [self._trials[number] for number in sorted(self._trials)])

        return write_folder(out, f"{self.config.name}-sweep", write)


def _column(values: list[Any]) -> list[Any]:
    """Numbers stay numbers, unless other things are among them."""
    numeric = all(isinstance(value, int | float | np.number) for value in values)
    return values if numeric else [str(value) for value in values]
