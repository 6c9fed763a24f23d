"""Whether a place pulls away from the others, or falls behind.

A test along one series needs its serial correlation, which ten values cannot tell, and a random walk fails
them all. So a slope is set against its own series' roughness, moderated as in Smyth (2004), and that ratio
against those of all other places (Efron 2004), which carry whatever serial correlation there is.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import polygamma, stdtr

from vicinal.frames import Floats, Integers
from vicinal.robust.scale import median
from vicinal.trajectories.series import Series
from vicinal.trajectories.spread import usual_squares

# With fewer steps, one wrong value can carry the slope.
LEAST_STEPS = 4
LEAST_PLACES = 20
# The most degrees of freedom that other places lend to a place's roughness.
MOST_LENT = 30
# Roughness below this share of the values is rounding error.
ROUNDING = 1e-9


class Walk(NamedTuple):
    """Per place, over its comparable values."""

    steps: Integers
    roughness: Floats
    """The mean square of its steps around its slope."""
    years: Floats
    moment: Floats
    """The sum of squares of its times around their mean."""


def walk_of(series: Series) -> Walk:
    places = series.values.shape[1]
    steps, squares, years, moment, count, mean = np.zeros((6, places))
    value, then, stretch = np.full((3, places), np.nan)
    for time, values, stretches in zip(series.times, series.relative, series.stretches, strict=True):
        known = ~np.isnan(values)
        linked = known & (stretches == stretch)
        steps += linked
        squares += np.where(linked, values - value - series.relative_slopes * (time - then), 0) ** 2
        years += np.where(linked, time - then, 0)
        count = np.where(known & ~linked, 1, count + linked)
        moment += np.where(linked, (time - mean) ** 2 * (1 - 1 / np.maximum(count, 1)), 0)
        mean += np.where(known, (time - mean) / np.maximum(count, 1), 0)
        value, then = np.where(known, values, value), np.where(known, time, then)
        stretch = np.where(known, stretches, stretch)
    return Walk(steps.astype(np.int64), squares / np.maximum(steps - 1, 1), years, moment)


def drift_p_values(series: Series, walk: Walk, terms: Floats) -> Floats:
    """Two-sided, per place; NaN with too few steps, and everywhere with too few places."""
    tested = walk.steps >= LEAST_STEPS
    p = np.full(len(tested), np.nan)
    if tested.sum() < LEAST_PLACES:
        return p
    steps, roughness = walk.steps[tested], walk.roughness[tested]
    years, moment = walk.years[tested], walk.moment[tested]
    slopes, terms = series.relative_slopes[tested], terms[tested]
    least = (ROUNDING * (np.nanmax(np.abs(median(series.scaled, axis=1))) or 1)) ** 2
    variance, freedom = _moderated(roughness + least, steps - 1, terms)
    # A shorter series is less sure, by the worse of what white noise and a random walk imply.
    variance *= np.maximum(median(moment) / moment, median(years) / years)
    squares = slopes**2 / variance
    usual, leverage = usual_squares(squares, terms)
    # Where most slopes tie, the others are still held to what white noise would give.
    usual = np.fmax(usual, 1 / (2 * median(moment)))
    p[tested] = 2 * stdtr(1 / (1 / freedom + np.nan_to_num(leverage)), -np.sqrt(squares / usual))
    return p


def _moderated(roughness: Floats, freedom: Integers, terms: Floats) -> tuple[Floats, Floats]:
    """Each roughness, drawn towards the usual one as far as places are alike, and its degrees of freedom."""
    usual = usual_squares(roughness, terms)[0]
    own = polygamma(1, np.arange(1, freedom.max() + 1) / 2)[freedom - 1]
    excess = np.log(np.clip(roughness / usual, 1e-2, 1e2)).var() - own.mean()
    choices = np.geomspace(MOST_LENT, 1, 50)
    lent = np.interp(excess, polygamma(1, choices / 2), choices)
    return (lent * usual + freedom * roughness) / (lent + freedom), lent + freedom
