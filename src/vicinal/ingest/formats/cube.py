"""A cube of values as a long table, with a row for every combination of its dimensions' codes."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from vicinal.errors import InputError
from vicinal.frames import Integers
from vicinal.ingest.formats.cells import Cells, Column, Described, Grid, label_column
from vicinal.ingest.limits import check_limit


@dataclass(frozen=True)
class Dimension:
    name: str
    codes: list[str]
    described: Described


def cube_size(dimensions: Sequence[Dimension], origin: str) -> int:
    """The number of cells, once it is known to be within the limits."""
    size = math.prod(len(dimension.codes) for dimension in dimensions)
    check_limit("cube cells", size, origin)
    check_limit("columns", 2 * len(dimensions), origin)
    check_limit("cells", 2 * len(dimensions) * size, origin)
    for dimension in dimensions:
        if not dimension.codes:
            raise InputError(f"{origin}: {dimension.name!r} has no categories. Check the query's selection.")
        code, count = Counter(dimension.codes).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"{origin}: {dimension.name!r} has the code {code!r} {count} times, so its values cannot be "
                "told apart. Download the table with its codes."
            )
    return size


def scattered(cells: Cells, positions: Integers, size: int) -> Cells:
    """A column that holds `cells` at `positions`, and is empty elsewhere."""
    padded = cells.under("")
    index = np.full(size, padded.index[0], np.int32)
    index[positions] = cells.index
    return Cells(index, padded.texts, padded.stored)


def cube_columns(dimensions: Sequence[Dimension]) -> list[Column]:
    """The codes and labels of each cell. The last dimension changes fastest."""
    shape = [len(dimension.codes) for dimension in dimensions]
    columns: list[Column] = []
    for axis, dimension in enumerate(dimensions):
        runs = np.repeat(np.arange(shape[axis], dtype=np.int32), math.prod(shape[axis + 1 :]))
        codes = Cells.from_texts(np.tile(runs, math.prod(shape[:axis])), pa.array(dimension.codes))
        columns.append((dimension.name, codes, dimension.described))
        columns += label_column(columns[-1], len(columns) - 1)
    return columns


def cube_grid(
    dimensions: Sequence[Dimension], measure: Column, status: Column | None, origin: str, **detected: str
) -> Grid:
    """The long table of `measure`, whose cells are in the cube's order."""
    columns = [*cube_columns(dimensions), measure]
    if status is not None:
        name, cells, described = status
        columns.append((name, cells, Described("flag", of=len(columns) - 1, labels=described.labels)))
    return Grid.from_columns(columns, origin, detected)
