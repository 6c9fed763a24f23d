"""Moran scatterplots of shuffled maps, laid out for the kernels that fit lines to them."""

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
# Units are visited by number of neighbours within runs of this length, so the loop over them is predictable.
RUN = 2048


class Scatterplots:
    """Buffers for `capacity` plots of `size` points each, and the random choices that all of them share."""

    def __init__(self, x: Floats, weights: csr_array, limit: float, size: int, seed: int) -> None:
        self.size = size
        self.sample_size = min(size, SAMPLE_SIZE)
        self.capacity = max(1, BATCH_POINTS // size)
        rng = np.random.default_rng(seed)
        starts = min(max(START_BUDGET // self.sample_size, FEWEST_STARTS), MOST_STARTS)
        self.pairs = rng.integers(self.sample_size, size=(starts, 2))
        self._sample = rng.choice(size, SAMPLE_SIZE, replace=False) if size > SAMPLE_SIZE else None
        self._x, self._limit = x, limit
        self._links = _by_neighbour_count(
            weights.indptr.astype(np.int32, copy=False),
            weights.indices.astype(np.int32, copy=False),
            weights.data.astype(np.float64, copy=False),
        )
        self._shuffled = np.empty(len(x))
        self._points = _aligned((self.capacity, 2, (size // VECTOR + 1) * VECTOR))

    def draw(self, orders: Integers) -> tuple[Floats, Floats]:
        """The plots (m, 2, padded size) as x and lag, and their samples. The next call overwrites them."""
        if orders.shape[1:] != self._x.shape:
            raise ValueError(f"Orders of shape {orders.shape} cannot shuffle {len(self._x)} units.")
        points = self._points[: len(orders)]
        orders = np.ascontiguousarray(orders, dtype=np.int32).view(np.uint32)
        _draw(self._x, orders, *self._links, self._limit, self._shuffled, points)
        return points, points if self._sample is None else points.take(self._sample, axis=2)


def _aligned(shape: tuple[int, int, int]) -> Floats:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = shape[0] * shape[1] * shape[2]
    room = np.empty(size + 8)
    skip = -room.ctypes.data % 64 // room.itemsize
    return room[skip : skip + size].reshape(shape)


def _by_neighbour_count(indptr: Integers, indices: Integers, data: Floats) -> tuple[np.ndarray, ...]:
    """Units, their numbers of neighbours, the neighbours, and their weights (empty when equal in each row)."""
    counts = np.diff(indptr)
    keys = np.arange(len(counts)) // RUN * 32 + np.minimum(counts, 31)
    # numpy sorts 16-bit keys in linear time. Runs that wrap around only cost a little locality.
    units = np.argsort(keys.astype(np.uint16), kind="stable").astype(np.uint32)
    neighbours, weights = np.empty(len(indices), dtype=np.uint32), np.empty(len(indices))
    are_equal = _reorder(units, indptr, indices, data, neighbours, weights)
    return units, counts[units].astype(np.uint32), neighbours, weights[:0] if are_equal else weights


@kernel()
def _reorder(
    units: Integers, indptr: Integers, indices: Integers, data: Floats, neighbours: Integers, weights: Floats
) -> bool:
    are_equal = True
    filled = 0
    for unit in units:
        for link in range(indptr[unit], indptr[unit + 1]):
            neighbours[filled], weights[filled] = indices[link], data[link]
            are_equal &= data[link] == data[indptr[unit]]
            filled += 1
    return are_equal


@kernel()
def _draw(
    x: Floats,
    orders: Integers,
    units: Integers,
    counts: Integers,
    neighbours: Integers,
    weights: Floats,
    limit: float,
    shuffled: Floats,
    points: Floats,
) -> None:
    # Unsigned positions spare numba its check for negative indices.
    one = np.uint64(1)
    for row in range(len(orders)):
        order, xs, ys = orders[row], points[row, 0], points[row, 1]
        for unit in range(len(x)):
            shuffled[unit] = x[order[unit]]
        link = filled = np.uint64(0)
        for visit in range(len(units)):
            end = link + counts[visit]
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
                lag /= max(counts[visit], one)
            value = shuffled[units[visit]]
            xs[filled], ys[filled] = value, lag
            filled += np.uint64(abs(value) <= limit)
        for spare in range(np.int64(filled), len(xs)):
            xs[spare], ys[spare] = 0.0, FAR_AWAY
