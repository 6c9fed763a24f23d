"""Matérn fields on any map, and the faults that experiments plant in them."""

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.special import gammaincinv, gammaln, kv

from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import standardise
from vicinal.weights.nearest import nearest

RANGE_SHARE = 0.15
NUGGET = 0.05
CROSS_CORRELATION = 0.5
# Up to this many places a field is drawn exactly, from its correlation matrix.
MOST_EXACT = 600
WAVES = 512
WAVE_CHUNK = 4096
# No swapped unit is among this many nearest units of another.
SWAP_CLEARANCE = 8


def matern(distance: Floats, smoothness: float, reach: float) -> Floats:
    """The Matérn correlation at `distance`, for the range `reach`.

    >>> float(matern(np.array(2.0), 0.5, 2.0).round(4))
    0.3679
    """
    u = np.maximum(np.sqrt(2 * smoothness) * distance / reach, 1e-10)
    return np.exp((1 - smoothness) * np.log(2) - gammaln(smoothness) + smoothness * np.log(u)) * kv(
        smoothness, u
    )


def field_range(points: Floats) -> float:
    """15% of the map's diameter. The two ends of a diameter are sought by two sweeps from the first place."""
    far = points[np.linalg.norm(points - points[0], axis=1).argmax()]
    end = points[np.linalg.norm(points - far, axis=1).argmax()]
    return RANGE_SHARE * float(np.linalg.norm(points - end, axis=1).max())


def matern_field(points: Floats, smoothness: float, p: int, rng: np.random.Generator) -> Floats:
    """p variables (n, p) of variance one: a Matérn field plus 5% noise, correlated 0.5 ** |a - b|."""
    draw = _exact if len(points) <= MOST_EXACT else _waves
    smooth = draw(points, smoothness, field_range(points) or 1.0, p, rng)
    independent = np.sqrt(1 - NUGGET) * smooth + np.sqrt(NUGGET) * rng.standard_normal(smooth.shape)
    lags = np.abs(np.subtract.outer(np.arange(p), np.arange(p)))
    return independent @ np.linalg.cholesky(CROSS_CORRELATION**lags).T


def _exact(points: Floats, smoothness: float, reach: float, p: int, rng: np.random.Generator) -> Floats:
    lengths, pairs = np.unique(pdist(points), return_inverse=True)
    correlation = squareform(matern(lengths, smoothness, reach)[pairs])
    np.fill_diagonal(correlation, 1 + 1e-8)
    return np.linalg.cholesky(correlation) @ rng.standard_normal((len(points), p))


def _waves(points: Floats, smoothness: float, reach: float, p: int, rng: np.random.Generator) -> Floats:
    """A sum of random waves from the Matérn spectrum, a t law (Shinozuka & Jan 1972), in linear time.

    Neighbours differ mostly through the rare short waves. So frequencies are drawn from a law with a far
    heavier tail, one from each of its strata, and the amplitudes make up for that.
    """
    n, dimensions = points.shape
    centred = (points - points.mean(axis=0)) / reach
    # A frequency is a Gaussian vector over the root of a gamma variable, here at its quantiles `chances`.
    strata = (np.arange(WAVES) + rng.random(WAVES)) / WAVES
    chances = strata**4
    mixing = np.maximum(gammaincinv(smoothness, chances) / smoothness, 1e-16)
    frequencies = rng.standard_normal((dimensions, WAVES)) / np.sqrt(mixing)
    amplitudes = np.sqrt(4 * strata**3 / WAVES)[:, None] * rng.standard_normal((2, WAVES, p))
    field = np.empty((n, p))
    for start in range(0, n, WAVE_CHUNK):
        phases = centred[start : start + WAVE_CHUNK] @ frequencies
        field[start : start + WAVE_CHUNK] = np.cos(phases) @ amplitudes[0] + np.sin(phases) @ amplitudes[1]
    return field


def component_swaps(values: Floats, points: Floats, pairs: int) -> Integers:
    """Pairs (m, 2) of the highest and lowest units on the first principal component (Harris et al. 2014)."""
    standard = standardise(values)
    standard -= standard.mean(axis=0)
    order = (standard @ np.linalg.eigh(standard.T @ standard)[1][:, -1]).argsort(kind="stable")
    return _apart(points, order, order[::-1], pairs)


def random_swaps(points: Floats, pairs: int, rng: np.random.Generator) -> Integers:
    """Random pairs (m, 2) of units."""
    order = rng.permutation(len(points))
    return _apart(points, order, order[::-1], pairs)


def _apart(points: Floats, firsts: Integers, seconds: Integers, pairs: int) -> Integers:
    """Take from each queue in turn the next unit that is not near one already taken."""
    neighbours, _ = nearest(points, min(SWAP_CLEARANCE, len(points) - 1))
    is_taken, is_near = np.zeros((2, len(points)), dtype=bool)
    queues, taken = (iter(firsts), iter(seconds)), []
    for turn in range(2 * pairs):
        free = (
            u for u in queues[turn % 2] if not (is_taken[u] or is_near[u] or is_taken[neighbours[u]].any())
        )
        if (unit := next(free, None)) is None:
            break
        taken.append(unit)
        is_taken[unit], is_near[neighbours[unit]] = True, True
    return np.array(taken[: len(taken) // 2 * 2], dtype=int).reshape(-1, 2)


def swapped(values: Floats, pairs: Integers) -> tuple[Floats, Flags]:
    """A copy of `values` (n, p) with each pair of rows exchanged, and which rows those are."""
    result, is_faulty = values.copy(), np.zeros(len(values), dtype=bool)
    result[pairs], is_faulty[pairs] = values[pairs[:, ::-1]], True
    return result, is_faulty


def overwritten(values: Floats, pairs: Integers) -> tuple[Floats, Flags]:
    """A copy of `values` (n, p) in which each pair's first row is its second's, and which rows are wrong."""
    result, is_faulty = values.copy(), np.zeros(len(values), dtype=bool)
    result[pairs[:, 0]], is_faulty[pairs[:, 0]] = values[pairs[:, 1]], True
    return result, is_faulty
