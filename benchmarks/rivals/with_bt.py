"""bt, which fills at the decision's close."""

import bt

from benchmarks.rivals import work

closes = work.read_closes()
with work.simulating():
    strategy = bt.Strategy(
        "given",
        [bt.algos.WeighTarget(work.read_weights().where(lambda w: w > 0)), bt.algos.Rebalance()],
    )
    backtest = bt.Backtest(
        strategy,
        closes,
        initial_capital=work.CASH,
        commissions=lambda shares, price: abs(shares) * price * work.COMMISSION,
    )
    result = bt.run(backtest)
work.write(backtest.strategy.values, result.get_transactions())
