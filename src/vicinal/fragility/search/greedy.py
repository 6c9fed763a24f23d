"""Greedy searches for few changes, or few removals, that overturn a test.

Near the goal each round takes the single best step. Far from it a round takes many, none of them neighbours,
so that a search costs a few dozen passes over the map however long its answer is.
"""

from collections.abc import Callable, Iterator

import numpy as np

from vicinal.dependence.moments import MIN_UNITS
from vicinal.fragility.baseline import SMALL_MAP, Baseline, Change, Witness
from vicinal.fragility.search.goal import Goal
from vicinal.fragility.search.scans import keep_apart
from vicinal.frames import Floats, Integers

SHORTLIST = 10
# On a tiny map one step changes much, so the search is also begun from the next best first steps.
TINY_MAP, STARTS = 64, 6
# A round takes this share of the steps that seem to remain: cautiously below `FAR` steps, boldly above.
FAR, CAUTIOUS, BOLD = 40, 0.25, 0.5
LARGEST_ROUND = 0.04  # of all units
PRECISION = 0.02  # the share by which the last round may overshoot
CANDIDATES_PER_STEP = 4

# From the change so far to its z-score and, per unit, the progress of its best step; and the new values
# that those steps give to some units.
NewValues = Callable[[Integers], Floats]
Options = Callable[[Change, Goal], tuple[float, Floats, NewValues]]
NO_CHANGE = Change(np.empty(0, np.int64), np.empty(0))


def plausible(baseline: Baseline, goal: Goal, cap: int) -> Witness | None:
    """Move values to the observed minimum, median or maximum."""
    return replacements(baseline, goal, cap, baseline.values.min(), baseline.values.max())


def replacements(baseline: Baseline, goal: Goal, cap: int, low: float, high: float) -> Witness | None:
    """Move at most `cap` values to `low`, the median or `high`."""
    targets = np.array([baseline.median, low, high])

    def options(change: Change, route: Goal) -> tuple[float, Floats, NewValues]:
        z, after = baseline.change_options(baseline.applied(change), targets[:, None])
        return z, route.best(after, 0), lambda units: targets[route.progress(after[:, units]).argmax(axis=0)]

    return _best_route(baseline, goal, cap, options)


def removal(baseline: Baseline, goal: Goal, cap: int) -> Witness | None:
    """Leave out at most `cap` units. Those that this turns into islands drop out too, and are not counted."""
    n = baseline.subgraph.n
    gone, unwanted = np.full(n, np.nan).take, np.empty(0)

    def options(change: Change, route: Goal) -> tuple[float, Floats, NewValues]:
        values = baseline.applied(change)
        scores = baseline.scores(values)
        alive, after = ~np.isnan(scores), np.empty(n)
        z, _, wildest = baseline.without(scores, alive, after)
        if np.isnan(z):
            return z, np.full(n, -np.inf), gone
        # The scan keeps S1 and S2, which matters on a small map, and cannot subtract a unit that dwarfs all.
        units = leaders(route.progress(after), SHORTLIST).tolist() if n <= SMALL_MAP else []
        if units:
            after[:] = np.nan
        for unit in {*units, wildest} - {-1}:
            rest = values.copy()
            rest[baseline.subgraph.positions[unit]] = np.nan
            scores = baseline.scores(rest)
            after[unit] = baseline.without(scores, ~np.isnan(scores), unwanted)[0]
        z, after = baseline.in_bands(values, z, after)
        return z, route.progress(after), gone

    return _best_route(baseline, goal, removal_cap(baseline, cap), options)


def removal_cap(baseline: Baseline, cap: int) -> int:
    """The cap, lowered so that enough units remain for a test."""
    return min(cap, baseline.subgraph.n - MIN_UNITS)


def shortest(*witnesses: Witness | None) -> Witness | None:
    """The first of the witnesses that change the fewest units."""
    return min(filter(None, witnesses), key=lambda witness: len(witness.change), default=None)


def _best_route(baseline: Baseline, goal: Goal, cap: int, options: Options) -> Witness | None:
    best = None
    for route in goal.routes():
        for start in _starts(baseline, route, options):
            if len(start) <= cap and (witness := _search(baseline, goal, route, start, cap, options)):
                best, cap = witness, len(witness.change) - 1
    return best


def _starts(baseline: Baseline, route: Goal, options: Options) -> Iterator[Change]:
    yield NO_CHANGE
    if baseline.subgraph.n <= TINY_MAP:
        _, progress, new = options(NO_CHANGE, route)
        yield from (Change(unit, new(unit)) for unit in leaders(progress, STARTS)[1:, None])


def _search(
    baseline: Baseline, goal: Goal, route: Goal, start: Change, cap: int, options: Options
) -> Witness | None:
    change, taken = start, 0
    largest = max(1, int(LARGEST_ROUND * baseline.subgraph.n))
    while True:
        z, progress, new = options(change, route)
        now = route.progress(z)
        if now >= 0 and taken > max(1, PRECISION * len(change)):
            # A long round went past the goal: take it back and go on in shorter ones.
            change, largest, taken = Change(change.units[:-taken], change.values[:-taken]), taken // 2, 0
            continue
        if now >= 0 and (witness := baseline.confirm(change, goal)):
            return witness
        progress[change.units] = -np.inf
        best = progress.max()
        if len(change) >= cap or best == -np.inf or (best <= now and baseline.subgraph.n > TINY_MAP):
            return None
        left = _steps_left(now, best)
        wanted = max(1, PRECISION * len(change), left * (BOLD if left > FAR else CAUTIOUS))
        units = _round(baseline, progress, now, int(min(wanted, largest, cap - len(change))))
        taken = len(units)
        change = Change(np.concatenate([change.units, units]), np.concatenate([change.values, new(units)]))


def _steps_left(now: float, best: float) -> float:
    return -now / (best - now) if best > now > -np.inf else 0.0


def _round(baseline: Baseline, progress: Floats, now: float, steps: int) -> Integers:
    if steps == 1:
        return progress.argmax(axis=0, keepdims=True)
    units = leaders(progress, CANDIDATES_PER_STEP * steps)
    units = units[progress[units] > now]
    return units[keep_apart(baseline.subgraph.indptr, baseline.subgraph.indices, units)][:steps]


def leaders(progress: Floats, count: int) -> Integers:
    """The units with the most progress, best first; ties go to the first unit."""
    count = min(count, len(progress))
    units = np.flatnonzero(progress >= max(np.partition(progress, -count)[-count], -np.finfo(float).max))
    return units[np.argsort(-progress[units], kind="stable")[:count]]
