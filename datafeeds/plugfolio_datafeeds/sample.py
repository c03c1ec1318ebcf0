"""The sample prices that come with skfolio."""

from collections.abc import Sequence
from importlib.metadata import distribution

import pandas as pd

from plugfolio import DataSource, Prices

INDEX = "^GSPC"
_NOTE = "The sample prices are for examples only: 20 well-known survivors, ending in 2022."


class Sample(DataSource):
    """20 US stocks and the S&P 500 (^GSPC), 1990 to 2022, from skfolio. For examples only."""

    name = "sample"

    def load(self, symbols: Sequence[str], end: pd.Timestamp | None) -> Prices:
        stocks = _dataset("sp500_dataset")
        closes = stocks.join(_dataset("sp500_index").set_axis([INDEX], axis=1))
        values = closes.to_numpy(dtype=float)
        return Prices(
            pd.DatetimeIndex(closes.index),
            pd.Index(closes.columns, dtype=object),
            {"close": values, "adj_close": values},
            notes=(_NOTE,),
        ).until(end)


def _dataset(name: str) -> pd.DataFrame:
    # Read from skfolio's files, because importing it takes longer than a whole sample run.
    path = distribution("skfolio").locate_file(f"skfolio/datasets/data/{name}.csv.gz")
    return pd.read_csv(str(path), index_col=0, parse_dates=True)
