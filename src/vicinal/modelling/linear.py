"""Least squares, and the MM-estimate (Yohai 1987) that resists wrong cells in the response or a predictor."""

from dataclasses import dataclass

import numpy as np

from vicinal.frames import Floats
from vicinal.robust.sampling import evenly

# The widths of Tukey's bisquare for a breakdown point of a half, and for 95% efficiency.
S_WIDTH, MM_WIDTH = 1.547645, 4.685061
# Fast-S (Salibian-Barrera and Yohai 2006): starts, their first steps, the rows that these see, and finalists.
STARTS, FIRST_STEPS, SEARCHED_ROWS, FINALISTS = 200, 2, 1000, 3
# The scale is flat at its minimum, so S needs fewer digits than MM.
MOST_STEPS, S_TOLERANCE, MM_TOLERANCE = 500, 1e-3, 1e-7
# A scale below this share of the response's usual deviation is rounding.
EXACT = 1e-9


@dataclass(frozen=True)
class Line:
    """A linear fit of n places on p columns."""

    estimates: Floats
    covariances: Floats
    """(2, p, p): for errors of one variance, and of any."""
    residuals: Floats
    weights: Floats
    """From 1 for a place that counts in full to 0 for one that is set aside."""


def least_squares(y: Floats, design: Floats) -> Line:
    """`design` has full rank. The second covariance is HC3 (MacKinnon and White 1985)."""
    (n, p), inverse = design.shape, np.linalg.pinv(design)
    estimates = inverse @ y
    residuals = y - design @ estimates
    spread = inverse * (residuals / np.maximum(1 - np.einsum("ij,ji->i", design, inverse), EXACT))
    classic = residuals @ residuals / (n - p) * (inverse @ inverse.T)
    return Line(estimates, np.array([classic, spread @ spread.T]), residuals, np.ones(n))


def robust_fit(y: Floats, design: Floats, rng: np.random.Generator) -> Line | None:
    """None if half of the places lie on one plane, or if those that count leave a coefficient open."""
    (n, p), least = design.shape, EXACT * np.median(np.abs(y - np.median(y)))
    if not least:
        return None
    rows = evenly(np.arange(n), SEARCHED_ROWS)
    subsets = np.array([rng.choice(rows, p, replace=False) for _ in range(STARTS)])
    starts = (np.linalg.pinv(design[subsets]) @ y[subsets, None])[..., 0]
    starts[0] = np.linalg.lstsq(design, y)[0]
    starts, scales = _descend(y[rows], design[rows], starts, least, FIRST_STEPS)
    starts, scales = _descend(y, design, starts[np.argsort(scales)[:FINALISTS]], least, MOST_STEPS)
    if (scale := scales.min()) <= least:
        return None
    estimates = _descend(y, design, starts[[scales.argmin()]], least, MOST_STEPS, scale)[0][0]
    residuals = y - design @ estimates
    room = _room(residuals / scale, MM_WIDTH)
    pulls, slopes = room**2 * residuals, room * (5 * room - 4)
    counted = design * room[:, None]
    if np.linalg.matrix_rank(counted) < p:
        return None
    spread = np.linalg.pinv(design.T @ (design * slopes[:, None])) @ (design.T * pulls)
    inverse = np.linalg.pinv(counted)
    classic = np.mean(pulls**2) * np.mean(room**2) / slopes.mean() ** 2 * (inverse @ inverse.T)
    return Line(estimates, np.array([classic, spread @ spread.T]) * n / (n - p), residuals, room**2)


def _room(scores: Floats, width: float) -> Floats:
    """The bisquare's weight is the square of this, and its loss one less the cube."""
    return 1 - np.minimum(np.abs(scores) / width, 1) ** 2


def _descend(
    y: Floats, design: Floats, fits: Floats, least: float, steps: int, scale: float | None = None
) -> tuple[Floats, Floats]:
    """Reweighted least squares from each of `fits` (s, p): towards S, or with a fixed `scale` towards MM."""
    (n, p), residuals = design.shape, y - fits @ design.T
    scales = np.full(len(fits), scale) if scale else np.median(np.abs(residuals), axis=1) / 0.6745
    width, tolerance = (MM_WIDTH, MM_TOLERANCE) if scale else (S_WIDTH, S_TOLERANCE)
    for _ in range(steps):
        before = scales = np.maximum(scales, least)
        if not scale:
            room = _room(residuals / scales[:, None], S_WIDTH)
            scales = np.maximum(scales * np.sqrt(2 * (1 - room**2 * room).sum(axis=1) / (n - p)), least)
        weights = _room(residuals / scales[:, None], width) ** 2
        weighted = design.T * weights[:, None]
        step = (np.linalg.pinv(weighted @ design, hermitian=True) @ (weighted @ residuals[..., None]))[..., 0]
        fits = fits + step
        residuals = y - fits @ design.T
        if (np.abs(step).max(axis=1) + np.abs(scales - before) <= tolerance * scales).all():
            break
    return fits, scales
