"""The checks that the outputs of components pass."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from plugfolio.arrays import AnyArray
from plugfolio.components.base import ContractError
from plugfolio.errors import listing


def checked_values(values: object, known: pd.Index, what: str) -> "pd.Series[float]":
    """`values` as finite floats in the order of `known`, each for a different known symbol."""
    if not isinstance(values, pd.Series):
        raise ContractError(
            f"the {what} must be a pandas Series by symbol, not {type(values).__name__}."
        )
    in_order = values.index is known or values.index.equals(known)
    positions = np.arange(len(known)) if in_order else known.get_indexer(values.index)
    if (positions < 0).any():
        unknown = listing(values.index[positions < 0])
        raise ContractError(f"it gave a {what} for symbols that it was not given: {unknown}.")
    if not in_order and not values.index.is_unique:
        repeated = listing(values.index[values.index.duplicated()])
        raise ContractError(f"it gave more than one {what} for {repeated}.")
    numbers = values.to_numpy(dtype=np.float64, na_value=np.nan)
    if not np.isfinite(numbers).all():
        raise ContractError(
            f"the {what} is NaN or infinite for {listing(values.index[~np.isfinite(numbers)])}. "
            "Leave out the symbols that have none."
        )
    order = np.argsort(positions)
    return pd.Series(
        numbers[order], index=known if in_order else known[positions[order]], copy=False
    )


def checked_arrays(given: object, what: str) -> dict[str, AnyArray]:
    """Copies of named arrays that can be stored without pickling."""
    if not isinstance(given, Mapping):
        raise ContractError(f"the {what}s must be arrays by name, not {type(given).__name__}.")
    arrays = {str(name): np.array(values) for name, values in given.items()}
    for name, array in arrays.items():
        if array.dtype.hasobject or array.dtype.names:
            raise ContractError(
                f"the {what} '{name}' holds Python objects. Use numbers, or dtype=str."
            )
    return arrays
