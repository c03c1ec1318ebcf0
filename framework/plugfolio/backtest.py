"""From an experiment to its result."""

from plugfolio.analysis.split_guard import refuse_held_splits
from plugfolio.decision import Decider
from plugfolio.engine.books import Books
from plugfolio.engine.yardstick import equally_weighted_universe
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution, one_blas_thread
from plugfolio.result import Result


@one_blas_thread(with_scipy=False)
def backtest(experiment: Experiment, execution: Execution) -> Result:
    """Forecast every decision day, then simulate the strategy and its yardstick."""
    forecaster = Forecaster(experiment, execution)
    try:
        return simulate(experiment, forecaster, execution.progress)
    finally:
        forecaster.release_fits()


def simulate(
    experiment: Experiment,
    forecaster: Forecaster,
    progress: bool = False,
    yardsticks: dict[object, Books] | None = None,
) -> Result:
    """The same with forecasts, and optionally yardsticks, that runs on one market share."""
    from plugfolio.engine.simulation import Simulation

    experiment.require_benchmark()
    experiment.require_volume()
    decider = Decider(experiment, forecaster)
    decider.prepare(experiment.decision_rows)
    books = Simulation(decider).run(progress)
    last_row, known = books.rows.stop - 1, {} if yardsticks is None else yardsticks
    schedules = tuple(rows.tobytes() for rows in experiment.schedules)
    key = (schedules, last_row, experiment.lookback, experiment.config.backtest)
    if key not in known:
        known[key] = equally_weighted_universe(experiment, last_row)
    refuse_held_splits(experiment, books, known[key])
    return Result(experiment, books, known[key])
