"""A screen for outlying rows that works at any ratio of variables to units."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from vicinal.frames import Flags, Floats
from vicinal.robust.scale import median_and_mad, standardise

CORE_SHARE = 0.75
CORE_ROUNDS = 3
ADAPTIVE_ROUNDS = 3
SHRINKAGE_LIMITS = (0.01, 0.5)
CUTOFF_MADS = 3


@dataclass(frozen=True)
class Screen:
    distances: Floats
    """Squared leave-one-out distances from the kept rows, (n,)."""
    cutoff: float

    @property
    def outlying(self) -> Flags:
        return self.distances > self.cutoff


def screen_rows(values: Floats) -> Screen:
    """Find the outlying rows of complete `values` (n, p), also when p > n.

    Three rounds keep the 75% of rows nearest the rest under a shrunken covariance. Three more keep the rows
    whose distance is within three MADs of the median, on the cube-root scale where it is nearly Gaussian.
    """
    z = standardise(values)
    core = ceil(CORE_SHARE * len(z))
    distances = np.einsum("ij,ij->i", z, z)
    for _ in range(CORE_ROUNDS + 1):
        distances = _left_out_distances(z, distances <= np.partition(distances, core - 1)[core - 1])
    for _ in range(ADAPTIVE_ROUNDS - 1):
        distances = _left_out_distances(z, distances <= _cutoff(distances))
    return Screen(distances, _cutoff(distances))


def _cutoff(distances: Floats) -> float:
    centre, scale = median_and_mad(np.cbrt(distances))
    # Rounding must not push rows that all tie over their own median.
    return float((centre + CUTOFF_MADS * scale) ** 3 * (1 + 1e-9))


def _left_out_distances(z: Floats, kept: Flags) -> Floats:
    rows = z[kept]
    count, p = rows.shape
    centre = rows.mean(axis=0)
    rows -= centre
    covariance = rows.T @ rows / count
    shrinkage = np.clip(p / count, *SHRINKAGE_LIMITS)
    level = np.trace(covariance) / p or 1.0
    root = np.linalg.cholesky((1 - shrinkage) * covariance + shrinkage * level * np.eye(p))
    whitened = (z - centre) @ np.linalg.inv(root).T
    distances = np.einsum("ij,ij->i", whitened, whitened)
    distances[kept] /= 1 - (1 - shrinkage) * distances[kept] / count
    return distances
