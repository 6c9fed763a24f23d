"""What the places around each place did."""

import numpy as np
from scipy.sparse import csr_array

from vicinal.frames import Floats, Integers
from vicinal.weights.nearest import nearest

RINGS = (4, 10, 30)
MIDDLE, KERNEL = 1, len(RINGS)


class Surroundings:
    """The nearest places, in rings of growing size, and the rest of the region. Never the place itself."""

    def __init__(self, points: Floats, regions: Integers) -> None:
        count = len(points)
        near = nearest(points, min(RINGS[-1], count - 1))[0]
        self.near, self.regions = np.ascontiguousarray(near[:, : RINGS[MIDDLE]]), regions
        # After the rings comes a kernel: the widest ring within the region, fading with distance.
        squares = ((points[near] - points[:, None]) ** 2).sum(axis=2)
        reach = squares[:, : RINGS[0]].max(axis=1, keepdims=True) + 1e-18
        kernel = (regions[near] == regions[:, None]) / (1 + squares / reach)
        self.rings = [
            csr_array(
                (it.ravel(), near[:, : it.shape[1]].ravel(), it.shape[1] * np.arange(count + 1)),
                (count, count),
            )
            for it in (*(np.ones_like(kernel[:, :size]) for size in RINGS), kernel)
        ]

    def median(self, values: Floats) -> Floats:
        """Of the middle ring; 0 where fewer than three are known, since one of two could be a fault."""
        ordered = np.sort(values[self.near], axis=1)
        known, rows = (self.rings[MIDDLE] @ ~np.isnan(values)).astype(int), np.arange(len(values))
        return np.where(known > 2, (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2, 0)

    def mean(self, values: Floats, weights: Floats | float = 1.0, ring: int = MIDDLE) -> Floats:
        """Drawn towards 0 by half a place of weight 1, so that it exists where nothing is known."""
        known = ~np.isnan(values)
        total = self.rings[ring] @ np.where(known, values * weights, 0)
        return total / (self.rings[ring] @ np.where(known, weights, 0) + 0.5)

    def regional(self, values: Floats, weights: Floats | float = 1.0) -> Floats:
        """The mean of the rest of the region; 0 if the map has only one."""
        if not self.regions.any():
            return np.zeros(len(values))
        parts = (np.where(np.isnan(values), 0, it) for it in (values * weights, weights))
        total, weight = (np.bincount(self.regions, part)[self.regions] - part for part in parts)
        return total / (weight + 0.5)

    def means(self, values: Floats, weights: Floats) -> list[Floats]:
        """Of each ring, of the region and of the kernel."""
        *rings, kernel = (self.mean(values, weights, ring) for ring in range(len(self.rings)))
        return [*rings, self.regional(values, weights), kernel]
