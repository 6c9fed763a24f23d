"""How large a surprise is usual, and how rare a given one is."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import stdtrit

from vicinal.events.scales import thinned
from vicinal.frames import Floats

# A square counts for at most this many variances, so that faults hardly widen the yardstick.
CAP = 9.0
ROUNDS = 5
TINY = 1e-30
DEGREES = np.geomspace(4, 30, 40)
SHOULDER, TAIL = 0.7, 0.98


def deviation(residuals: Floats) -> float:
    """The root of the mean capped square. Unlike a median, it stays positive when most counts do not move."""
    squares = residuals[~np.isnan(residuals)] ** 2
    if not len(squares):
        return np.nan
    variance = np.quantile(squares, 0.9) / 2.7
    for _ in range(ROUNDS):
        variance = np.minimum(squares, CAP * variance).mean()
    return float(np.sqrt(max(variance, TINY)))


def variances(residuals: Floats, sources: Floats) -> Floats:
    """(periods, places): a level per period, times the mix of `sources` that best fits the squares."""
    some = thinned(residuals.size)
    sample, parts = residuals[:, some], sources[:, :, some]
    known = ~np.isnan(sample) & ~np.isnan(parts).any(axis=0)
    mix = np.ones(len(sources))
    if known.any():
        design = parts[:, known].T
        mix /= np.maximum(np.median(design, axis=0), np.maximum(design.mean(axis=0) / 1e3, TINY))
        mix *= design.any(axis=0)
        start = mix
        for _ in range(ROUNDS):
            shape = np.tensordot(mix, parts, 1)
            ratios = sample / np.sqrt(shape)
            squares = (ratios / np.array([[deviation(row)] for row in ratios]))[known] ** 2
            shares = nnls(design * start / shape[known, None], np.minimum(squares, CAP), maxiter=1000)[0]
            # No source is ruled out, so that no variance is zero.
            mix = start * (shares + 1e-4 * shares.sum()) if shares.any() else mix
    shape = np.tensordot(mix, sources, 1)
    return shape * np.array([[deviation(row) ** 2] for row in residuals / np.sqrt(shape)])


def tail_degrees(scores: Floats) -> tuple[float, float]:
    """The degrees of freedom and scale of the Student law that has the shoulder and the tail of `scores`."""
    sizes = np.abs(scores[~np.isnan(scores)])
    shoulder, tail = np.quantile(sizes, [SHOULDER, TAIL])
    shoulders, tails = (stdtrit(DEGREES, (1 + level) / 2) for level in (SHOULDER, TAIL))
    # A short panel cannot show that its tails are light.
    ratio = tail / max(shoulder, TINY) * (1 + 2 / np.sqrt(len(sizes)))
    best = np.abs(tails / shoulders - min(ratio, 10)).argmin()
    return float(DEGREES[best]), float(max(tail / tails[best], 0.7))
