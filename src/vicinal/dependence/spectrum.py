"""What the eigenvalues of the centred weights give: the range of I, and Dray's two parts of it.

Both concern Omega = (n / S0) H (W + W') / 2 H, where H centres a vector. No dense matrix is formed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dstebz

from vicinal.dependence.moments import WeightSums, deviations
from vicinal.frames import Floats, Integers
from vicinal.kernels import REORDER_SUMS, kernel

STEPS_PER_CHECK = 20
MOST_STEPS = 400
SETTLED, BISECTED = 1e-7, 1e-9
# A Lanczos vector this short means that the steps so far span an invariant subspace.
EXHAUSTED = 1e-10
# Chebyshev polynomials need the spectrum strictly inside their interval.
MARGIN = 1.01
# From this size vectors outgrow the cache, and it pays to number neighbours close together.
RENUMBER_FROM = 10_000


@dataclass(frozen=True)
class Spectrum:
    """Omega before centring, as compressed rows, with its extreme eigenvalues on centred vectors."""

    units: Integers
    """The unit that each row stands for."""
    starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    entries: Floats
    minimum: float
    maximum: float

    @classmethod
    def of(cls, sums: WeightSums) -> Self:
        """The range of I (de Jong, Sprenger and van Veen 1984), by Lanczos steps from a fixed vector.

        The extremes converge from within, and need no reorthogonalisation.
        """
        matrix, units = sums.both_ways, np.arange(sums.n)
        if sums.n >= RENUMBER_FROM:
            from scipy.sparse.csgraph import reverse_cuthill_mckee

            units = reverse_cuthill_mckee(matrix, symmetric_mode=True)
            matrix = matrix[units][:, units]
        starts, columns = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
        entries = matrix.data * (sums.n / (2 * sums.s0))
        vectors = np.zeros((2, sums.n))
        vectors[0] = deviations(np.random.default_rng(0).random(sums.n)) / np.sqrt(sums.n)
        diagonal, beside = np.zeros((2, MOST_STEPS + 1))
        extremes, moving = [np.inf, -np.inf], [0, 1]
        for start in range(0, MOST_STEPS, STEPS_PER_CHECK):
            steps = _lanczos(starts, columns, entries, vectors, diagonal, beside, start)
            earlier = extremes.copy()
            for end in moving:
                extremes[end] = _eigenvalue(diagonal, beside, steps, rank=steps if end else 1)
            moving = [end for end in moving if abs(extremes[end] - earlier[end]) >= SETTLED]
            if beside[steps] < EXHAUSTED or not moving:
                break
        return cls(units, starts, columns, entries, float(extremes[0]), float(extremes[1]))

    def parts(self, centred: Floats, terms: int) -> Floats:
        """Dray's (2011) S+ and S-, shape (m, 2), of m centred vectors, shape (m, n).

        S+ - S- is the quadratic form of |Omega|, taken from `terms` terms of the Chebyshev series of |x|.
        """
        bound = MARGIN * max(-self.minimum, self.maximum)
        entries = self.entries / bound
        current = np.ascontiguousarray(centred.take(self.units, axis=1).T)
        squares = np.einsum("ij,ij->j", current, current)
        following = np.zeros_like(current)
        absolute = np.full(len(centred), 2 / np.pi)
        for term in range(1, terms + 1):
            lengths = _chebyshev_step(self.starts, self.columns, entries, current, following, min(term, 2))
            if term == 1:
                total = np.einsum("ij,ij->j", current, following) / squares
            absolute -= 4 / np.pi * (-1) ** term * (2 * lengths / squares - 1) / (4 * term**2 - 1)
            current, following = following, current
        return bound / 2 * np.column_stack([total + absolute, total - absolute])


def _eigenvalue(diagonal: Floats, beside: Floats, steps: int, rank: int) -> float:
    """One eigenvalue of the tridiagonal matrix, by LAPACK's bisection; rank 1 is the smallest."""
    by_rank = 2
    return dstebz(diagonal[:steps], beside[1 : max(steps, 2)], by_rank, 0, 0, rank, rank, BISECTED, "E")[1][0]


@kernel(fastmath=REORDER_SUMS)
def _lanczos(
    starts: NDArray[np.uint32],
    columns: NDArray[np.uint32],
    entries: Floats,
    vectors: Floats,
    diagonal: Floats,
    beside: Floats,
    start: int,
) -> int:
    """Extend the tridiagonal matrix from `start` steps on; returns the steps that it then has."""
    n = vectors.shape[1]
    for step in range(start, start + STEPS_PER_CHECK):
        current, following = vectors[step % 2], vectors[1 - step % 2]
        along, total, length = 0.0, 0.0, 0.0
        for unit in range(n):
            value = -beside[step] * following[unit]
            for link in range(starts[unit], starts[unit + 1]):
                value += entries[link] * current[columns[link]]
            following[unit] = value
        for unit in range(n):
            along += following[unit] * current[unit]
        for unit in range(n):
            following[unit] -= along * current[unit]
            total += following[unit]
        for unit in range(n):
            following[unit] -= total / n
            length += following[unit] * following[unit]
        diagonal[step], beside[step + 1] = along, np.sqrt(length)
        if beside[step + 1] < EXHAUSTED:
            return step + 1
        for unit in range(n):
            following[unit] /= np.sqrt(length)
    return start + STEPS_PER_CHECK


@kernel(fastmath={"contract"})
def _chebyshev_step(
    starts: NDArray[np.uint32],
    columns: NDArray[np.uint32],
    entries: Floats,
    current: Floats,
    following: Floats,
    factor: int,
) -> Floats:
    """Replace `following`, shape (n, m), by factor * Omega @ current less itself; its squared lengths."""
    n, width = current.shape
    totals, lengths, product = np.zeros(width), np.zeros(width), np.zeros(width)
    for unit in range(n):
        for link in range(starts[unit], starts[unit + 1]):
            weight, other = entries[link], columns[link]
            for lane in range(width):
                product[lane] += weight * current[other, lane]
        for lane in range(width):
            value = factor * product[lane] - following[unit, lane]
            following[unit, lane], product[lane] = value, 0.0
            totals[lane] += value
    for lane in range(width):
        totals[lane] /= n
    for unit in range(n):
        for lane in range(width):
            following[unit, lane] -= totals[lane]
            lengths[lane] += following[unit, lane] * following[unit, lane]
    return lengths
