"""The part of a map on which a variable is tested, in the forms that the searches need."""

from collections.abc import Callable
from functools import cached_property, lru_cache

import numpy as np
from scipy.sparse import csr_array

from vicinal.dependence.layouts import Layout
from vicinal.frames import Flags, Floats, Integers
from vicinal.weights.adjacency import Adjacency

# Variables often share their gaps, but each layout holds several copies of the graph.
REMEMBERED_LAYOUTS = 12


class LinkedLayout(Layout):
    """A layout whose links can be walked in both directions."""

    @cached_property
    def positions(self) -> Integers:
        """Where the units lie among those of the whole map."""
        return np.flatnonzero(self.kept)

    @cached_property
    def _links(self) -> csr_array:
        """W + iW': both directions of every link on one pattern."""
        return self.weights + 1j * self.weights.T

    @cached_property
    def indptr(self) -> Integers:
        return self._links.indptr.astype(np.int32, copy=False)

    @cached_property
    def indices(self) -> Integers:
        return self._links.indices.astype(np.int32, copy=False)

    @cached_property
    def given(self) -> Floats:
        """Per link, the weight that the unit gives its neighbour."""
        return self._links.data.real.copy()

    @cached_property
    def received(self) -> Floats:
        """Per link, the weight that the neighbour gives the unit."""
        return self._links.data.imag.copy()

    @cached_property
    def both_ways(self) -> Floats:
        """Per link, the sum of both weights."""
        return self.given + self.received


Layouts = Callable[[Flags, str], LinkedLayout]


def layouts_of(adjacency: Adjacency) -> Layouts:
    """A function from the units present and a style of weights to their layout. It remembers its results."""

    @lru_cache(REMEMBERED_LAYOUTS)
    def build(present: bytes, style: str) -> LinkedLayout:
        flags = np.frombuffer(present, dtype=bool)
        restricted, kept = adjacency.restrict(flags)
        return LinkedLayout(restricted, flags, kept, style)

    return lambda present, style: build(present.tobytes(), style)
