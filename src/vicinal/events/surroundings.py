"""What the places around each place did."""

import numpy as np
from scipy.sparse import csr_array

from vicinal.frames import Floats, Integers
from vicinal.weights.nearest import nearest

RINGS = (4, 10, 30)
MIDDLE = 1


class Surroundings:
    """The nearest places, in rings of growing size, and the rest of the region. Never the place itself."""

    def __init__(self, points: Floats, regions: Integers) -> None:
        count = len(points)
        near = nearest(points, min(RINGS[-1], count - 1))[0]
        self.near, self.regions = np.ascontiguousarray(near[:, : RINGS[MIDDLE]]), regions
        self.rings = [
            csr_array((np.ones(it.size), it.ravel(), it.shape[1] * np.arange(count + 1)), (count, count))
            for it in (near[:, :size] for size in RINGS)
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

    def means(self, values: Floats, weights: Floats) -> list[Floats]:
        """Of each ring, and of the region if the map has several."""
        found = [self.mean(values, weights, ring) for ring in range(len(RINGS))]
        if self.regions.any():
            parts = np.where(np.isnan(values), 0, [values * weights, weights])
            total, weight = (np.bincount(self.regions, part)[self.regions] - part for part in parts)
            found.append(total / (weight + 0.5))
        return found
