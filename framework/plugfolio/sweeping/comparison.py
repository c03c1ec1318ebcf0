"""Several configs on the same dates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from plugfolio.analysis.metrics import as_text
from plugfolio.backtest import backtest
from plugfolio.config.model import Config
from plugfolio.output.csv_files import as_inert_text, write_csv
from plugfolio.output.folders import write_folder
from plugfolio.output.run_folder import require_inputs_elsewhere
from plugfolio.output.trials import trial_of, write_trials
from plugfolio.parallel import Execution
from plugfolio.registry import Registry
from plugfolio.result import Result
from plugfolio.sweeping.workspace import Workspace, shared_span, span_of, with_span


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Each config's result, by name."""

    results: dict[str, Result]

    def __repr__(self) -> str:
        return f"Comparison\n{self.summary().to_string()}"

    @property
    def table(self) -> pd.DataFrame:
        """A row of metrics for each config."""
        figures = {name: result.metrics for name, result in self.results.items()}
        return pd.DataFrame.from_dict(figures, "index", float).rename_axis("name")

    @property
    def growth(self) -> pd.DataFrame:
        """The growth of 1, with a column for each config."""
        curves = {n: r.equity["equity"] / r.config.backtest.cash for n, r in self.results.items()}
        return pd.DataFrame(curves).ffill().fillna(1.0)

    def summary(self) -> pd.DataFrame:
        """The figures as text, with a column for each config."""
        return as_text({name: result.metrics for name, result in self.results.items()})

    def report(self) -> str:
        """The report, as one HTML page."""
        from plugfolio.report.comparison import comparison_page

        return comparison_page(self)

    def save(self, out: str | Path | None = None) -> Path:
        """Write compare.csv and the report, by default to a new folder under `runs/`."""
        results = self.results.values()
        require_inputs_elsewhere([result.config for result in results], out)

        def write(folder: Path) -> None:
            write_csv(as_inert_text(self.table.reset_index()), folder / "compare.csv")
            (folder / "report.html").write_text(self.report(), "utf-8")
            write_trials(
                folder, "compare", [trial_of(r.experiment, r.equity["equity"]) for r in results]
            )

        return write_folder(out, "compare", write)


def compare_configs(
    configs: Sequence[Config], registry: Registry, execution: Execution
) -> Comparison:
    """Run each from the latest start to the earliest end."""
    workspace = Workspace(registry)
    span = shared_span([span_of(workspace.experiment(config)) for config in configs])
    repeated, results = Counter(config.name for config in configs), {}
    for number, config in enumerate(configs, 1):
        name = config.name if repeated[config.name] == 1 else f"{config.name} ({number})"
        results[name] = backtest(workspace.experiment(with_span(config, span)), execution)
    return Comparison(results)
