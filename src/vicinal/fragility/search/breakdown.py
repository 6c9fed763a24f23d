"""How few corrupt units break a robust slope.

A corrupt unit spoils its own point of the Moran scatterplot and those of the units that have it as a
neighbour. A slope that survives half of the points being wrong therefore survives some 5% of the units.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from vicinal.dependence.moments import deviations
from vicinal.dependence.options import Options
from vicinal.dependence.refits import slope_tests
from vicinal.dependence.results import Result
from vicinal.fragility.baseline import Baseline, Change, Witness
from vicinal.fragility.search.goal import Goal
from vicinal.fragility.search.worst_case import most_corrupt
from vicinal.fragility.subgraphs import TwoWaySubgraph
from vicinal.frames import Floats, Integers
from vicinal.kernels import kernel
from vicinal.robust.scale import midranks

# Breakdown makes a slope wild without fixing its sign, so the sets tried are somewhat larger.
GROWTH = (1.1, 1.25, 1.5, 2.0, 2.5, 3.0, 4.0, 6.0, math.inf)
CORRUPT_SIZE = 1e4  # standard deviations
BISECTIONS = 10
# Few shuffles confirm a witness, so they must be far from doubt: half of them beyond the slope for
# acceptance, and none for rejection, where a p-value of alpha would have given `EXPECTED_BEYOND`.
ACCEPTANCE_PERMUTATIONS, CLEAR_ACCEPTANCE, EXPECTED_BEYOND = 19, 0.5, 5
# On such a map, such a slope is far beyond chance, so the fewest shuffles leave no doubt.
LARGE_MAP, BROKEN_SLOPE = 5000, 1.0


@dataclass(frozen=True)
class Breakdown:
    """Bounds on the fewest units that spoil half of the points, and the order to corrupt units in."""

    at_least: int
    at_most: int
    order: Integers


def breakdown(subgraph: TwoWaySubgraph) -> Breakdown:
    """The upper bound is greedy. The lower one supposes that the largest neighbourhoods do not overlap."""
    needed = (subgraph.n - 1) // 2
    sizes = 1 + np.bincount(subgraph.adjacency.matrix.indices, minlength=subgraph.n)
    order, spoilt = _spoiling_order(subgraph.indptr, subgraph.indices, subgraph.directed[1], sizes.copy())
    at_least = np.searchsorted(np.sort(sizes)[::-1].cumsum(), needed) + 1
    return Breakdown(int(at_least), int(np.searchsorted(spoilt, needed) + 1), order)


def fewest_permutations(goal: Goal) -> int:
    """The fewest shuffles with which the goal's test can reject."""
    return math.ceil((1 + goal.two_sided) / goal.alpha) - 1


def slope_test(baseline: Baseline, values: Floats, permutations: int, options: Options) -> Result:
    """The test of the slope `baseline.test` on the whole map's `values`, from scratch."""
    subgraph, few = baseline.subgraph, replace(options, other_permutations=permutations)
    return slope_tests(
        baseline.scores(values), [baseline.test], subgraph, baseline.variable.bands(subgraph), few
    )[baseline.test]


def forced_by_breakdown(
    baseline: Baseline, slope: float, goal: Goal, limit: Breakdown, options: Options
) -> Witness | None:
    """Corrupt enough units to break the baseline's `slope`, with signs that tilt it towards the goal."""
    rising = goal.reject != (slope < 0 if goal.two_sided else goal.alternative == "less")
    # High values beside high neighbours raise the slope.
    around = deviations(midranks(baseline.scores(baseline.variable.values))) @ baseline.subgraph.row_weights
    tilts = np.where((around > 0) == rising, baseline.deviation, -baseline.deviation)

    def corrupted(units: Integers, size: float) -> Change:
        return Change(units, np.clip(baseline.median + size * tilts[units], *baseline.limits))

    def levelling_size(units: Integers) -> float:
        """A two-sided test accepts only a slope near zero, so the tilt must not overshoot."""
        low, high = 1.0, CORRUPT_SIZE
        for _ in range(BISECTIONS):
            size = math.sqrt(low * high)
            tilted = slope_test(baseline, baseline.applied(corrupted(units, size)), 0, options).statistic
            low, high = (size, high) if tilted * slope > 0 else (low, size)
        return low

    for count in sorted(
        {math.ceil(min(growth * limit.at_most, most_corrupt(baseline))) for growth in GROWTH}
    ):
        units = limit.order[:count]
        size = levelling_size(units) if goal.two_sided and not goal.reject else CORRUPT_SIZE
        if witness := _confirmed(baseline, corrupted(units, size), goal, options):
            return witness
    return None


def _confirmed(baseline: Baseline, change: Change, goal: Goal, options: Options) -> Witness | None:
    values = baseline.applied(change)
    if not goal.reject:
        p = slope_test(baseline, values, ACCEPTANCE_PERMUTATIONS, options).p_permutation
        clear = goal.met_by(p) and p >= CLEAR_ACCEPTANCE
        return Witness(change, p, permutations=ACCEPTANCE_PERMUTATIONS) if clear else None
    fewest = fewest_permutations(goal)
    most = EXPECTED_BEYOND * (fewest + 1) - 1
    for permutations in (fewest, most) if baseline.subgraph.n >= LARGE_MAP else (most,):
        result = slope_test(baseline, values, permutations, options)
        if not result.p_permutation <= (1 + goal.two_sided) / (permutations + 1):
            return None
        if abs(result.statistic) > BROKEN_SLOPE:
            break
    return Witness(change, result.p_permutation, permutations=permutations)


@kernel()
def _spoiling_order(
    indptr: Integers, indices: Integers, received: Floats, gains: Integers
) -> tuple[Integers, Integers]:
    """Units by the new points that each spoils, and the running total. `gains` starts as upper bounds."""
    n = len(gains)
    order, totals, spoilt = np.empty(n, np.int64), np.empty(n, np.int64), np.zeros(n, np.bool_)
    chosen, total, wanted = 0, 0, n
    while chosen < n:
        next_wanted = 0
        for unit in range(n):
            if gains[unit] >= wanted:
                gains[unit] = not spoilt[unit]
                for link in range(indptr[unit], indptr[unit + 1]):
                    gains[unit] += received[link] > 0 and not spoilt[indices[link]]
            if gains[unit] >= wanted:
                total += gains[unit]
                order[chosen], totals[chosen], gains[unit], spoilt[unit] = unit, total, -1, True
                chosen += 1
                for link in range(indptr[unit], indptr[unit + 1]):
                    spoilt[indices[link]] |= received[link] > 0
            next_wanted = max(next_wanted, gains[unit])
        wanted = next_wanted
    return order, totals
