"""Who neighbours whom, as a sparse matrix with its identifiers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from vicinal.errors import InputError, some, suggestion
from vicinal.frames import Flags, Floats, Integers

STYLES = ("row", "binary", "global")
# Past both of these a graph is dense: its cost grows with the square of the map, and it says nothing local.
MOST_LINKS = 5_000_000
MOST_LINKS_PER_UNIT = 64


def link_limit(units: int) -> int:
    """The most one-way links that a rule may make on a map of this size."""
    return max(MOST_LINKS, MOST_LINKS_PER_UNIT * units)


@dataclass(frozen=True, eq=False)
class Adjacency:
    """Unstandardised weights: `matrix[i, j] > 0` when `ids[j]` is a neighbour of `ids[i]`.

    The matrix is (n, n) with float64 data, sorted int32 indices, no stored zero and an empty diagonal.
    It need not be symmetric.

    >>> row = Adjacency.from_pairs(pd.Index(["a", "b", "c"]), np.array([0, 1]), np.array([1, 2]))
    >>> row.standardised("row").toarray()[1].tolist()
    [0.5, 0.0, 0.5]
    """

    ids: pd.Index
    matrix: csr_array

    @classmethod
    def from_positions(
        cls, ids: pd.Index, rows: Integers, columns: Integers, weights: Floats | None = None
    ) -> Self:
        """One-way links between positions in `ids`. Without `weights`, a repeated link counts once."""
        shape = (len(ids), len(ids))
        if weights is not None:
            real = _selector((rows != columns) & (weights != 0))
            where = (rows[real].astype(np.int32, copy=False), columns[real].astype(np.int32, copy=False))
            return cls(ids, csr_array((weights[real], where), shape=shape))
        # Sorting row and column as one number is several times faster than scipy's conversion.
        keys = np.sort((rows.astype(np.int64) << 32 | columns)[rows != columns])
        keys = np.concatenate([keys[:1], keys[1:][keys[1:] != keys[:-1]]])
        starts = np.searchsorted(keys, np.arange(len(ids) + 1) << 32).astype(np.int32)
        return cls(ids, csr_array((np.ones(len(keys)), keys.astype(np.int32), starts), shape=shape))

    @classmethod
    def from_pairs(cls, ids: pd.Index, first: Integers, second: Integers) -> Self:
        """Links both ways between positions in `ids`."""
        return cls.from_positions(ids, np.concatenate([first, second]), np.concatenate([second, first]))

    @classmethod
    def from_graph(cls, graph: Any, ids: pd.Index) -> Self:
        """A libpysal `Graph` or `W`, or an `Adjacency`, in the order of `ids`.

        Units of the graph that `ids` lacks are left out, and so are links from a unit to itself.
        """
        if isinstance(graph, cls) and graph.ids.equals(ids):
            return graph
        own_ids, rows, columns, weights = _unpack(graph)
        position = _positions(own_ids, ids)
        if np.count_nonzero(position >= 0) < len(ids):
            raise InputError(
                f"The graph lacks the units {some(ids[~ids.isin(own_ids)])} ({ids.dtype}); its own are "
                f"{some(own_ids)} ({own_ids.dtype}). Index the data and the graph by the same identifiers."
            )
        bad = ~(np.isfinite(weights) & (weights >= 0))
        if bad.any():
            raise InputError(
                f"The graph has negative or undefined weights for {some(own_ids[rows[bad]].unique())}. "
                "Give every link a positive, finite weight."
            )
        rows, columns = position.take(rows), position.take(columns)
        inside = _selector((rows >= 0) & (columns >= 0))
        return cls.from_positions(ids, rows[inside], columns[inside], weights[inside])

    @property
    def counts(self) -> Integers:
        """The number of neighbours of each unit."""
        return np.diff(self.matrix.indptr)

    @property
    def rows(self) -> Integers:
        """The position of the unit that each stored link starts from."""
        return np.repeat(np.arange(len(self.ids), dtype=np.int32), self.counts)

    def restrict(self, present: Flags) -> tuple[Self, Flags]:
        """Drop absent units, then islands until none remain. Also returns which of the n units are kept."""
        kept = np.array(present, dtype=bool)
        while (stranded := kept & (self.matrix @ kept.astype(np.float64) == 0)).any():
            kept &= ~stranded
        if kept.all():
            return self, kept
        positions = np.flatnonzero(kept).astype(np.int32)
        return type(self)(self.ids[kept], self.matrix[positions][:, positions]), kept

    def standardised(self, style: str) -> csr_array:
        """Weights that sum to one in each row (`row`), are all one (`binary`) or sum to n (`global`).

        These are spdep's styles W, B and C; as there, n leaves out islands.
        """
        if style not in STYLES:
            raise InputError(f"There is no style of weights {style!r}. {suggestion(str(style), STYLES)}")
        matrix = self.matrix.copy()
        if style == "row":
            matrix.data /= np.repeat(matrix.sum(axis=1), self.counts)
        elif style == "binary":
            matrix.data[:] = 1
        else:
            matrix.data = matrix.data * np.count_nonzero(self.counts) / matrix.data.sum()
        return matrix

    def links(self, style: str) -> pd.DataFrame:
        """One row per link: id, neighbour, weight. Islands have no row."""
        matrix = self.standardised(style)
        return pd.DataFrame(
            {"id": self.ids[self.rows], "neighbour": self.ids[matrix.indices], "weight": matrix.data}
        )

    def components(self) -> pd.DataFrame:
        """One row per unit: id, neighbours (0 for an island) and component (1 is the largest)."""
        from scipy.sparse.csgraph import connected_components

        _, labels = connected_components(self.matrix, directed=False)
        by_size = np.argsort(-np.bincount(labels), kind="stable")
        component = np.argsort(by_size)[labels] + 1
        return pd.DataFrame(
            {"id": self.ids, "neighbours": self.counts.astype(np.int64), "component": component}
        )


def _positions(wanted: pd.Index, ids: pd.Index) -> Integers:
    """Where `ids` has each of `wanted`, or -1. Comparing identifiers is far quicker than looking them up."""
    found = np.arange(len(ids)) if ids.equals(wanted) else ids.get_indexer(wanted)
    return found.astype(np.int32)


def _selector(chosen: Flags) -> Flags | slice:
    """An index that copies nothing if all are chosen."""
    return slice(None) if chosen.all() else chosen


def _unpack(graph: Any) -> tuple[pd.Index, Integers, Integers, Floats]:
    """A graph's identifiers, and the row, column and weight of each link."""
    if isinstance(graph, Adjacency):
        return graph.ids, graph.rows, graph.matrix.indices, graph.matrix.data
    # Told apart by their attributes, because importing libpysal takes seconds.
    if hasattr(graph, "unique_ids"):
        links = graph.adjacency
        ids = graph.unique_ids
        rows, columns = (
            _positions(level, ids).take(codes)
            for level, codes in zip(links.index.levels, links.index.codes, strict=True)
        )
        return ids, rows, columns, links.to_numpy(dtype=np.float64)
    if hasattr(graph, "id_order"):
        matrix = graph.sparse.tocoo()
        return pd.Index(graph.id_order), matrix.row, matrix.col, matrix.data.astype(np.float64)
    raise InputError(
        f"Expected a libpysal Graph or W, got {type(graph).__name__}. Build one with vicinal.neighbours."
    )
