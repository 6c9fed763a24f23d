"""The degree of isolation of Filzmoser, Ruiz-Gazen & Thomas-Agnan (2014)."""

from math import ceil

import numpy as np
from scipy.special import chndtr, ndtr

from vicinal.data.codes import Reason
from vicinal.errors import NotApplicableError
from vicinal.frames import Floats, Integers
from vicinal.outliers.published.neighbourhoods import (
    Detection,
    Search,
    in_batches,
    neighbours_of,
    squared_norms,
    standardised,
)
from vicinal.robust.blas import one_blas_thread
from vicinal.robust.mcd import ROWS_PER_VARIABLE, mcd

BETA = 0.1
# Beyond this non-centrality the series is slow and then fails, while the distance is as good as Gaussian.
GAUSSIAN_BEYOND = 1e6


@one_blas_thread()
def filzmoser(
    values: Floats, points: Floats, k: int | None = None, beta: float = BETA, search: Search = neighbours_of
) -> Detection:
    """Flag units that are more isolated than `beta` from the most similar share `beta` of their neighbours.

    `values` is (n, p) and complete; `points` is (n, d). The score is no p-value.
    """
    z = standardised(values)
    if len(z) < ROWS_PER_VARIABLE * z.shape[1]:
        # Regularised distances do not follow the chi-square law on which the score rests.
        raise NotApplicableError(Reason.TOO_MANY_VARIABLES)
    scatter = mcd(z)
    whitened = (z - scatter.centre) @ scatter.whitener
    return Detection.above(isolation(whitened, search(points, k), beta), beta)


def isolation(whitened: Floats, neighbours: Integers, beta: float) -> Floats:
    """The chance that a Gaussian row is nearer to each unit than its ceil(beta k)-th closest neighbour is.

    `whitened` (n, p) has centre zero and unit covariance; `neighbours` is (n, k).
    """
    (n, p), k = whitened.shape, neighbours.shape[1]
    rank = max(ceil(round(beta * k, 9)), 1)

    def reach(units: slice) -> Floats:
        return np.sort(squared_norms(whitened.take(neighbours[units], axis=0) - whitened[units, None]))[
            :, rank - 1
        ]

    radius, offset = in_batches(reach, n, k * p), squared_norms(whitened)
    degree = ndtr(np.sqrt(radius) - np.sqrt(offset + p - 1))
    near = np.maximum(radius, offset) < GAUSSIAN_BEYOND
    degree[near] = chndtr(radius[near], p, offset[near])
    return degree
