"""The run's curves in the forms that sections draw."""

import pandas as pd

from plugfolio.analysis.metrics import daily_returns
from plugfolio.report.blocks import PALETTE
from plugfolio.result import Result


def returns_of_curves(result: Result) -> pd.DataFrame:
    """Daily returns of each curve. They open with a zero, so that plots start from the capital."""
    capital = result.config.backtest.cash
    returns = {name: daily_returns(curve, capital) for name, curve in result.curves.items()}
    return pd.DataFrame(returns).reindex(result.equity.index, fill_value=0.0)


def colour_of(curve: object) -> str:
    """Each curve keeps one colour throughout."""
    return {"Strategy": PALETTE[0], "Equal weight": PALETTE[2]}.get(str(curve), PALETTE[1])
