"""vectorbt, which fills at the decision's close."""

import vectorbt

from benchmarks.rivals import work

closes = work.read_closes()
weights = work.read_weights().reindex(columns=closes.columns, fill_value=0.0).reindex(closes.index)
with work.simulating():
    portfolio = vectorbt.Portfolio.from_orders(
        closes,
        weights,
        size_type="targetpercent",
        fees=work.COMMISSION,
        init_cash=work.CASH,
        cash_sharing=True,
        group_by=True,
        call_seq="auto",
    )
    equity = portfolio.value()
work.write(equity, portfolio.orders.records)
