"""Gathers the evidence on one config."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from plugfolio.analysis.metrics import daily_returns
from plugfolio.arrays import Floats
from plugfolio.assessing import robustness, statistics
from plugfolio.assessing.factors import factor_model
from plugfolio.assessing.verdict import FEWEST_DAYS, LEVEL, Verdict, judge
from plugfolio.backtest import simulate
from plugfolio.errors import InputError
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.output.folders import write_folder
from plugfolio.output.run_folder import FORMAT, config_text, require_inputs_elsewhere
from plugfolio.output.trials import trial_of, tried_like, write_trials
from plugfolio.parallel import Execution, one_blas_thread
from plugfolio.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Assessment:
    """The verdict, and what lies behind it."""

    result: Result
    judgement: Verdict
    trials_counted: bool
    """Whether the trials were counted under `runs/`, and not given."""
    offsets: pd.DataFrame
    excess: tuple[float, float, float]
    """The yearly mean return above the universe's, and its 95% interval."""
    own_return: float
    random_returns: Floats
    factors: pd.DataFrame
    deflated_sharpe_ratio: float
    break_even_bps: float | None
    years: pd.DataFrame
    profits: "pd.Series[float]"

    @property
    def verdict(self) -> str:
        """`edge`, `no evidence` or `worse`."""
        return self.judgement.verdict

    @property
    def share_of_random_beaten(self) -> float:
        """Ties count half."""
        if not len(self.random_returns):
            return np.nan
        lead = self.own_return - self.random_returns
        return float(np.mean((lead > 1e-12) + 0.5 * (np.abs(lead) <= 1e-12)))

    def __repr__(self) -> str:
        return f"Assessment: {self.in_words()}"

    def in_words(self) -> str:
        """The verdict and its reason."""
        judged = self.judgement
        opening = {
            "edge": "The edge looks real.",
            "no evidence": "There is no evidence of an edge.",
            "worse": "The strategy is worse than holding every stock.",
        }[judged.verdict]
        tries = "one trial" if judged.trials == 1 else f"{judged.trials:,} trials"
        return (
            f"{opening} After costs, and allowing for its beta of {judged.beta:z.2f}, it earned "
            f"{judged.annual_alpha:+z.1%} a year against the equally weighted universe. That is "
            f"{judged.t:z.2f} standard errors; after {tries} an edge needs {judged.t_needed:.2f}."
        )

    def summary(self) -> dict[str, Any]:
        """The content of assessment.json."""
        totals = self.offsets.iloc[-1] / self.result.config.backtest.cash - 1
        facts = {
            "format": FORMAT,
            **asdict(self.judgement),
            "level": LEVEL,
            "reason": self.in_words(),
            "annual_excess": dict(zip(("mean", "low", "high"), self.excess, strict=True)),
            "total_return_by_offset": totals.to_dict(),
            "share_of_random_beaten": self.share_of_random_beaten,
            "factors": self.factors.to_dict("index"),
            "deflated_sharpe_ratio": self.deflated_sharpe_ratio,
            "break_even_bps": self.break_even_bps,
            "years": self.years.to_dict("index"),
            "profit": float(self.profits.sum()),
            "profit_of_best_stocks": self.profits.head(5).to_dict(),
            "metrics": self.result.metrics,
            "warnings": self.result.warnings,
        }
        return dict(json.loads(json.dumps(facts), parse_constant=lambda _: None))

    def report(self) -> str:
        """The report, as one HTML page."""
        from plugfolio.report.assessment import assessment_page

        return assessment_page(self)

    def save(self, out: str | Path | None = None) -> Path:
        """Write assessment.json and the report, by default to a new folder under `runs/`."""
        require_inputs_elsewhere([self.result.config], out)

        def write(folder: Path) -> None:
            (folder / "assessment.json").write_text(json.dumps(self.summary(), indent=2) + "\n")
            (folder / "config.toml").write_text(config_text(self.result), "utf-8")
            (folder / "report.html").write_text(self.report(), "utf-8")
            write_trials(
                folder, "assess", [trial_of(self.result.experiment, self.result.equity["equity"])]
            )

        return write_folder(out, f"{self.result.config.name}-assess", write)


@one_blas_thread()
def assess_experiment(
    experiment: Experiment, execution: Execution, trials: int | None, factors: pd.DataFrame | None
) -> Assessment:
    """Without `trials`, the variants under `runs/` are counted."""
    if trials is not None and trials < 1:
        raise InputError(f"trials must be 1 or more, not {trials}.")
    if len(experiment.dates) <= FEWEST_DAYS:
        raise InputError(f"An assessment needs a run of more than {FEWEST_DAYS} trading days.")
    forecaster = Forecaster(experiment, execution)
    result = simulate(experiment, forecaster)
    if len(result.returns) < 10:
        raise InputError(f"{result.warnings[0]} That leaves nothing to assess.")
    tried = [
        trial.daily_sharpe for trial in tried_like(trial_of(experiment, result.equity["equity"]))
    ]
    universe = daily_returns(result.universe_equity, experiment.config.backtest.cash)
    excess = np.asarray(result.returns - universe) * result.days_per_year
    both = pd.DataFrame({"strategy": result.returns, "universe": universe})
    years = (1 + both).groupby(result.books.dates[1:].year.rename("year")).prod() - 1
    model = factor_model(result, factors)
    own_return, random_returns = robustness.among_random_selections(result)
    return Assessment(
        result=result,
        judgement=judge(result, trials or len(tried)),
        trials_counted=trials is None,
        offsets=robustness.at_every_offset(result, forecaster, execution.progress),
        excess=(
            float(excess.mean()),
            *statistics.bootstrap_interval(excess, experiment.config.backtest.seed),
        ),
        own_return=own_return,
        random_returns=random_returns,
        factors=model,
        deflated_sharpe_ratio=statistics.deflated_sharpe_ratio(
            np.asarray(result.returns), tried, trials or len(tried)
        ),
        break_even_bps=robustness.break_even_cost(result, forecaster),
        years=years.assign(excess=years["strategy"] - years["universe"]),
        profits=robustness.profit_by_stock(result),
    )
