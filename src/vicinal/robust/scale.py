"""Medians, robust scales and ranks. Missing values are skipped, and stay missing."""

import numpy as np
from numpy.typing import ArrayLike

from vicinal.frames import MAD_FACTOR, Floats
from vicinal.robust.selection import lane_medians

# As MAD_FACTOR does for the median deviation.
MEAN_DEVIATION_FACTOR = 1.2533

# Standardised values stop here, so that sums of their squares and fourth powers stay finite.
LARGEST_SCORE = 1e60


def median(values: ArrayLike, axis: int = 0) -> Floats:
    """The median along `axis`, several times faster than `np.nanmedian`; NaN where nothing is observed."""
    return lane_medians(_lanes(values, axis), deviations=False)[0]


def median_and_mad(values: ArrayLike, axis: int = 0) -> tuple[Floats, Floats]:
    """`median` and `mad` at the cost of the second."""
    centre, median_deviation, mean_deviation = lane_medians(_lanes(values, axis), deviations=True)
    tied = median_deviation == 0
    return centre, np.where(tied, MEAN_DEVIATION_FACTOR * mean_deviation, MAD_FACTOR * median_deviation)[()]


def mad(values: ArrayLike, axis: int = 0) -> Floats:
    """The median absolute deviation along `axis`, times 1.4826.

    If most values tie, it is 1.2533 times the mean absolute deviation from the median instead, so that only a
    constant has scale zero.

    >>> float(mad([1.0, 2.0, 3.0, 1000.0, np.nan]))
    1.4826
    """
    return median_and_mad(values, axis)[1]


def standardise(values: ArrayLike, axis: int = 0) -> Floats:
    """`values` less their median, over their `mad`, along `axis`. A constant becomes zeros."""
    values = np.asarray(values, dtype=np.float64)
    centre, scale = median_and_mad(values, axis)
    return scores(values, np.expand_dims(centre, axis), np.expand_dims(scale, axis))


def scores(values: Floats, centre: Floats, scale: Floats) -> Floats:
    """`(values - centre) / scale`, within `LARGEST_SCORE`. A scale of zero counts as one."""
    result = values - centre
    with np.errstate(over="ignore"):
        result /= np.where(scale == 0, 1, scale)
    return np.clip(result, -LARGEST_SCORE, LARGEST_SCORE, out=result)


def midranks(values: ArrayLike, axis: int = 0) -> Floats:
    """Ranks from 1 along `axis`, with ties averaged."""
    lanes = _lanes(values, axis)
    length = max(lanes.shape[-1], 1)
    order = (lanes.argsort(axis=-1).reshape(-1, length) + np.arange(0, lanes.size, length)[:, None]).ravel()
    ordered = lanes.take(order)
    # Where each run of equal values opens, and the end.
    opens_run = np.ones(lanes.size + 1, dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=opens_run[1:-1])
    opens_run[::length] = True
    edges = opens_run.nonzero()[0]
    lengths, ranks = edges[1:] - edges[:-1], np.empty(lanes.size)
    ranks[order] = (edges[:-1] % length + (lengths + 1) / 2).repeat(lengths)
    ranks = np.where(np.isnan(lanes), np.nan, ranks.reshape(lanes.shape))
    return ranks if ranks.ndim == 1 else np.moveaxis(ranks, -1, axis)


def _lanes(values: ArrayLike, axis: int) -> Floats:
    """`values` with `axis` last and contiguous."""
    lanes = np.asarray(values)
    return np.require(lanes if lanes.ndim == 1 else np.moveaxis(lanes, axis, -1), np.float64, ["C", "W"])
