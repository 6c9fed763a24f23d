"""Medians, robust scales and ranks. Missing values are skipped, and stay missing."""

import numpy as np
from numpy.typing import ArrayLike

from vicinal.frames import Floats

# Both make the scale equal the standard deviation of Gaussian data.
MAD_FACTOR = 1.4826
MEAN_DEVIATION_FACTOR = 1.2533

# Standardised values stop here, so that sums of their squares and fourth powers stay finite.
LARGEST_SCORE = 1e60


def median(values: ArrayLike, axis: int = 0) -> Floats:
    """The median along `axis`; NaN where nothing is observed.

    numpy's vectorised sort makes this several times faster than `np.nanmedian`.
    """
    return _median_in_place(_lanes(values, axis))


def median_and_mad(values: ArrayLike, axis: int = 0) -> tuple[Floats, Floats]:
    """`median` and `mad` at the cost of the second."""
    lanes = _lanes(values, axis)
    centre = _median_in_place(lanes)
    lanes -= np.expand_dims(centre, -1)
    scale = MAD_FACTOR * _median_in_place(np.abs(lanes, out=lanes))
    if (scale == 0).any():
        observed = np.maximum(np.count_nonzero(~np.isnan(lanes), axis=-1), 1)
        scale = np.where(scale == 0, MEAN_DEVIATION_FACTOR * np.nansum(lanes, axis=-1) / observed, scale)[()]
    return centre, scale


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
    order = lanes.argsort(axis=-1)
    ordered = np.take_along_axis(lanes, order, axis=-1)
    opens_run = np.ones(lanes.shape, dtype=bool)
    opens_run[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    first = np.flatnonzero(opens_run)
    lengths = np.diff(first, append=lanes.size)
    ranks = np.repeat(first % max(lanes.shape[-1], 1) + (lengths + 1) / 2, lengths).reshape(lanes.shape)
    np.put_along_axis(lanes, order, np.where(np.isnan(ordered), np.nan, ranks), axis=-1)
    return np.moveaxis(lanes, -1, axis)


def _lanes(values: ArrayLike, axis: int) -> Floats:
    """A copy in which `axis` comes last and is contiguous."""
    return np.array(np.moveaxis(np.asarray(values), axis, -1), dtype=np.float64, order="C")


def _median_in_place(lanes: Floats) -> Floats:
    size = lanes.shape[-1]
    if size == 0:
        return np.full(lanes.shape[:-1], np.nan)[()]
    lanes.sort(axis=-1)
    if not np.isnan(lanes[..., -1]).any():
        return lanes[..., (size - 1) // 2] / 2 + lanes[..., size // 2] / 2
    observed = np.count_nonzero(~np.isnan(lanes), axis=-1, keepdims=True)
    low = np.take_along_axis(lanes, (observed - 1) // 2, axis=-1)
    high = np.take_along_axis(lanes, observed // 2, axis=-1)
    return (low / 2 + high / 2)[..., 0][()]
