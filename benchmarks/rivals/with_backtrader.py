"""Backtrader as its own guides use it, which fills at the next open."""

import backtrader as bt
import pandas as pd

from benchmarks.rivals import work


class TargetPercent(bt.Strategy):
    params = (("weights", None),)

    def next(self):
        if (day := pd.Timestamp(self.datetime.date())) not in self.p.weights.index:
            return
        weights, value = self.p.weights.loc[day].to_dict(), self.broker.getvalue()

        def increase(data):
            return weights.get(data._name, 0) - self.getposition(data).size * data.close[0] / value

        for data in sorted(self.datas, key=increase):
            if weights.get(data._name) or self.getposition(data):
                self.order_target_percent(data, weights.get(data._name, 0))


def idiomatic(
    bars: dict[str, pd.DataFrame], weights: pd.DataFrame
) -> tuple[pd.Series, pd.DataFrame, pd.DataFrame]:
    """Daily returns, positions and transactions, from the PyFolio analyzer."""
    cerebro = bt.Cerebro()
    for symbol, frame in bars.items():
        cerebro.adddata(bt.feeds.PandasData(dataname=frame), name=symbol)
    cerebro.broker.setcash(work.CASH)
    cerebro.broker.setcommission(commission=work.COMMISSION)
    cerebro.addstrategy(TargetPercent, weights=weights)
    cerebro.addanalyzer(bt.analyzers.PyFolio)
    analyzer = cerebro.run()[0].analyzers[0]
    returns, _, transactions, _ = analyzer.get_pf_items()
    # get_pf_items keeps only the last stock's position.
    values = dict(analyzer.get_analysis()["positions"])
    headings = values.pop("Datetime")
    positions = pd.DataFrame(list(values.values()), returns.index, headings)
    return returns, positions, transactions


def write(returns: pd.Series, transactions: pd.DataFrame) -> None:
    work.write(work.CASH * (1 + returns.tz_localize(None)).cumprod(), transactions)


if __name__ == "__main__":
    bars, weights = work.read_bars(), work.read_weights()
    with work.simulating():
        returns, _, transactions = idiomatic(bars, weights)
    write(returns, transactions)
