"""Long tables with one row per unit and variable."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.data.codes import Reason
from vicinal.dependence.layouts import Layout, layouts, map_variables, variables_of
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency

# What a column holds: float, int, bool, or one of some labels, of which the first stands for "not tested".
Kind = type | Sequence[str]
REASONS = ["", *map(str, Reason)]


def unit_table(
    data: pd.DataFrame,
    adjacency: Adjacency,
    style: str,
    compute: Callable[[Floats, Layout, int], Mapping[str, NDArray]],
    kinds: Mapping[str, Kind],
    sizes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """id, variable, the columns of `kinds` and reason, sorted by id and then by variable.

    `compute(values, layout, position)` gives those columns, and `reason`, for the units that can be tested,
    with labels as numbers. `position` is the variable's in `variables_of`; `sizes` is a `size_frame`.
    """
    names, columns = variables_of(data)
    kinds = {**kinds, "reason": REASONS}
    cells = {name: _untested(kind, columns.shape) for name, kind in kinds.items()}
    reasons = cells["reason"]

    def fill(layout: Layout, position: int) -> None:
        values = columns[position][layout.kept]
        reasons[position][~layout.kept] = REASONS.index(Reason.ISLAND)
        reasons[position][~layout.present] = REASONS.index(Reason.MISSING)
        if reason := layout.obstacle(values):
            reasons[position][layout.kept] = REASONS.index(reason)
            return
        for name, column in compute(values, layout, position).items():
            cells[name][position][layout.kept] = column

    for layout, positions in layouts(
        columns, adjacency, style, None if sizes is None else variables_of(sizes)[1]
    ):
        map_variables(partial(fill, layout), positions, layout)
    table = {
        "id": data.index.to_flat_index().repeat(len(names)),
        "variable": names.take(np.tile(np.arange(len(names)), len(data))),
        **{name: _column(cells.pop(name), kind) for name, kind in kinds.items()},
    }
    return pd.DataFrame(table, copy=False)


def _untested(kind: Kind, shape: tuple[int, ...]) -> NDArray:
    return (
        np.full(shape, np.nan)
        if kind is float
        else np.zeros(shape, kind if isinstance(kind, type) else np.int8)
    )


def _column(cells: NDArray, kind: Kind) -> NDArray | pd.api.extensions.ExtensionArray:
    flat = cells.T.ravel()
    return flat if isinstance(kind, type) else pd.array(kind, dtype="str").take(flat)
