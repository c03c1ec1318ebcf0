"""Equal weights."""

import pandas as pd

from plugfolio import Allocator, History, Selection


class EqualWeight(Allocator):
    """Give every selected stock, long or short, the same share of equity."""

    name = "equal-weight"

    def allocate(self, history: History, selection: Selection) -> "pd.Series[float]":
        return selection.sides / len(selection.sides)
