"""The regularised local MCD of Ernst & Haesbroeck (2017)."""

from math import ceil

import numpy as np

from vicinal.errors import InputError
from vicinal.frames import Floats
from vicinal.outliers.published.lasso import graphical_lasso
from vicinal.outliers.published.neighbourhoods import (
    Detection,
    Search,
    distances_from_median,
    in_batches,
    median_differences,
    neighbours_of,
    require_affordable_local_fits,
    standardised,
)
from vicinal.robust.blas import one_blas_thread
from vicinal.robust.concentration import Subsets
from vicinal.robust.fence import upper_fence
from vicinal.robust.mcd import FRACTION
from vicinal.robust.scale import mad

MAX_STEPS = 50
MOST_WORK = 5e9
LEAST_PENALTY = 1e-6
FEWEST_NEIGHBOURS = 2


@one_blas_thread()
def ernst(
    values: Floats, points: Floats, k: int | None = None, share: float = 1.0, search: Search = neighbours_of
) -> Detection:
    """Score units by the distance to their most similar neighbour, under their neighbourhood's own scatter.

    `values` is (n, p) and complete; `points` is (n, d). Only the most homogeneous `share` of neighbourhoods,
    those whose scatter has the smallest determinant, is tested.
    """
    if k is not None and k < FEWEST_NEIGHBOURS:
        raise InputError(f"k is {k}, and a local scatter needs at least {FEWEST_NEIGHBOURS} neighbours.")
    z = standardised(values)
    n, p = z.shape
    require_affordable_local_fits(n, p, MOST_WORK)
    neighbours = search(points, k)
    penalty = max(float(np.mean(mad(median_differences(z, neighbours)) ** 2)), LEAST_PENALTY)
    score, log_determinant = in_batches(
        lambda units: _local_fits(z[units], z.take(neighbours[units], axis=0), penalty),
        n,
        p * max(p, neighbours.shape[1]),
    ).T
    homogeneity = np.empty(n)
    homogeneity[log_determinant.argsort(kind="stable")] = np.arange(1, n + 1) / n
    return most_homogeneous(score, homogeneity, share)


def most_homogeneous(score: Floats, homogeneity: Floats, share: float) -> Detection:
    """Test the most homogeneous `share` of units against the fence of their own scores.

    From one full run of `ernst`, this gives the results at 10%, 20% ... 100% with no new fit.
    """
    if not 0 < share <= 1:
        raise InputError(f"The share of neighbourhoods to test is {share}. Choose one above 0, up to 1.")
    tested = homogeneity <= max(round(share, 12), homogeneity.min())
    flagged = tested & (score > upper_fence(score[tested]))
    return Detection(np.where(tested, score, np.nan), flagged, tested, homogeneity)


def _local_fits(own: Floats, windows: Floats, penalty: float) -> Floats:
    """The score and the scatter's log-determinant (b, 2) of rows `own` (b, p) among `windows` (b, k, p)."""
    size = ceil(FRACTION * windows.shape[1])
    subsets = Subsets(windows, distances_from_median(windows), size)
    scatters = np.empty_like(subsets.covariances)
    fits = subsets.fits
    for _ in range(MAX_STEPS):
        scatters[fits] = graphical_lasso(subsets.covariances[fits] * ((size - 1) / size), penalty)
        subsets.measure(fits, scatters[fits])
        fits = fits[subsets.refit(fits)]
        if not len(fits):
            break
    subsets.centres[:] = own
    subsets.measure(subsets.fits, scatters)
    return np.column_stack([np.sqrt(subsets.distances.min(axis=1)), subsets.log_determinants])
