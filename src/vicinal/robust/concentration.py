"""C-steps (Rousseeuw & Van Driessen 1999) for many samples and starts at once."""

import numpy as np

from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel
from vicinal.robust.selection import order_statistics

MAX_STEPS = 200
# A variance below this share of the largest counts as zero.
SINGULAR = 1e-10
# Of standardised values; well above their rounding error.
SMALLEST_VARIANCE = 1e-20
# Rows are handled in blocks that stay in the processor's cache.
BLOCK = 256


class Subsets:
    """For each sample and start, a subset of `size` rows with its moments, and every row's distance from it.

    `samples` is (b, n, p) and `distances` (b, s, n): each start opens with its `size` smallest. The state
    is flat, with one fit per sample and start: fit f belongs to sample f // s.
    """

    def __init__(self, samples: Floats, distances: Floats, size: int) -> None:
        _, n, p = samples.shape
        self.samples = np.ascontiguousarray(samples, dtype=np.float64)
        self.size = size
        self.distances = np.array(distances, dtype=np.float64, order="C").reshape(-1, n)
        self.fits = np.arange(len(self.distances))
        self.members = np.zeros(self.distances.shape, dtype=bool)
        self.centres = np.empty((len(self.fits), p))
        self.covariances = np.empty((len(self.fits), p, p))
        self.log_determinants = np.empty(len(self.fits))
        self.refit(self.fits)

    def refit(self, fits: Integers) -> Flags:
        """Move `fits` to their nearest rows and update their moments. Tells which of them moved."""
        moved = np.empty(len(fits), dtype=bool)
        limits = order_statistics(self.distances, fits, self.size - 1)
        state = self.members, self.centres, self.covariances
        _refit(self.samples, fits, self.distances, limits, self.size, *state, moved)
        return moved

    def measure(self, fits: Integers, scatters: Floats) -> None:
        """Update the squared distances and log-determinants of `fits` under `scatters`, one (p, p) each."""
        _measure(self.samples, fits, self.centres, scatters, self.distances, self.log_determinants)

    def concentrate(self, factor: float, shrinkage: float = 0.0, steps: int = MAX_STEPS) -> None:
        """Repeat C-steps under the `regularised` covariances until no subset moves."""
        fits = self.fits
        self.measure(fits, regularised(factor * self.covariances, shrinkage))
        for _ in range(steps):
            fits = fits[self.refit(fits)]
            if not len(fits):
                break
            self.measure(fits, regularised(factor * self.covariances[fits], shrinkage))


def regularised(scatters: Floats, shrinkage: float | Floats) -> Floats:
    """`scatters` (..., p, p) moved towards the identity by the share `shrinkage`."""
    if np.isscalar(shrinkage) and shrinkage == 0:
        return scatters
    return shrinkage * np.eye(scatters.shape[-1]) + (1 - shrinkage) * scatters


def inverse_roots(scatters: Floats) -> Floats:
    """The inverse Cholesky factor of each of `scatters` (b, p, p), which may be singular."""
    inverses = np.empty(scatters.shape)
    for scatter, inverse in zip(np.ascontiguousarray(scatters), inverses, strict=True):
        _inverse_root(scatter, np.empty_like(scatter), inverse)
    return inverses


@kernel()
def _choose(distances: Floats, limit: float, size: int, members: Flags, chosen: Integers) -> bool:
    """Mark and list the `size` rows within `limit`, ties by position. Tells whether the marks changed."""
    ties = size
    for i in range(len(distances)):
        ties -= distances[i] < limit
    count = changes = 0
    for i in range(len(distances)):
        member = distances[i] < limit
        if distances[i] == limit and ties > 0:
            member = True
            ties -= 1
        changes += member != members[i]
        members[i] = member
        chosen[count] = i
        count += member
    return changes > 0


@kernel(fastmath=REORDER_SUMS)
def _refit(
    samples: Floats,
    fits: Integers,
    distances: Floats,
    limits: Floats,
    size: int,
    members: Flags,
    centres: Floats,
    covariances: Floats,
    moved: Flags,
) -> None:
    count, n, p = samples.shape
    starts = len(distances) // count
    chosen = np.zeros(n + 1, dtype=np.int64)
    block, product = np.empty((min(BLOCK, size), p)), np.empty((p, p))
    for place in range(len(fits)):
        fit = fits[place]
        moved[place] = _choose(distances[fit], limits[place], size, members[fit], chosen)
        if not moved[place]:
            continue
        rows, centre, covariance = samples[fit // starts], centres[fit], covariances[fit]
        for a in range(p):
            centre[a] = 0.0
            for b in range(p):
                covariance[a, b] = 0.0
        for i in range(size):
            row = rows[chosen[i]]
            for a in range(p):
                centre[a] += row[a]
        for a in range(p):
            centre[a] /= size
        for first in range(0, size, BLOCK):
            part = block[: min(BLOCK, size - first)]
            for i in range(len(part)):
                row = rows[chosen[first + i]]
                for a in range(p):
                    part[i, a] = row[a] - centre[a]
            np.dot(part.T, part, product)
            for a in range(p):
                for b in range(p):
                    covariance[a, b] += product[a, b] / (size - 1)


@kernel(fastmath=REORDER_SUMS)
def _inverse_root(scatter: Floats, root: Floats, inverse: Floats) -> float:
    """Invert the Cholesky factor and return the log-determinant. Null directions get a tiny variance."""
    p = len(scatter)
    floor = SMALLEST_VARIANCE
    for a in range(p):
        floor = max(floor, SINGULAR * SINGULAR * scatter[a, a])
    log_determinant = 0.0
    for a in range(p):
        for b in range(a + 1):
            rest = scatter[a, b]
            for c in range(b):
                rest -= root[a, c] * root[b, c]
            root[a, b] = rest / root[b, b] if b < a else np.sqrt(max(rest, floor, SINGULAR * scatter[a, a]))
        log_determinant += 2 * np.log(root[a, a])
        for b in range(p):
            inverse[a, b] = 0.0
        inverse[a, a] = 1 / root[a, a]
        for c in range(a):
            weight = root[a, c] / root[a, a]
            for b in range(c + 1):
                inverse[a, b] -= weight * inverse[c, b]
    return log_determinant


@kernel(fastmath=REORDER_SUMS)
def _measure(
    samples: Floats,
    fits: Integers,
    centres: Floats,
    scatters: Floats,
    distances: Floats,
    log_determinants: Floats,
) -> None:
    count, n, p = samples.shape
    starts = len(distances) // count
    root, inverse, work = np.empty((p, p)), np.empty((p, p)), np.empty(p * BLOCK)
    for place in range(len(fits)):
        fit = fits[place]
        log_determinants[fit] = _inverse_root(scatters[place], root, inverse)
        for first in range(0, n, BLOCK):
            last = min(first + BLOCK, n)
            whitened = work[: p * (last - first)].reshape((p, last - first))
            np.dot(inverse, samples[fit // starts, first:last].T, whitened)
            totals = distances[fit, first:last]
            for i in range(len(totals)):
                totals[i] = 0.0
            for a in range(p):
                offset = 0.0
                for b in range(a + 1):
                    offset += inverse[a, b] * centres[fit, b]
                for i in range(len(totals)):
                    totals[i] += (whitened[a, i] - offset) ** 2
