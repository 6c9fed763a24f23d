"""The graphical lasso (Friedman, Hastie & Tibshirani 2008), for many small matrices."""

import numpy as np

from vicinal.frames import Floats
from vicinal.kernels import REORDER_SUMS, kernel

# On the scale of correlations.
TOLERANCE = 1e-4
MAX_SWEEPS = 100
MAX_PASSES = 100


@kernel(fastmath=REORDER_SUMS)
def graphical_lasso(covariances: Floats, penalty: float) -> Floats:
    """For each C of `covariances` (b, p, p), the inverse of the best sparse precision P.

    P maximises logdet P - tr(CP) - penalty |P|, where |P| sums all absolute entries, the diagonal included.
    """
    count, p, _ = covariances.shape
    results = np.empty((count, p, p))
    slopes, fitted, scales = np.empty((p, p)), np.empty(p), np.empty(p)
    linked = np.empty(p, dtype=np.int64)
    sample, estimate = np.empty((p, p)), np.empty((p, p))
    for item in range(count):
        covariance, result = covariances[item], results[item]
        # A variable none of whose covariances exceeds the penalty is independent of the rest.
        size = 0
        for a in range(p):
            strong = 0
            for b in range(p):
                result[a, b] = 0.0
                strong += abs(covariance[a, b]) > penalty and a != b
            result[a, a] = covariance[a, a] + penalty
            if strong:
                linked[size], scales[size] = a, np.sqrt(result[a, a])
                size += 1
        for a in range(size):
            for b in range(size):
                estimate[a, b] = sample[a, b] = covariance[linked[a], linked[b]] / (scales[a] * scales[b])
                slopes[a, b] = 0.0
            estimate[a, a] = 1.0
        for _ in range(MAX_SWEEPS):
            change = 0.0
            for a in range(size):
                _regress(estimate, sample[a], a, penalty / scales[a], scales, slopes[a], fitted[:size])
                change = max(change, _replace_row(estimate, a, slopes[a], fitted[:size]))
            if change < TOLERANCE:
                break
        for a in range(size):
            for b in range(size):
                result[linked[a], linked[b]] = estimate[a, b] * scales[a] * scales[b]
    return results


@kernel(fastmath=REORDER_SUMS)
def _regress(
    estimate: Floats, target: Floats, own: int, penalty: float, scales: Floats, slopes: Floats, fitted: Floats
) -> None:
    """The lasso of one variable on the others, by coordinate descent from its last `slopes`."""
    size = len(fitted)
    for b in range(size):
        fitted[b] = 0.0
    for a in range(size):
        slope = slopes[a]
        if slope != 0:
            for b in range(size):
                fitted[b] += slope * estimate[a, b]
    for _ in range(MAX_PASSES):
        largest = 0.0
        for a in range(size):
            free = target[a] - fitted[a] + slopes[a]
            if a == own or (slopes[a] == 0 and abs(free) * scales[a] <= penalty):
                continue
            step = np.copysign(max(abs(free) - penalty / scales[a], 0.0), free) - slopes[a]
            slopes[a] += step
            largest = max(largest, abs(step))
            for b in range(size):
                fitted[b] += step * estimate[a, b]
        if largest < TOLERANCE:
            break


@kernel(fastmath=REORDER_SUMS)
def _replace_row(estimate: Floats, own: int, slopes: Floats, fitted: Floats) -> float:
    """Put `fitted` in row and column `own`, if that stays positive definite. Returns the largest change."""
    explained = change = 0.0
    for b in range(len(fitted)):
        explained += slopes[b] * fitted[b]
    if explained >= 1:
        return 0.0
    fitted[own] = 1.0
    for b in range(len(fitted)):
        change = max(change, abs(fitted[b] - estimate[own, b]))
        estimate[own, b] = estimate[b, own] = fitted[b]
    return change
