"""Plain gaps between units and their neighbours, counted in the map's usual gaps.

Almost nothing is fitted here, so a place whose figures are steady keeps its gaps from year to year.
"""

import numpy as np
from scipy.special import chdtri

from vicinal.frames import Floats, Integers
from vicinal.outliers.spread import broken_line
from vicinal.outliers.student import TINY
from vicinal.robust.scale import mad

# The nearest unit weighs 1/3, the next 1/4, and so on.
FIRST_DIVISOR = 3
# Values count as at most this many usual gaps out, as neighbours and in correlations.
FURTHEST = 3.0


def in_usual_gaps(gaps: Floats, least: Floats | float = TINY) -> Floats:
    """`gaps` (n, p) over each column's robust deviation about zero; zero where missing."""
    return np.nan_to_num(gaps / np.maximum(_usual(gaps), least))


def short_medians(lanes: Floats) -> Floats:
    """Along the last axis, which has no gaps. A few dozen values are sorted sooner than they are searched."""
    ordered, k = lanes.copy(), lanes.shape[-1]
    ordered.sort()
    return (ordered[..., (k - 1) // 2] + ordered[..., k // 2]) / 2


def neighbour_gaps(scores: Floats, neighbours: Integers) -> Floats:
    """(n, p): each score less the mean of its complete `neighbours` (n, k), with wild ones drawn in."""
    weights = 1 / (FIRST_DIVISOR + np.arange(neighbours.shape[1]))
    gaps, shares = np.empty_like(scores), weights / weights.sum()
    neighbours = np.ascontiguousarray(neighbours)
    for column, values in enumerate(np.ascontiguousarray(scores.T)):
        around = values.take(neighbours)
        middle = short_medians(around)[:, None]
        reach = FURTHEST * _usual(values[:, None] - middle)
        gaps[:, column] = values - np.minimum(np.maximum(around, middle - reach), middle + reach) @ shares
    return gaps


def size_spreads(log_variance: Floats, size: Floats) -> Floats:
    """(n,): the part of each unit's error deviation that goes with its size."""
    design = np.column_stack([np.ones(len(size)), *broken_line(size)])
    return np.exp(design @ np.linalg.lstsq(design, log_variance)[0] / 2)


def overall(gaps: Floats) -> Floats:
    """(n,): the root mean square of each row."""
    return np.sqrt(np.mean(gaps**2, axis=1))


def chance_limit(gaps: Floats, level: float) -> float:
    """The `overall` gap that Gaussian rows with these correlations pass at this rate (Satterthwaite 1946)."""
    drawn_in = np.clip(gaps, -FURTHEST, FURTHEST)
    drawn_in /= np.maximum(np.linalg.norm(drawn_in, axis=0), TINY)
    degrees = gaps.shape[1] ** 2 / max(((drawn_in.T @ drawn_in) ** 2).sum(), gaps.shape[1])
    return float(np.sqrt(chdtri(degrees, level) / degrees))


def _usual(gaps: Floats) -> Floats:
    return mad(np.concatenate([gaps, -gaps], out=np.empty((2 * len(gaps), gaps.shape[1]), order="F")))
