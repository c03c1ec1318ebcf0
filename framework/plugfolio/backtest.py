"""From an experiment to its result."""

from plugfolio.analysis.split_guard import refuse_held_splits
from plugfolio.decision import Decider
from plugfolio.engine.yardstick import equally_weighted_universe
from plugfolio.experiment import Experiment
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution
from plugfolio.result import Result


def backtest(experiment: Experiment, execution: Execution) -> Result:
    """Forecast every decision day, then simulate the strategy and its yardstick."""
    from plugfolio.engine.simulation import Simulation

    experiment.require_benchmark()
    experiment.require_volume()
    decider = Decider(experiment, Forecaster(experiment, execution))
    decider.prepare(experiment.decision_rows)
    books = Simulation(decider).run(execution.progress)
    universe_books = equally_weighted_universe(experiment, books.rows.stop - 1)
    refuse_held_splits(experiment, books, universe_books)
    return Result(experiment, books, universe_books)
