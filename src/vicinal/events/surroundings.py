"""What the places around each place did."""

import numpy as np
from numpy.typing import NDArray

from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel
from vicinal.weights.nearest import nearest

RINGS = (4, 10, 30)
MIDDLE = 1
# Means are drawn towards 0 with this weight, so that they exist where nothing is known.
PRIOR = 0.5


class Surroundings:
    """The nearest places, in rings of growing size, and the rest of the region. Never the place itself."""

    def __init__(self, points: Floats, regions: Integers) -> None:
        near, distances = nearest(points, min(RINGS[-1], len(points) - 1))
        self.near, self.regions = near.astype(np.uint32), regions
        self.middle, self.ends = near[:, : RINGS[MIDDLE]].copy(), np.minimum(RINGS, near.shape[1])
        # After the rings comes a kernel: the widest ring within the region, fading with distance.
        reach = distances[:, : RINGS[0]].max(axis=1, keepdims=True) ** 2 + 1e-18
        self.fading = (regions[near] == regions[:, None]) / (1 + distances**2 / reach)

    def median(self, values: Floats) -> Floats:
        """Of the middle ring; 0 where fewer than three are known, since one of two could be a fault."""
        ordered = values.take(self.middle)
        ordered.sort()
        known, rows = np.einsum("ij->i", ~np.isnan(ordered), dtype=np.int8), np.arange(len(values))
        return np.where(known > 2, (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2, 0)

    def mean(self, values: Floats, weights: Floats | float = 1.0) -> Floats:
        """Of the middle ring."""
        return self._means(values, weights, self.ends[MIDDLE : MIDDLE + 1], fades=False)[0]

    def regional(self, values: Floats, weights: Floats | float = 1.0) -> Floats:
        """The mean of the rest of the region; 0 if the map has only one."""
        if not self.regions.any():
            return np.zeros(len(values))
        parts = (np.where(np.isnan(values), 0, it) for it in (values * weights, weights))
        total, weight = (np.bincount(self.regions, part)[self.regions] - part for part in parts)
        return total / (weight + PRIOR)

    def means(self, values: Floats, weights: Floats | float = 1.0) -> list[Floats]:
        """Of each ring, of the region and of the kernel."""
        *rings, faded = self._means(values, weights, self.ends, fades=True)
        return [*rings, self.regional(values, weights), faded]

    def _means(self, values: Floats, weights: Floats | float, ends: Integers, fades: bool) -> Floats:
        parts, means = np.empty((len(values), 2)), np.empty((len(ends) + fades, len(values)))
        parts[:, 0], parts[:, 1] = values * weights, weights
        parts[np.flatnonzero(np.isnan(values))] = 0
        _ring_means(self.near, self.fading, parts, ends, means)
        return means


@kernel()
def _ring_means(
    near: NDArray[np.uint32], fading: Floats, parts: Floats, ends: Integers, means: Floats
) -> None:
    """Of the rings that have these `ends`, and in a further row of `means` the fading one, in one pass."""
    fades = len(means) > len(ends)
    for place in range(len(near)):
        total = weight = faded_total = faded_weight = 0.0
        start = np.uint64(0)
        for ring in range(len(ends)):
            for at in range(start, np.uint64(ends[ring])):
                other = near[place, at]
                total += parts[other, 0]
                weight += parts[other, 1]
                if fades:
                    faded_total += fading[place, at] * parts[other, 0]
                    faded_weight += fading[place, at] * parts[other, 1]
            start = np.uint64(ends[ring])
            means[ring, place] = total / (weight + PRIOR)
        if fades:
            means[-1, place] = faded_total / (faded_weight + PRIOR)
