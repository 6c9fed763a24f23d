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
from vicinal.dependence.shuffles import Shuffles
from vicinal.fragility.goal import Goal
from vicinal.fragility.layout import LinkedLayout
from vicinal.fragility.probe import Change, Probe, Witness
from vicinal.fragility.worst_case import most_corrupt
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


@dataclass(frozen=True)
class Breakdown:
    """Bounds on the fewest units that spoil half of the points, and the order to corrupt units in."""

    at_least: int
    at_most: int
    order: Integers


def breakdown(layout: LinkedLayout) -> Breakdown:
    """The upper bound is greedy. The lower one supposes that the largest neighbourhoods do not overlap."""
    needed = (layout.n - 1) // 2
    sizes = 1 + np.bincount(layout.adjacency.matrix.indices, minlength=layout.n)
    order, spoilt = _spoiling_order(layout.indptr, layout.indices, layout.received, sizes.copy())
    at_least = np.searchsorted(np.sort(sizes)[::-1].cumsum(), needed) + 1
    return Breakdown(int(at_least), int(np.searchsorted(spoilt, needed) + 1), order)


def confirming_permutations(goal: Goal) -> int:
    """The shuffles that confirm a witness for a robust slope."""
    if not goal.reject:
        return ACCEPTANCE_PERMUTATIONS
    return math.ceil(EXPECTED_BEYOND / goal.routes()[0].alpha) - 1


def forced_by_breakdown(
    probe: Probe, slope: float, goal: Goal, limit: Breakdown, options: Options
) -> Witness | None:
    """Corrupt enough units to break the `slope` of `probe.test`, with signs that tilt it towards the goal."""
    layout, permutations = probe.layout, confirming_permutations(goal)
    shuffles = Shuffles.draw(layout.n, options.seed)
    two_sided = goal.alternative == "two-sided"
    rising = goal.reject != (slope < 0 if two_sided else goal.alternative == "less")
    # High values beside high neighbours raise the slope.
    around = deviations(midranks(probe.scores(probe.variable.values))) @ layout.row_weights
    tilts = np.where((around > 0) == rising, probe.deviation, -probe.deviation)

    def run(units: Integers, size: float, permutations: int) -> tuple[Change, Result]:
        change = Change(units, np.clip(probe.median + size * tilts[units], *probe.limits))
        scores, few = probe.scores(probe.applied(change)), replace(options, other_permutations=permutations)
        return change, slope_tests(scores, [probe.test], layout, shuffles, few)[probe.test]

    def levelling_size(units: Integers) -> float:
        """A two-sided test accepts only a slope near zero, so the tilt must not overshoot."""
        low, high = 1.0, CORRUPT_SIZE
        for _ in range(BISECTIONS):
            size = math.sqrt(low * high)
            low, high = (size, high) if run(units, size, 0)[1].statistic * slope > 0 else (low, size)
        return low

    lowest = (1 + two_sided) / (permutations + 1)
    for count in sorted({math.ceil(min(growth * limit.at_most, most_corrupt(probe))) for growth in GROWTH}):
        units = limit.order[:count]
        size = levelling_size(units) if two_sided and not goal.reject else CORRUPT_SIZE
        change, result = run(units, size, permutations)
        p = result.p_permutation
        if goal.met_by(p) and (p <= lowest if goal.reject else p >= CLEAR_ACCEPTANCE):
            return Witness(change, p)
    return None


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
