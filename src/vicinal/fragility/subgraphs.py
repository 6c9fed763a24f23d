"""The part of a map on which a variable is tested, in the forms that the searches need."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from vicinal.dependence.banded_moments import BandedMoments
from vicinal.dependence.sizes import narrow_bands
from vicinal.dependence.subgraphs import Subgraph
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.slopes_points import renumbered
from vicinal.weights.adjacency import STYLES, Adjacency

# Variables often share their gaps, but each subgraph holds several copies of the graph.
MOST_REMEMBERED, FEWEST_REMEMBERED, REMEMBERED_LINKS = 12, 2, 3_000_000
# From this size, a search wins back the cost of numbering the units for quick passes over the links.
RENUMBER_FROM = 5000


@dataclass(frozen=True, eq=False)
class TwoWaySubgraph(Subgraph):
    """A subgraph whose links can be walked in both directions."""

    positions: Integers
    """Where the units lie among those of the whole map."""

    fields: dict[tuple[int, float, int], Integers] = field(default_factory=dict, init=False)
    """The units in the order of a random field, by its seed, rho and draw. Variables share them."""
    _by_sizes: dict[bytes, BandedMoments | None] = field(default_factory=dict, init=False)

    def moments_within_bands(self, sizes: Floats) -> BandedMoments | None:
        """The null moments, given the whole map's sizes; none if there is one band. The last are kept."""
        key = sizes.tobytes()
        with suppress(KeyError):
            return self._by_sizes[key]
        bands = narrow_bands(sizes[self.positions])
        self._by_sizes.clear()
        self._by_sizes[key] = moments = BandedMoments(self.sums, bands) if bands.any() else None
        return moments

    @cached_property
    def free_moments(self) -> BandedMoments:
        """The null moments under shuffles over the whole map."""
        return BandedMoments(self.sums, np.zeros(self.n, np.intp))

    @cached_property
    def links(self) -> csr_array:
        """A one for each neighbour."""
        matrix = self.adjacency.matrix
        return csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)

    @cached_property
    def indptr(self) -> Integers:
        """Unsigned, like `indices`, which spares the kernels a test for negative positions."""
        return self.sums.both_ways.indptr.astype(np.uint32)

    @cached_property
    def indices(self) -> Integers:
        return self.sums.both_ways.indices.astype(np.int32, copy=False).view(np.uint32)

    @property
    def both_ways(self) -> Floats:
        """Per link, the sum of both weights."""
        return self.sums.both_ways.data

    @cached_property
    def directed(self) -> tuple[Floats, Floats]:
        """Per link, the weight that the unit gives its neighbour, and the weight that it receives."""
        # W + iW' has the pattern of W + W', and keeps the two apart.
        links = (self.weights + 1j * self.weights.T).data
        return links.real.copy(), links.imag.copy()


class Subgraphs:
    """The subgraphs of one map. With `for_search`, those of a large map order their units for speed."""

    def __init__(self, adjacency: Adjacency, for_search: bool = False) -> None:
        self._adjacency = adjacency
        order: Integers = np.arange(len(adjacency.ids))
        matrix = adjacency.matrix
        if for_search and len(order) >= RENUMBER_FROM:
            order, matrix = renumbered(matrix)
            matrix.sort_indices()
        self._build = partial(_build, Adjacency(pd.Index(order), matrix), order.astype(np.intp))
        size = min(MOST_REMEMBERED, max(FEWEST_REMEMBERED, REMEMBERED_LINKS // max(1, matrix.nnz)))
        self._remembered = {style: lru_cache(size)(self._build) for style in STYLES}

    @cached_property
    def in_order(self) -> "Subgraphs":
        """The same, with the units in the map's own order."""
        return Subgraphs(self._adjacency)

    def build(self, present: Flags, style: str) -> TwoWaySubgraph:
        """The subgraph of the whole map's units that are `present`."""
        return self._build(present.tobytes(), style)

    def shared(self, present: Flags, style: str) -> TwoWaySubgraph:
        """`build`, remembered for other tests and variables."""
        return self._remembered[style](present.tobytes(), style)


def _build(adjacency: Adjacency, order: Integers, present: bytes, style: str) -> TwoWaySubgraph:
    flags = np.frombuffer(present, dtype=bool)[order]
    restricted, kept = adjacency.restrict(flags)
    return TwoWaySubgraph(restricted, flags, kept, style, order[kept])
