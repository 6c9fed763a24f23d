"""Exact distances between two laws.

Between atoms and the crossings of the two densities, the difference of the distribution functions is
monotone. Its values at those points give all three distances, with no integral of an absolute value.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from vicinal.frames import Flags, Floats
from vicinal.stein.equation import METRICS, require_choice
from vicinal.stein.quadrature.integrate import compute
from vicinal.stein.quadrature.logs import quietly
from vicinal.stein.tails import MEAN, Tails

# A density may jump at its crossing. A distribution function cannot, so that its error counts squared.
DENSITY_BITS, CDF_BITS = 48, 30
POINTS_PER_CALL = 256
EQUAL_LOG_DENSITIES = 1e-13
EQUAL_PROBABILITIES = 1e-15


@quietly
def distance(law: Any, target: Any, metric: str) -> float:
    """The "kolmogorov", "total_variation" or "wasserstein" distance between two scipy.stats laws.

    `law` and `target` may each be continuous or on a lattice, and `metric` is one of the three names.
    Returns the distance. Total variation is half the integral of |q - p|.

    >>> from scipy import stats
    >>> round(distance(stats.t(10), stats.norm(), "total_variation"), 8)
    0.0310843
    """
    require_choice(metric, METRICS, "metric")
    first, second = Tails(law), Tails(target)
    if metric == "total_variation" and first.law.lattice != second.law.lattice:
        return 1.0
    turns = _turning_points(first, second, needs_mean=metric == "wasserstein")
    after = _cdf(first, turns) - _cdf(second, turns)
    before = after - _atoms(first, turns) + _atoms(second, turns)
    path = np.concatenate([[0], np.column_stack([before, after]).ravel(), [0]])
    if metric == "kolmogorov":
        return float(np.abs(path).max())
    if metric == "total_variation":
        return min(float(np.abs(np.diff(path)).sum() / 2), 1.0)
    crossed = (after[:-1] * before[1:] < 0) & (np.abs(after[:-1] - before[1:]) > EQUAL_PROBABILITIES)
    return _area(first, second, np.union1d(turns, _cdf_crossings(first, second, turns, after, crossed)))


def _cdf(tails: Tails, x: Floats) -> Floats:
    return tails.probabilities(tails.law.floor(x), -1)[0] if tails.law.lattice else tails.law.source.cdf(x)


def _atoms(tails: Tails, x: Floats) -> Floats:
    return np.exp(tails.law.log_density(x)) if tails.law.lattice else np.zeros(len(x))


def _turning_points(first: Tails, second: Tails, needs_mean: bool) -> Floats:
    if first.law.lattice or second.law.lattice:
        return np.unique(np.concatenate([_lattice(tails, needs_mean) for tails in (first, second)]))

    def excess(x: Floats) -> Floats:
        return first.law.log_density(x) - second.law.log_density(x)

    nodes = np.union1d(first.bulk.x, second.bulk.x)
    excesses = excess(nodes)
    differ = np.abs(excesses) > EQUAL_LOG_DENSITIES
    nodes, signs = nodes[differ], np.sign(excesses[differ])
    changes = np.flatnonzero(np.diff(signs))
    crossings = _crossings(
        lambda x: signs[changes] * excess(x), nodes[changes], nodes[changes + 1], DENSITY_BITS
    )
    # A crossing can fall on a pole at the end of a support, where nothing but the end itself will do.
    ends = np.array([*first.law.ends, *second.law.ends, first.law.centre])
    return np.union1d(crossings, ends[np.isfinite(ends)])


def _lattice(tails: Tails, needs_mean: bool) -> Floats:
    if not tails.law.lattice:
        return np.empty(0)
    if not needs_mean:
        return tails.bulk.x
    return compute(tails.law, lambda grid: (grid.centred(grid.x, MEAN), grid.x))[1]


def _cdf_crossings(first: Tails, second: Tails, turns: Floats, after: Floats, crossed: Flags) -> Floats:
    low, high, start = turns[:-1][crossed], turns[1:][crossed], after[:-1][crossed]

    def moving(x: Floats) -> Floats:
        # A lattice law's distribution function is constant between turning points.
        parts = [0 * x if tails.law.lattice else _cdf(tails, x) for tails in (first, second)]
        return parts[0] - parts[1]

    constant = start - moving(low)
    return _crossings(lambda x: np.sign(start) * (constant + moving(x)), low, high, CDF_BITS)


def _crossings(function: Callable[[Floats], Floats], low: Floats, high: Floats, bits: int) -> Floats:
    """Where a function that is positive at `low` stops being so. It may jump there."""
    if not len(low):
        return low
    # A call to scipy costs as much as hundreds of points, so a few brackets are cut into many parts at once.
    parts = max(POINTS_PER_CALL // len(low), 2)
    shares, columns = np.linspace(0, 1, parts + 1)[:, None], np.arange(len(low))
    for _ in range(int(np.ceil(bits / np.log2(parts)))):
        cuts = low + shares * (high - low)
        passed = np.logical_and.accumulate(function(cuts[1:-1]) > 0).sum(axis=0)
        low, high = cuts[passed, columns], cuts[passed + 1, columns]
    return (low + high) / 2


def _area(first: Tails, second: Tails, x: Floats) -> float:
    """The integral of |F - P|, given every point at which F - P changes sign."""
    shift = second.mean - first.mean
    # E(x - X)+ is the nearer excess, plus x - E X beyond the centre. The large parts cancel exactly.
    first_beyond, second_beyond = x > first.law.centre, x > second.law.centre
    linear = first_beyond * (x - first.mean) - second_beyond * (x - second.mean)
    integrals = _excess(first, x) - _excess(second, x) + np.where(first_beyond & second_beyond, shift, linear)
    return float(np.abs(np.diff(integrals, prepend=0, append=shift)).sum())


def _excess(tails: Tails, x: Floats) -> Floats:
    law = tails.law
    if not law.lattice:
        return tails.excess(x)
    floor = law.floor(x)
    below, above = tails.probabilities(floor, -1)
    # The centre's own excess is the left one.
    at_floor = tails.excess(floor) + ((floor <= law.centre) & (x > law.centre)) * (tails.mean - floor)
    return at_floor + (x - floor) * np.where(x <= law.centre, below, -above)
