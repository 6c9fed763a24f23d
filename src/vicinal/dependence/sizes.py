"""The sizes of places, and the bands of like size within which their values are shuffled.

Chance alone gives small places other values than large ones: more extreme, and for rare events mostly zero.
Small places lie together, so shuffling over the whole map would mistake the map of size for a pattern.
"""

import math
from collections.abc import Hashable

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.moments import deviations, dot, is_constant
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import midranks

# A band holds about this many times the root of the number of places.
BAND_WIDTH = 1.5
# Narrow bands cut the ranks into at most so many steps, and this many interquartile ranges of log size too.
MOST_STEPS, LOG_SPAN = 64, 2
# A correlation with size beyond this, plus so many standard errors, is not the work of chance.
FOLLOWS, STANDARD_ERRORS = 0.1, 3
# One in this many values at each end is clipped, so that a wrong cell decides nothing.
CLIPPED = 100
# An error counts as at most this far from the median one, on a log scale.
LOG_RANGE = 10.0


def size_bands(sizes: Floats, count: int | None = None) -> Integers:
    """Each place's band, shape (n,), numbered from 0 by rising size without gaps.

    Equal sizes share a band. A place of unknown size is like no other, so it is a band of its own, after the
    rest. `count` is the most bands of known sizes; by default it grows with the root of their number.
    """
    known = ~np.isnan(sizes)
    n = int(known.sum())
    count = count or max(1, int(math.sqrt(n) / BAND_WIDTH))
    bands = count + np.arange(len(sizes))
    bands[known] = (midranks(sizes[known]) - 0.5) * count // max(n, 1)
    return np.unique(bands, return_inverse=True)[1]


def narrow_bands(sizes: Floats) -> Integers:
    """`size_bands` that are also narrow in the ratio of their sizes, for the tests of a whole map.

    The few largest places differ manyfold, lie together and hold most rare events. A sum over the map needs
    no large bands to draw from, so it can keep them apart.
    """
    positive = sizes > 0
    count = min(MOST_STEPS, int(math.sqrt(positive.sum()) / BAND_WIDTH))
    steps = np.where(np.isnan(sizes), np.nan, -np.inf)
    steps[positive] = 0
    if count > 1:
        logs = np.log(sizes[positive])
        low, median, high = np.quantile(logs, [0.25, 0.5, 0.75])
        by_ratio = (logs - median) / (LOG_SPAN * (high - low) or np.inf)
        steps[positive] = np.floor(count * ((midranks(logs) - 0.5) / len(logs) + by_ratio))
    return size_bands(steps, count=len(steps))


def size_frame(dataset: Dataset) -> pd.DataFrame:
    """Each variable's sizes, shaped like the values: see `sizes_of`.

    A column is all NaN, which means shuffling over the whole map, where most places have no size or the
    variable really follows size.
    """
    values = dataset.values
    sizes = np.full(values.shape[::-1], np.nan)
    for position, name in enumerate(values.columns):
        if (size := sizes_of(dataset, name)) is None:
            continue
        column = values[name].to_numpy(np.float64, na_value=np.nan)
        present = ~np.isnan(column)
        both = present & ~np.isnan(size)
        if 2 * both.sum() > present.sum() and not follows_size(column[both], size[both]):
            sizes[position] = size
    return pd.DataFrame(sizes.T, index=values.index, columns=values.columns, copy=False)


def sizes_of(dataset: Dataset, name: Hashable) -> Floats | None:
    """The `implied_sizes` if most values have a margin of error, or else the `stated_sizes`.

    Places of one population differ in the size of their samples, and those differences lie together too. A
    count keeps its base, on which its adjusted values depend.
    """
    stated = stated_sizes(dataset, name)
    if name not in dataset.errors or name in dataset.models:
        return stated
    values, errors = dataset.values[name].to_numpy(float), dataset.errors[name].to_numpy(float)
    implied, known = implied_sizes(values, errors, 0), (errors > 0) & ~np.isnan(values)
    if stated is None:
        return np.where(np.isnan(errors), np.nan, implied)
    both = known & (stated > 0)
    if 2 * both.sum() <= np.count_nonzero(~np.isnan(values)):
        return stated
    return np.where(np.isnan(errors), stated * np.median(implied[both] / stated[both]), implied)


def stated_sizes(dataset: Dataset, name: Hashable) -> Floats | None:
    """A count's base, or else the population."""
    own = dataset.bases[name] if name in dataset.models else dataset.population
    return None if own is None else own.to_numpy(np.float64, na_value=np.nan)


def implied_sizes(values: Floats, errors: Floats, least_power: float) -> Floats:
    """In proportion to the samples behind estimates with these standard errors.

    An error also grows as a power of its estimate, at least `least_power`, and bands of like error would be
    bands of like value. So that trend is taken out. An exact value has the largest size. One with an unknown
    error has the smallest, and so has one at either end: a sample without a single case shows no variance.
    """
    known = (errors > 0) & ~np.isnan(values)
    if not known.any():
        return np.full(len(values), np.nan)
    logs = np.log(errors[known])
    if np.quantile(values[known], 1 / CLIPPED) >= 0 and (values > 0).any():
        level = np.log(np.maximum(values[known], values[values > 0].min()))
        power = _error_power(level, logs, int(np.sum((values == 0) & (errors == 0))))
        logs -= level * np.clip(power, least_power, 1)
    sizes = np.exp(2 * np.clip(np.median(logs) - logs, -LOG_RANGE, LOG_RANGE))
    is_exact = (errors == 0) & (np.nanmin(values) < values) & (values < np.nanmax(values))
    result = np.where(is_exact, sizes.max(), sizes.min())
    result[known] = sizes
    return result


def _error_power(level: Floats, logs: Floats, zeros: int) -> float:
    """The slope of log error on log value that leaves the values themselves uncorrelated with log size.

    Chance leaves a small sample's mean but lowers its mean log, so least squares would find too low a slope.
    The `zeros` that show no error belong to that mean: the lowest estimates stand in for their samples.
    """
    level = np.clip(level, *np.quantile(level, [1 / CLIPPED, 1 - 1 / CLIPPED]))
    if is_constant(level):
        return 0.0
    lowest = np.argsort(level, kind="stable")[:zeros]
    values = np.r_[np.exp(level - level.max()), np.zeros(len(lowest))]
    with_errors, with_level = (np.cov(values, np.r_[one, one[lowest]])[0, 1] for one in (logs, level))
    return with_errors / with_level


def follows_size(values: Floats, sizes: Floats) -> bool:
    """Whether the level of the values rises or falls with size, as density does and chance cannot make it.

    Chance leaves the mean level, but ties ranks to size. Among rare events it does so in opposite directions:
    small places are mostly at zero, and the highest of all when they are not. So the values must go with
    size, and so must, in the same direction, the ranks of those that differ from the commonest value.
    """
    ordered, clipped = np.sort(values), min(1 + len(values) // CLIPPED, len(values) // 2)
    distinct, counts = np.unique(ordered, return_counts=True)
    others = values != distinct[counts.argmax()]
    level = _direction(np.clip(values, ordered[clipped], ordered[-1 - clipped]), sizes)
    return level != 0 and level == _direction(midranks(values[others]), sizes[others])


def _direction(values: Floats, sizes: Floats) -> int:
    """The sign of the correlation with the ranks of size; 0 where it is slight or in doubt."""
    if not len(values) or is_constant(values) or is_constant(sizes):
        return 0
    correlation = dot(deviations(values), deviations(midranks(sizes))) / len(values)
    return int(np.sign(correlation)) * (abs(correlation) > FOLLOWS + STANDARD_ERRORS / math.sqrt(len(values)))
