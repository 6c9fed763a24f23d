"""Each value as its place's past and its neighbours' movement would have it, one period after another."""

from dataclasses import dataclass

import numpy as np

from vicinal.events.quantiles import deviation, quantiles
from vicinal.events.scales import Series, thinned
from vicinal.events.spread import variances
from vicinal.events.surroundings import Surroundings
from vicinal.frames import Flags, Floats
from vicinal.robust.scale import median

LEAST_PLACES = 10
PLACES_PER_TERM = 12
FITTED_PLACES = 4000
# In deviations: the most that a neighbour's move counts, and the surprise that the next period may undo.
PULL, DOUBT = 2.0, 3.5
# The weight that a place's drift keeps from one period to the next.
MEMORY = 0.75


@dataclass(frozen=True)
class Forecast:
    """(periods, places), on the series' own scale. NaN where a value has nothing to be compared with."""

    expected: Floats
    widening: Floats
    """Of the variance, after a gap or without a past."""
    returned: Floats
    """The share of a surprise that the place's next value undid."""


def forecast(series: Series, breaks: Flags, around: Surroundings) -> Forecast:
    levels = series.forward(series.values)
    expected, widening, returned = np.full((3, *levels.shape), np.nan)
    shapes = _first_variances(series, breaks)
    count = levels.shape[1]
    level, last = np.full(count, np.nan), np.zeros(count, int)
    # A place's last changes beyond the common shift, with doubted surprises taken out.
    changes, drift, excess = np.zeros((2, count)), np.zeros(count), np.zeros(count)
    surprise, doubted, moves, waited = np.zeros((4, count))
    for period, now in enumerate(levels):
        level[breaks[period]] = np.nan
        if np.count_nonzero(~np.isnan(now)) < LEAST_PLACES:
            continue
        fresh = np.isnan(level)
        for past in (changes, drift, excess, surprise, doubted, moves, waited):
            past[..., fresh] = 0
        change = now - level
        seen = ~np.isnan(change)
        if seen.sum() < LEAST_PLACES:
            level, last[:] = now.copy(), period
            continue
        shift = median(change)
        change -= shift
        shape = shapes[period] * (1 + waited)
        local, plain = _movement(change, doubted, shape, around)
        low, middle, high = quantiles(level, 0.01, 0.5, 0.99)
        height = level.clip(low, high) - middle
        own = [changes[0], drift, around.mean(changes[0]), excess, changes[1], np.nan_to_num(height)]
        terms = [np.ones(count), local[1], *own[:3], *local[:1], *local[2:], *own[3:]]
        # The neighbours' moves are partly their own past.
        size = np.log(series.sizes[period])
        theirs = [mean(it) for it in (drift, own[-1], size) for mean in (around.mean, around.regional)]
        finer = [size, *theirs, around.mean(excess), around.regional(changes[0])]
        fitted = _regression(np.array([*terms, *finer]), change, shape)

        # After a doubted surprise, anything from a full return to half as much again is no news.
        undone = _undone(change - fitted, doubted)
        residual = change - fitted - undone
        spread = deviation(residual / np.sqrt(shape))
        expected[period] = now - residual
        widening[period] = (1 + waited) * np.where(moves > 0, 1, np.maximum(plain / spread, 1) ** 2)
        follows = np.flatnonzero(seen & (surprise != 0))
        returned[last[follows], follows] = (fitted - change)[follows] / surprise[follows]

        is_doubted = np.abs(residual) > DOUBT * spread * np.sqrt(shape)
        kept = np.where(seen & ~is_doubted, fitted + residual, fitted)
        surprise = np.where(seen, residual, surprise)
        doubted = np.where(seen, residual * is_doubted, doubted)
        moves += seen
        drift += (kept - drift) * np.maximum(1 / np.maximum(moves, 1), 1 - MEMORY)
        excess = (excess + kept) * np.minimum(moves / (moves + 1), MEMORY)
        changes = np.array([kept, changes[0]])
        level = np.where(np.isnan(now), level + shift + fitted, now)
        waited = np.where(np.isnan(now), waited + 1, 0)
        last[~np.isnan(now)] = period
    return Forecast(expected, widening, returned)


def last_known(values: Floats, known: Flags) -> Floats:
    """For each period, the value of the last known one before it."""
    periods = np.maximum.accumulate(np.where(known, np.arange(len(values))[:, None], -1), axis=0)
    found = np.where(periods >= 0, np.take_along_axis(values, periods, axis=0), np.nan)
    return np.vstack([np.full_like(found[:1], np.nan), found[:-1]])


def _first_variances(series: Series, breaks: Flags) -> Floats:
    """Of the plain changes, in multiples of each period's median."""
    before = last_known(series.values, ~np.isnan(series.values))
    changes = np.where(breaks, np.nan, series.forward(series.values) - series.forward(before))
    found = np.ones_like(changes)
    if (used := ~np.isnan(changes).all(axis=1)).any():
        changes = changes[used] - median(changes[used], axis=1)[:, None]
        fitted = variances(changes, series.sources(before)[:, used])
        found[used] = np.nan_to_num(fitted / median(fitted, axis=1)[:, None], nan=1.0)
    return found


def _undone(residual: Floats, doubted: Floats) -> Floats:
    return np.clip(residual, np.minimum(-doubted, doubted / 2), np.maximum(-doubted, doubted / 2))


def _movement(
    change: Floats, doubted: Floats, shape: Floats, around: Surroundings
) -> tuple[list[Floats], Floats]:
    """The neighbours' mean changes, and the deviation of a change from their median."""
    middle = around.median(np.where(doubted == 0, change, np.nan))
    gap = (change - middle) / np.sqrt(shape)
    spread = deviation(gap)
    pulled = middle + np.clip(gap, -PULL * spread, PULL * spread) * np.sqrt(shape)
    trust = np.where(doubted == 0, 1, 0.1) / np.maximum(np.abs(gap) / (DOUBT * spread), 1) ** 2
    return around.means(pulled, 2 * trust / (1 + shape)), spread


def _regression(terms: Floats, change: Floats, shape: Floats) -> Floats:
    """Fitted values of `terms` (terms, places), by Cauchy weights. Few places get only the first terms."""
    rows = np.flatnonzero(~np.isnan(change))
    rows = rows[thinned(len(rows), FITTED_PLACES)]
    sample, root = terms.take(rows, axis=1), np.sqrt(shape[rows])
    used = np.flatnonzero(sample.any(axis=1))[: max(2, len(rows) // PLACES_PER_TERM)]
    design, target = sample[used] / root, change[rows] / root
    norms = np.sqrt((design**2).mean(axis=1)) + 1e-100
    design /= norms[:, None]
    # The ridge is worth half a place: it settles terms that coincide.
    residual, ridge = target, 0.5 * np.eye(len(used))
    for _ in range(5):
        weighted = design * (1 / (1 + (residual / (2.5 * deviation(residual))) ** 2))
        slopes = np.linalg.solve(weighted @ design.T + ridge, weighted @ target)
        residual = target - slopes @ design
    return slopes / norms @ terms[used]
