"""Robust geographically weighted principal components, after Harris et al. (2014)."""

from math import ceil

import numpy as np

from vicinal.data.codes import Reason
from vicinal.errors import NotApplicableError
from vicinal.frames import Floats, Integers
from vicinal.outliers.published.neighbourhoods import (
    Detection,
    distances_from_median,
    in_batches,
    require_affordable_local_fits,
    standardised,
)
from vicinal.robust.blas import one_blas_thread
from vicinal.robust.concentration import SINGULAR, Subsets
from vicinal.robust.mcd import COVERAGE, FRACTION, ROWS_PER_VARIABLE, chi_square_quantile, consistency, mcd
from vicinal.robust.scale import median_and_mad
from vicinal.weights.nearest import nearest

SMALLEST_WINDOW = 50
EXPLAINED_SHARE = 0.8
ORTHOGONAL_MADS = 1.96
MOST_WORK = 2e9
NEIGHBOURS_AT_ONCE = 1 << 20
# Each part builds the map's search tree anew, so their number must not grow with it.
MOST_PARTS = 8


@one_blas_thread()
def harris(values: Floats, points: Floats, k: int | None = None) -> Detection:
    """Flag units far along, or far from, the leading robust components of the units around them.

    `values` is (n, p) and complete; `points` is (n, d). The window holds max(50, 5p, k) units. The score is
    the larger of the two distances, each over its cut-off, so units above 1 are flagged.
    """
    z = standardised(values)
    n, p = z.shape
    if p < 2:
        raise NotApplicableError(Reason.TOO_FEW_VARIABLES)
    if n < ROWS_PER_VARIABLE * p:
        raise NotApplicableError(Reason.TOO_MANY_VARIABLES)
    require_affordable_local_fits(n, p, MOST_WORK)
    window = min(max(SMALLEST_WINDOW, ROWS_PER_VARIABLE * p, k or 0), n - 2)
    retained = _retained_components(z)
    parts = np.array_split(np.arange(n), min(ceil(n * window / NEIGHBOURS_AT_ONCE), MOST_PARTS))
    along, across = np.concatenate([_distances(z, points, units, window, retained) for units in parts]).T
    centre, scale = median_and_mad(np.cbrt(across))
    across_cutoff = max((centre + ORTHOGONAL_MADS * scale) ** 3, SINGULAR)
    score = np.sqrt(np.maximum(along / chi_square_quantile(COVERAGE, retained), across / across_cutoff))
    return Detection.above(score, 1)


def _retained_components(z: Floats) -> int:
    explained = np.cumsum(np.linalg.eigvalsh(mcd(z).covariance)[::-1])
    return min(int(explained.searchsorted(EXPLAINED_SHARE * explained[-1])) + 1, z.shape[1] - 1)


def _distances(z: Floats, points: Floats, units: Integers, window: int, retained: int) -> Floats:
    around, lengths = nearest(points, window + 1, units=units)

    def of_batch(batch: slice) -> Floats:
        weights = _bisquare(lengths[batch])
        return _local_distances(z[units[batch]], z.take(around[batch, :window], axis=0), weights, retained)

    return in_batches(of_batch, len(units), window * z.shape[1])


def _bisquare(lengths: Floats) -> Floats:
    """Weights for all but the last of each row of `lengths`, which is the bandwidth."""
    bandwidth = lengths[:, -1:]
    return (1 - (lengths[:, :-1] / np.where(bandwidth == 0, 1, bandwidth)) ** 2) ** 2


def _local_distances(own: Floats, windows: Floats, weights: Floats, retained: int) -> Floats:
    """Squared score and orthogonal distances (b, 2) of rows `own` (b, p) in their `windows` (b, m, p)."""
    _, window, p = windows.shape
    size = ceil(FRACTION * window)
    subsets = Subsets(windows, distances_from_median(windows), size)
    subsets.concentrate(consistency(size / window, p))
    weights = weights * (subsets.distances <= chi_square_quantile(COVERAGE, p))
    # Where points coincide, nearly all of a window can lie on its rim and have no weight.
    on_rim = np.count_nonzero(weights, axis=1) < 2
    weights[on_rim] = subsets.members[on_rim]
    weights /= weights.sum(axis=1, keepdims=True)
    centres = weights[:, None] @ windows
    spread = windows - centres
    spread *= np.sqrt(weights)[..., None]
    variances, axes = np.linalg.eigh(spread.mT @ spread)
    variances *= consistency(COVERAGE, p) / np.maximum(1 - (weights**2).sum(axis=1, keepdims=True), SINGULAR)
    squares = ((own[:, None] - centres) @ axes)[:, 0] ** 2
    along = squares[:, -retained:] / np.maximum(variances[:, -retained:], SINGULAR)
    return np.column_stack([along.sum(axis=1), squares[:, :-retained].sum(axis=1)])
