"""Long tables with one row per unit and variable."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.dependence.layouts import Layout, layouts, map_variables, variables_of
from vicinal.dependence.reasons import Reason
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency

# What a column holds: float, int, or one of some labels, of which the first stands for "not tested".
Kind = type | Sequence[str]
REASONS = ["", *map(str, Reason)]


def unit_table(
    data: pd.DataFrame,
    adjacency: Adjacency,
    style: str,
    compute: Callable[[Floats, Layout], Mapping[str, NDArray]],
    kinds: Mapping[str, Kind],
    sizes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """id, variable, the columns of `kinds` and reason, sorted by id and then by variable.

    `compute(values, layout)` gives those columns for the units that can be tested, with labels by position.
    """
    names, columns = variables_of(data)
    cells = {name: _untested(kind, columns.shape) for name, kind in kinds.items()}
    reasons = np.zeros(columns.shape, dtype=np.int8)

    def fill(layout: Layout, position: int) -> None:
        values = columns[position][layout.kept]
        reasons[position][~layout.kept] = REASONS.index(Reason.ISLAND)
        reasons[position][~layout.present] = REASONS.index(Reason.MISSING)
        if reason := layout.obstacle(values):
            reasons[position][layout.kept] = REASONS.index(reason)
            return
        for name, column in compute(values, layout).items():
            cells[name][position][layout.kept] = column

    for layout, positions in layouts(columns, adjacency, style):
        map_variables(partial(fill, layout), positions, layout)
    table = {
        "id": data.index.to_flat_index().repeat(len(names)),
        "variable": names.take(np.tile(np.arange(len(names)), len(data))),
        **{name: _column(cells.pop(name), kind) for name, kind in kinds.items()},
        "reason": _column(reasons, REASONS),
    }
    return pd.DataFrame(table, copy=False)


def _untested(kind: Kind, shape: tuple[int, ...]) -> NDArray:
    return np.full(shape, np.nan) if kind is float else np.zeros(shape, np.int64 if kind is int else np.int8)


def _column(cells: NDArray, kind: Kind) -> NDArray | pd.api.extensions.ExtensionArray:
    flat = cells.T.ravel()
    return flat if isinstance(kind, type) else pd.array(kind, dtype="str").take(flat)
