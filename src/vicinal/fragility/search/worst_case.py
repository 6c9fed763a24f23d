"""How few corrupt units force a test to accept or to reject, when any value is allowed (Ylvisaker 1977)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from vicinal.fragility.baseline import Baseline, Change, Witness
from vicinal.fragility.search.goal import Goal
from vicinal.fragility.search.greedy import replacements, shortest
from vicinal.frames import Floats

# In multiples of sqrt(n) standard deviations, the size at which one value weighs as much as all others.
SPIKE_SIZES = 4.0 * 8.0 ** np.arange(5)
MOST_SPIKES = 8
# A pattern to be broken is that of Z = rho W Z + e, after this many rounds.
RHO, ROUNDS = 0.7, 12
DRAWS = 8
# Noise within this z-score is typical. A draw that is nearly significant would be tipped by any one change.
TYPICAL_Z = 0.5

Kind = TypeVar("Kind", bound=Baseline)


def forced_by_spikes(baseline: Baseline, goal: Goal) -> Witness | None:
    """Huge values in a few units, chosen from the map alone, so that the other values stop mattering.

    The count is minimal if it is 1, or if it is 2 and no single unit has a limit that reaches the goal.
    Within bands those limits are only estimates.
    """
    minimal = not baseline.banded
    for signs, z in _spike_sets(baseline, goal):
        if goal.reached(z):
            units = np.flatnonzero(signs)
            for size in SPIKE_SIZES * np.sqrt(baseline.subgraph.n) * baseline.deviation:
                values = np.clip(baseline.median + size * signs[units], *baseline.limits)
                if witness := baseline.confirm(Change(units, values), goal):
                    return Witness(witness.change, witness.p, witness.z, len(units) <= 1 + minimal)
            minimal = False
    return None


def forced_by_search(baseline: Baseline, goal: Goal) -> Witness | None:
    """Values beyond all others, in units chosen for these data."""
    span = np.ptp(baseline.values)
    low, high = np.clip([baseline.values.min() - span, baseline.values.max() + span], *baseline.limits)
    return replacements(baseline, goal, most_corrupt(baseline), low, high)


def forced_in_ranks(baseline: Baseline, goal: Goal, known: Witness | None) -> Witness | None:
    """`known` is the best witness so far. Wilder values only reach new ranks if the data's ends are tied."""
    ends = np.count_nonzero(
        (baseline.values == baseline.values.min()) | (baseline.values == baseline.values.max())
    )
    if known and (known.minimal or (ends == 2 and not baseline.variable.counted)):
        return known
    return shortest(known, forced_by_search(baseline, goal))


def most_corrupt(baseline: Baseline) -> int:
    """Beyond half of the units, the corrupt values would be the data."""
    return baseline.subgraph.n // 2


def most_spikes(baseline: Baseline) -> int:
    """Where `forced_by_spikes` gives up."""
    return min(MOST_SPIKES, most_corrupt(baseline))


def _spike_sets(baseline: Baseline, goal: Goal) -> Iterator[tuple[Floats, float]]:
    """Growing sets of spikes, as a sign per unit, each with the limit of the z-score as its spikes grow."""
    n = baseline.subgraph.n
    # A variable with a floor can only spike upwards.
    directions = np.array([[1.0], [-1.0]] if np.isinf(baseline.limits[0]) else [[1.0]])

    def grown(signs: Floats) -> tuple[Floats, float]:
        z = baseline.scan(signs, directions)[1]
        progress = np.where(signs == 0, goal.progress(z), -np.inf)
        direction, unit = np.unravel_index(progress.argmax(), z.shape)
        signs = signs.copy()
        signs[unit] = directions[direction, 0]
        return signs, z[direction, unit]

    signs, z = grown(np.zeros(n))
    yield signs, z
    starts = [signs, _end_of_best_pair(baseline)]
    signs, z = max(map(grown, starts), key=lambda pair: goal.progress(pair[1]))
    yield signs, z
    for _ in range(3, most_spikes(baseline) + 1):
        signs, z = grown(signs)
        yield signs, z


def _end_of_best_pair(baseline: Baseline) -> Floats:
    """One end of the link whose two equal spikes give the highest I."""
    subgraph = baseline.subgraph
    first = np.repeat(np.arange(subgraph.n), np.diff(subgraph.indptr))
    totals = subgraph.sums.totals
    merit = subgraph.n * subgraph.both_ways - 2 * (totals[first] + totals[subgraph.indices])
    return (np.arange(subgraph.n) == first[merit.argmax()]).astype(np.float64)


def rearrangements(baseline: Kind, goal: Goal, seed: int) -> Iterator[Kind]:
    """The values laid out at random if the goal is to reject, and else in the order of a patterned field."""
    rng, ordered = np.random.default_rng(seed), np.sort(baseline.values)
    subgraph, rho = baseline.subgraph, 0.0 if goal.reject else -RHO if goal.alternative == "less" else RHO
    for draw in range(DRAWS):
        field = noise = rng.standard_normal(subgraph.n)
        if (seed, rho, draw) not in subgraph.fields:
            for _ in range(ROUNDS if rho else 0):
                field = rho * (subgraph.row_weights @ field) + noise
            subgraph.fields[seed, rho, draw] = field.argsort()
        values = baseline.applied(Change(subgraph.fields[seed, rho, draw], ordered))
        yield replace(baseline, variable=replace(baseline.variable, values=values))


def contrary_start(baseline: Kind, goal: Goal, seed: int) -> Kind | None:
    """A rearrangement on which the test misses the goal. Of random ones, a typical one."""
    best = None
    for start in rearrangements(baseline, goal, seed):
        if not goal.opposite.met_by(start.p(goal)):
            continue
        if not goal.reject or abs(start.z) <= TYPICAL_Z:
            return start
        if best is None or abs(start.z) < abs(best.z):
            best = start
    return best
