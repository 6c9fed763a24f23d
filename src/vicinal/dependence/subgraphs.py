"""The part of the map on which a variable is tested. Variables with the same gaps and sizes share one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from vicinal.data.codes import Reason
from vicinal.dependence.banded_moments import BandedMoments
from vicinal.dependence.moments import MIN_UNITS, WeightSums, dot, is_constant, weight_sums
from vicinal.dependence.sizes import narrow_bands, size_bands
from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import Item, map_threads
from vicinal.robust.slopes_points import renumbered
from vicinal.weights.adjacency import Adjacency

# On smaller maps, threads spend more on passing the interpreter's lock around than they save.
THREADED_FROM = 1000


@dataclass(frozen=True, eq=False)
class Subgraph:
    """The units that have a value and a neighbour with one, and the weights among them."""

    adjacency: Adjacency
    present: Flags
    kept: Flags
    style: str
    sizes: Floats | None = field(default=None, kw_only=True)
    """The kept units' sizes, NaN where unknown; none if values are shuffled over the whole map."""

    @cached_property
    def bands(self) -> Integers:
        """Each kept unit's band of like size, within which the local tests draw."""
        return np.zeros(self.n, dtype=np.intp) if self.sizes is None else size_bands(self.sizes)

    @cached_property
    def n(self) -> int:
        return len(self.adjacency.ids)

    @cached_property
    def weights(self) -> csr_array:
        return self.adjacency.standardised(self.style)

    @cached_property
    def sums(self) -> WeightSums:
        return weight_sums(self.weights)

    @cached_property
    def narrow_bands(self) -> Integers:
        """The bands of the global tests."""
        return self.bands if self.sizes is None else narrow_bands(self.sizes)

    @cached_property
    def banded(self) -> BandedMoments | None:
        """The null moments within `narrow_bands`; none if there is only one."""
        return BandedMoments(self.sums, self.narrow_bands) if self.narrow_bands.any() else None

    @cached_property
    def row_weights(self) -> csr_array:
        return self.weights if self.style == "row" else self.adjacency.standardised("row")

    @cached_property
    def for_slopes(self) -> tuple[Integers, csr_array]:
        """The units in the order in which slopes are fitted, and their links in that order."""
        return renumbered(self.adjacency.matrix)

    def restyled(self, style: str) -> "Subgraph":
        """The same units under another style of weights."""
        return self if style == self.style else replace(self, style=style)

    def obstacle(self, values: Floats) -> Reason | None:
        """Why the kept units' values cannot be tested, if they cannot."""
        if not self.present.any() or np.isnan(values).any():
            return Reason.MISSING
        if self.n < MIN_UNITS:
            return Reason.ISLAND if not self.n and self.present.sum() >= MIN_UNITS else Reason.TOO_FEW_UNITS
        return Reason.CONSTANT if is_constant(values) else None

    def lag(self, values: Floats) -> Floats:
        """The lag whose least-squares slope on the values is I; under row weights, the neighbours' mean."""
        mean = values.sum() / self.n
        return mean + self.n / self.weights.data.sum() * (self.weights @ (values - mean))

    def intercept(self, values: Floats, slope: float) -> float:
        """The intercept of the line with this slope through the mean value and the mean `lag`."""
        mean = float(values.sum()) / self.n
        return mean * (1 - slope) + dot(self._shares_received, values - mean)

    @cached_property
    def _shares_received(self) -> Floats:
        return np.bincount(self.weights.indices, self.weights.data, self.n) / self.sums.s0


def subgraphs(
    columns: Floats, adjacency: Adjacency, style: str, sizes: Floats | None = None
) -> Iterator[tuple[Subgraph, list[int]]]:
    """Each subgraph among the variables, shape (p, n), with the positions of the variables that have it.

    `sizes` has the same shape. A variable whose sizes are all NaN has none.
    """
    present = ~np.isnan(columns)
    groups = defaultdict(list)
    for position, flags in enumerate(present):
        groups[flags.tobytes()].append(position)
    for positions in groups.values():
        flags = present[positions[0]]
        restricted, kept = adjacency.restrict(flags)
        alike = defaultdict(list)
        for position in positions:
            alike[b"" if sizes is None else sizes[position][kept].tobytes()].append(position)
        for key, sharing in alike.items():
            own = np.frombuffer(key).copy()
            yield (
                Subgraph(restricted, flags, kept, style, sizes=None if np.isnan(own).all() else own),
                sharing,
            )


def variables_of(data: pd.DataFrame) -> tuple[pd.Index, Floats]:
    """The names of the variables in the order of result tables, and their values, shape (p, n)."""
    names = data.columns.to_flat_index()
    keys = names.tolist() if pd.api.types.is_numeric_dtype(names) else [*map(str, names.tolist())]
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), dtype=np.intp)
    return names.take(order), data.to_numpy(dtype=np.float64).T[order]


def map_variables(function: Callable[[Item], None], variables: list[Item], subgraph: Subgraph) -> None:
    """Call `function` on each variable of a subgraph, in threads where that pays."""
    if subgraph.n >= THREADED_FROM:
        map_threads(function, variables)
    else:
        for variable in variables:
            function(variable)
