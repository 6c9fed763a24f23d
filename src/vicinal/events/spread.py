"""How large a surprise is usual, and how rare a given one is."""

import numpy as np
from scipy.optimize import nnls
from scipy.special import ndtri_exp, stdtr, stdtrit

from vicinal.events.quantiles import CAP, ROUNDS, TINY, deviation, quantiles
from vicinal.events.scales import thinned
from vicinal.frames import Flags, Floats

DEGREES = np.geomspace(4, 30, 40)
SHOULDER, TAIL = 0.7, 0.98
LEAST_SCALE = 0.7
# Below the 5% that is promised, since the law of the scores is estimated.
FALSE_DISCOVERY_RATE = 0.02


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
            squares = (ratios / deviation(ratios)[:, None])[known] ** 2
            shares = nnls(design * start / shape[known, None], np.minimum(squares, CAP), maxiter=1000)[0]
            # No source is ruled out, so that no variance is zero.
            mix = start * (shares + 1e-4 * shares.sum()) if shares.any() else mix
    shape = np.tensordot(mix, sources, 1)
    return shape * deviation(residuals / np.sqrt(shape))[:, None] ** 2


def deviates(sizes: Floats) -> Floats:
    """The normal deviates that are as rare as `sizes` are under a Student law fitted to them."""
    if not (count := np.count_nonzero(~np.isnan(sizes))):
        return sizes
    shoulder, tail = quantiles(sizes.ravel(), SHOULDER, TAIL)
    shoulders, tails = (stdtrit(DEGREES, (1 + level) / 2) for level in (SHOULDER, TAIL))
    # A small panel cannot show that its tails are light.
    ratio = tail / max(shoulder, TINY) * (1 + 1 / np.sqrt(count))
    best = np.abs(tails / shoulders - min(ratio, 10)).argmin()
    scale = max(tail / tails[best], LEAST_SCALE)
    # Student's law is slow, and smooth enough to interpolate.
    grid, step = np.linspace(0, np.arcsinh(1e6), 2000, retstep=True)
    curve = np.abs(ndtri_exp(np.log(stdtr(DEGREES[best], -np.sinh(grid)))))
    # `np.interp` would search the even grid for each value.
    positions = np.arcsinh(sizes / scale).clip(max=grid[-1]) / step
    below = np.fmin(positions, len(grid) - 2).astype(np.intp)
    return curve.take(below) + np.diff(curve).take(below) * (positions - below)


def discoveries(sizes: Floats, degrees: float, count: int) -> Flags:
    """Benjamini and Hochberg's, among `count` two-sided Student tests. Nothing under 3 can be one."""
    ordered = np.sort(sizes[sizes > 3])[::-1]
    passed = 2 * stdtr(degrees, -ordered) * count <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1)
    return sizes >= ordered[passed].min(initial=np.inf)
