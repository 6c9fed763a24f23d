"""Long tables with one row per unit and variable."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.data.codes import Reason
from vicinal.dependence.subgraphs import Subgraph, map_variables, subgraphs, variables_of
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency

# The code of a unit that has no reason, or was not tested.
BLANK = 0


def code(word: StrEnum) -> int:
    """The small number that stands for a word in arrays."""
    return 1 + list(type(word)).index(word)


def words(kind: type[StrEnum]) -> list[str]:
    """The word for each `code`."""
    return [str(getattr(kind, "NOT_TESTED", "")), *map(str, kind)]


def unit_table(
    data: pd.DataFrame,
    adjacency: Adjacency,
    style: str,
    compute: Callable[[Floats, Subgraph, int], Mapping[str, NDArray]],
    kinds: Mapping[str, type],
    sizes: pd.DataFrame | None = None,
    stored: bool = False,
) -> pd.DataFrame:
    """id, variable, the columns of `kinds` and reason, sorted by id and then by variable.

    `compute(values, subgraph, position)` gives those columns, and `reason`, for the units that can be tested,
    with words as `code`s. `position` is the variable's in `variables_of`; `sizes` is a `size_frame`.
    A table to be `stored` is sorted by variable, and its text is categorical, which nearly halves it.
    """
    names, columns = variables_of(data)
    kinds = {**kinds, "reason": Reason}
    cells = {name: _untested(kind, columns.shape) for name, kind in kinds.items()}
    reasons = cells["reason"]

    def fill(subgraph: Subgraph, position: int) -> None:
        values = columns[position][subgraph.kept]
        reasons[position][~subgraph.kept] = code(Reason.ISLAND)
        reasons[position][~subgraph.present] = code(Reason.MISSING)
        if reason := subgraph.obstacle(values):
            reasons[position][subgraph.kept] = code(reason)
            return
        for name, column in compute(values, subgraph, position).items():
            cells[name][position][subgraph.kept] = column

    for subgraph, positions in subgraphs(
        columns, adjacency, style, None if sizes is None else variables_of(sizes)[1]
    ):
        map_variables(partial(fill, subgraph), positions, subgraph)
    ids = data.index.to_flat_index()
    cells |= {"id": np.arange(len(ids), dtype=np.int32), "variable": np.arange(len(names))[:, None]}
    labels = {name: pd.Index(words(kind)) for name, kind in kinds.items() if issubclass(kind, StrEnum)}
    labels |= {"id": ids, "variable": names}

    def column(name: str) -> Any:
        each = cells.pop(name)
        each = each if each.shape == columns.shape else np.broadcast_to(each, columns.shape)
        flat = each.ravel("C" if stored else "F")
        if name not in labels:
            return flat
        if not stored:
            return labels[name].take(flat)
        codes, distinct = labels[name].factorize()
        return pd.Categorical.from_codes(codes[flat], distinct)

    return pd.DataFrame({name: column(name) for name in ("id", "variable", *kinds)}, copy=False)


def _untested(kind: type, shape: tuple[int, ...]) -> NDArray:
    if issubclass(kind, StrEnum):
        return np.full(shape, BLANK, np.int8)
    return np.full(shape, np.nan if kind is float else 0, kind)
