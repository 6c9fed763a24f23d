"""Moran scatterplots of shuffled maps, laid out for the kernels that fit lines to them."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel

# Each plot is padded to whole vectors with points so far away that every estimator ignores them.
VECTOR = 32
FAR_AWAY = 1e130
# Starting lines are searched on a sample of this size.
SAMPLE_SIZE = 768
# Small plots have more local minima and cheaper starts, so starts x points is held constant within limits.
START_BUDGET = 12_000
FEWEST_STARTS, MOST_STARTS = 24, 160
# Points per batch of plots, few enough to stay in the processor's cache between estimators.
BATCH_POINTS = 24_000
# Units are ordered by number of neighbours within runs of this length, so the loop over them is predictable.
RUN = 2048
# The processor learns a smaller map's numbers of neighbours by heart.
SORT_FROM = 1000
MOST_SORTED_COUNT = 31
# From this size values outgrow the cache, and renumbering the units so that neighbours are close pays.
RENUMBER_FROM = 20_000


class Scatterplots:
    """What all plots of one variable share: `size` fitted points, the links and the random choices."""

    def __init__(self, weights: csr_array, limit: float, size: int, seed: int) -> None:
        self.size = size
        self.sample_size = min(size, SAMPLE_SIZE)
        rng = np.random.default_rng(seed)
        starts = min(max(START_BUDGET // self.sample_size, FEWEST_STARTS), MOST_STARTS)
        self.pairs = rng.integers(self.sample_size, size=(starts, 2))
        self._sample = rng.choice(size, SAMPLE_SIZE, replace=False) if size > SAMPLE_SIZE else None
        self._units, self._limit = weights.shape[0], limit
        self._links = _links(weights)

    def batches(self, maps: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
        """Rows of `maps`, their plots (m, 2, padded size) as x and lag, and samples of those plots.

        Each batch overwrites the last.
        """
        if maps.shape[1:] != (self._units,):
            raise ValueError(f"Maps of shape {maps.shape} cannot shuffle {self._units} units.")
        capacity = max(1, min(len(maps), BATCH_POINTS // self.size))
        room = _aligned((capacity, 2, (self.size // VECTOR + 1) * VECTOR))
        for start in range(0, len(maps), capacity):
            rows, points = slice(start, start + capacity), room[: len(maps) - start]
            _draw(maps[rows], *self._links, self._limit, points)
            yield rows, points, points if self._sample is None else points.take(self._sample, axis=2)


def _aligned(shape: tuple[int, int, int]) -> Floats:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * shape[2]
    room = np.empty(size + 8)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + size].reshape(shape)


def renumbered(weights: csr_array) -> tuple[Integers, csr_array]:
    """The units in the order in which lags are quickest to take, and `weights` in that order."""
    units = np.arange(weights.shape[0], dtype=np.int32)
    if len(units) < SORT_FROM:
        return units, weights
    if len(units) >= RENUMBER_FROM:
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        units = reverse_cuthill_mckee(weights, symmetric_mode=True)
    counts = np.minimum(np.diff(weights.indptr)[units], MOST_SORTED_COUNT)
    keys = np.arange(len(units)) // RUN * (MOST_SORTED_COUNT + 1) + counts
    # numpy sorts 16-bit keys in linear time. Runs that wrap around only cost a little locality.
    units = units[np.argsort(keys.astype(np.uint16), kind="stable")].astype(np.int32)
    places = np.empty_like(units)
    places[units] = np.arange(len(units))
    rows = weights[units]
    return units, csr_array((rows.data, places.take(rows.indices), rows.indptr), shape=weights.shape)


def _links(weights: csr_array) -> tuple[Integers, Integers, Floats]:
    """The units' numbers of neighbours, the neighbours, and their shares (none if equal in each row)."""
    data = weights.data.astype(np.float64, copy=False)
    as_before = np.ones(len(data) + 1, dtype=bool)
    np.equal(data[1:], data[:-1], out=as_before[1:-1])
    as_before[weights.indptr] = True
    counts, neighbours = (
        np.diff(weights.indptr).astype(np.uint32),
        weights.indices.astype(np.int32, copy=False),
    )
    shares = data[:0] if as_before.all() else data / np.repeat(weights.sum(axis=1), counts)
    return counts, neighbours.view(np.uint32), shares


@kernel()
def _draw(
    maps: Floats, counts: Integers, neighbours: Integers, weights: Floats, limit: float, points: Floats
) -> None:
    # Unsigned positions spare numba its check for negative indices.
    one = np.uint64(1)
    shuffled = np.empty(maps.shape[1])
    for row in range(len(maps)):
        xs, ys = points[row, 0], points[row, 1]
        # Read in order, a map reaches the cache far sooner than it would link by link.
        for unit in range(len(shuffled)):
            shuffled[unit] = maps[row, unit]
        link = filled = np.uint64(0)
        for unit in range(len(shuffled)):
            end = link + counts[unit]
            lag = 0.0
            if len(weights):
                while link < end:
                    lag += weights[link] * shuffled[neighbours[link]]
                    link += one
            else:
                while link + one < end:
                    lag += shuffled[neighbours[link]] + shuffled[neighbours[link + one]]
                    link += one + one
                if link < end:
                    lag += shuffled[neighbours[link]]
                    link += one
                lag /= max(counts[unit], one)
            value = shuffled[unit]
            xs[filled], ys[filled] = value, lag
            filled += np.uint64(abs(value) <= limit)
        for spare in range(np.int64(filled), len(xs)):
            xs[spare], ys[spare] = 0.0, FAR_AWAY
