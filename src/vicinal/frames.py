"""Array types, and the one check of the data that users hand to the library."""

from collections.abc import Hashable
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.errors import InputError, some

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]
Indexed = TypeVar("Indexed", pd.Series, pd.DataFrame)

# Larger values leave no room to ask what a wrong one would do: the shifts overflow.
LARGEST_VALUE = 1e300
# Beside a larger count, base or population, all other units' part of the total is lost in rounding.
LARGEST_COUNT = 1e18
# Makes the median absolute deviation equal the standard deviation of Gaussian data.
MAD_FACTOR = 1.4826


def sorted_ids(index: pd.Index, what: str) -> pd.Index:
    """Unique identifiers in the order that every computation uses, so that row order changes nothing."""
    if index.nlevels > 1:
        raise InputError(f"The index of {what} has several levels. Give each unit one identifier.")
    if index.has_duplicates:
        repeated = index[index.duplicated()].unique()
        raise InputError(f"The index of {what} repeats {some(repeated)}. Give each unit one row.")
    if index.hasnans:
        raise InputError(f"The index of {what} has missing identifiers. Give each unit one.")
    if index.is_monotonic_increasing:
        return index
    return index[index.astype(str).argsort()] if "mixed" in index.inferred_type else index.sort_values()


def numeric_frame(data: pd.DataFrame | pd.Series, largest: float = np.inf) -> pd.DataFrame:
    """A float copy of `data`, sorted by identifier, with NaN for missing cells and none beyond `largest`."""
    if isinstance(data, pd.Series):
        name: Hashable = "value" if data.name is None else data.name
        data = data.to_frame(name)
    if not isinstance(data, pd.DataFrame):
        raise InputError(f"Expected a DataFrame indexed by unit, got {type(data).__name__}.")
    if data.columns.empty:
        raise InputError("The data have no columns. Give at least one numeric variable.")
    if data.columns.has_duplicates:
        repeated = data.columns[data.columns.duplicated()]
        raise InputError(f"The data repeat the columns {some(repeated)}. Give each variable its own name.")
    text = [name for name, kind in data.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]
    if text:
        raise InputError(f"The columns {some(text)} are not numeric. Convert them or leave them out.")
    values = data.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    for fault, cells in (("infinite", np.isinf(values)), (f"beyond ±{largest:g}", np.abs(values) > largest)):
        if cells.any():
            raise InputError(
                f"The columns {some(data.columns[cells.any(axis=0)])} are {fault} for "
                f"{some(data.index[cells.any(axis=1)])}. Set those cells to NaN."
            )
    frame = pd.DataFrame(values, index=data.index, columns=data.columns, copy=False)
    ids = sorted_ids(data.index, "the data")
    return frame if ids is data.index else frame.reindex(ids)


def aligned(given: Indexed, ids: pd.Index, what: str) -> Indexed:
    """The rows of a series or frame for `ids`, in their order. `what` names it in messages."""
    if not isinstance(given, pd.Series | pd.DataFrame):
        raise InputError(f"Expected {what} to be indexed like the data, got {type(given).__name__}.")
    sorted_ids(given.index, what)
    if len(absent := ids[~ids.isin(given.index)]):
        raise InputError(f"The units {some(absent)} are not in {what}. Index it like the data.")
    return given.reindex(ids)


def population_of(population: pd.Series, ids: pd.Index) -> pd.Series:
    """The checked sizes of `ids`, in their order."""
    if not isinstance(population, pd.Series):
        raise InputError(
            f"`population` must be a Series indexed like the data, got {type(population).__name__}."
        )
    given = aligned(population, ids, "`population`").rename("population")
    sizes = numeric_frame(given, LARGEST_COUNT)["population"].reindex(ids)
    if (sizes < 0).any():
        raise InputError(f"`population` is negative for {some(ids[sizes < 0])}. Correct it or set it to NaN.")
    return sizes
