"""500 stocks over ten years, with 100 of them rebalanced monthly, against idiomatic Backtrader."""

import backtrader as bt
import numpy as np

from benchmarks.timing import race, report
from plugfolio.api import open_experiment
from plugfolio.decision import Decider
from plugfolio.engine.simulation import Simulation
from plugfolio.forecasting.forecaster import Forecaster
from plugfolio.parallel import Execution

CONFIG = {
    "data": {"name": "synthetic", "stocks": 500, "days": 2520},
    "signal": {"name": "momentum", "days": 20},
    "select": {"top": 100},
}


class TargetPercent(bt.Strategy):
    params = (("targets", None),)

    def next(self):
        weights = self.p.targets.get(self.datetime.date())
        if weights is None:
            return
        value = self.broker.getvalue()

        def increase(data):
            return weights.get(data._name, 0) - self.getposition(data).size * data.close[0] / value

        for data in sorted(self.datas, key=increase):
            if data._name in weights or self.getposition(data):
                # Without a reserve, Backtrader rejects the last purchases of a full basket.
                self.order_target_percent(data, 0.99 * weights.get(data._name, 0))


def idiomatic(frames, targets):
    cerebro = bt.Cerebro()
    for symbol, frame in frames.items():
        cerebro.adddata(bt.feeds.PandasData(dataname=frame), name=symbol)
    cerebro.broker.setcash(1e6)
    cerebro.broker.setcommission(commission=1e-4)
    cerebro.broker.set_slippage_perc(4e-4)
    cerebro.addstrategy(TargetPercent, targets=targets)
    cerebro.addanalyzer(bt.analyzers.PyFolio)
    return cerebro.run()[0].analyzers[0].get_pf_items()[0]


def main() -> None:
    experiment = open_experiment(CONFIG, None, {})
    decider = Decider(experiment, Forecaster(experiment, Execution(cache=False)))
    decider.prepare(experiment.decision_rows)

    def simulate():
        books = Simulation(decider).run()
        return books, books.positions(), books.transactions()

    ((ours, (books, _, fills)),) = race(simulate)
    targets = {day.date.date(): day.weights.to_dict() for day in books.decisions.values()}
    bars = experiment.config.data.prices().to_frame().set_index("date").loc[books.dates[0] :]
    frames = {symbol: frame for symbol, frame in bars.groupby("symbol") if symbol != "^MKT"}
    ((theirs, returns),) = race(lambda: idiomatic(frames, targets), rounds=1)
    # The peer holds whole shares and a reserve, so its returns are close and not the same.
    assert np.corrcoef(returns[1:], np.diff(books.equity) / books.equity[:-1])[0, 1] > 0.999
    report(f"Simulation, {len(fills):,} fills", ours, "idiomatic Backtrader", theirs, 25)
