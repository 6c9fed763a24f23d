"""Quantiles and capped deviations along the last axis, skipping NaN. A long panel needs very many."""

from math import prod

import numpy as np

from vicinal.frames import Floats
from vicinal.kernels import REORDER_SUMS, kernel

# A square counts for at most this many variances, so that faults hardly widen the yardstick.
CAP = 9.0
ROUNDS = 5
TINY = 1e-30


def quantiles(values: Floats, *levels: float) -> Floats:
    """As `np.nanquantile`: (levels, ...)."""
    found = np.empty((len(levels), *values.shape[:-1]))
    _quantiles(_ordered(values), np.array(levels), found.reshape(len(levels), -1))
    return found


def deviation(residuals: Floats) -> Floats:
    """The root of the mean capped square. Unlike a median, it stays positive when most counts do not move."""
    found = np.empty(residuals.shape[:-1])
    _deviations(_ordered(residuals**2), found.reshape(-1))
    return found[()]


def _ordered(values: Floats) -> Floats:
    lanes = np.array(values.reshape(prod(values.shape[:-1]), values.shape[-1]), order="C")
    lanes.sort()
    return lanes


@kernel()
def _known(ordered: Floats) -> Floats:
    count = len(ordered)
    while count and np.isnan(ordered[count - 1]):
        count -= 1
    return ordered[:count]


@kernel()
def _quantile(known: Floats, level: float) -> float:
    if not len(known):
        return np.nan
    position = level * (len(known) - 1)
    below = int(position)
    return known[below] + (known[min(below + 1, len(known) - 1)] - known[below]) * (position - below)


@kernel()
def _quantiles(lanes: Floats, levels: Floats, found: Floats) -> None:
    for lane in range(len(lanes)):
        known = _known(lanes[lane])
        for at in range(len(levels)):
            found[at, lane] = _quantile(known, levels[at])


@kernel(fastmath=REORDER_SUMS)
def _deviations(lanes: Floats, found: Floats) -> None:
    for lane in range(len(lanes)):
        squares = _known(lanes[lane])
        variance = _quantile(squares, 0.9) / 2.7
        for _ in range(ROUNDS):
            total, cap = 0.0, CAP * variance
            for at in range(len(squares)):
                total += squares[at] if squares[at] < cap else cap
            variance = total / len(squares)
        found[lane] = np.sqrt(TINY if variance < TINY else variance)
