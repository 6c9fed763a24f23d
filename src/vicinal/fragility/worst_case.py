"""How few corrupt units force a test to accept or to reject, when any value is allowed (Ylvisaker 1977)."""

from collections.abc import Iterator

import numpy as np

from vicinal.fragility.goal import Goal
from vicinal.fragility.greedy import replacements, shortest
from vicinal.fragility.probe import Change, Probe, Witness
from vicinal.frames import Floats

# In multiples of sqrt(n) standard deviations, the size at which one value weighs as much as all others.
SPIKE_SIZES = 4.0 * 8.0 ** np.arange(5)
MOST_SPIKES = 8


def forced_by_spikes(probe: Probe, goal: Goal) -> Witness | None:
    """Huge values in a few units, chosen from the map alone, so that the other values stop mattering.

    The count is minimal if it is 1, or if it is 2 and no single unit has a limit that reaches the goal.
    Within bands those limits are only estimates.
    """
    minimal = not probe.banded
    for signs, z in _spike_sets(probe, goal):
        if goal.reached(z):
            units = np.flatnonzero(signs)
            for size in SPIKE_SIZES * np.sqrt(probe.layout.n) * probe.deviation:
                values = np.clip(probe.median + size * signs[units], *probe.limits)
                if witness := probe.confirm(Change(units, values), goal):
                    return Witness(witness.change, witness.p, witness.z, len(units) <= 1 + minimal)
            minimal = False
    return None


def forced_by_search(probe: Probe, goal: Goal) -> Witness | None:
    """Values beyond all others, in units chosen for these data."""
    span = np.ptp(probe.values)
    low, high = np.clip([probe.values.min() - span, probe.values.max() + span], *probe.limits)
    return replacements(probe, goal, most_corrupt(probe), low, high)


def forced_in_ranks(probe: Probe, goal: Goal, known: Witness | None) -> Witness | None:
    """`known` is the best witness so far. Wilder values only reach new ranks if the data's ends are tied."""
    ends = np.count_nonzero((probe.values == probe.values.min()) | (probe.values == probe.values.max()))
    if known and (known.minimal or (ends == 2 and not probe.variable.counted)):
        return known
    return shortest(known, forced_by_search(probe, goal))


def most_corrupt(probe: Probe) -> int:
    """Beyond half of the units, the corrupt values would be the data."""
    return probe.layout.n // 2


def most_spikes(probe: Probe) -> int:
    """Where `forced_by_spikes` gives up."""
    return min(MOST_SPIKES, most_corrupt(probe))


def _spike_sets(probe: Probe, goal: Goal) -> Iterator[tuple[Floats, float]]:
    """Growing sets of spikes, as a sign per unit, each with the limit of the z-score as its spikes grow."""
    n = probe.layout.n
    # A variable with a floor can only spike upwards.
    directions = np.array([[1.0], [-1.0]] if np.isinf(probe.limits[0]) else [[1.0]])

    def grown(signs: Floats) -> tuple[Floats, float]:
        z = probe.scan(signs, directions)[1]
        progress = np.where(signs == 0, goal.progress(z), -np.inf)
        direction, unit = np.unravel_index(progress.argmax(), z.shape)
        signs = signs.copy()
        signs[unit] = directions[direction, 0]
        return signs, z[direction, unit]

    signs, z = grown(np.zeros(n))
    yield signs, z
    starts = [signs, _end_of_best_pair(probe)]
    signs, z = max(map(grown, starts), key=lambda pair: goal.progress(pair[1]))
    yield signs, z
    for _ in range(3, most_spikes(probe) + 1):
        signs, z = grown(signs)
        yield signs, z


def _end_of_best_pair(probe: Probe) -> Floats:
    """One end of the link whose two equal spikes give the highest I."""
    layout = probe.layout
    first = np.repeat(np.arange(layout.n), np.diff(layout.indptr))
    totals = layout.sums.totals
    merit = layout.n * layout.both_ways - 2 * (totals[first] + totals[layout.indices])
    return (np.arange(layout.n) == first[merit.argmax()]).astype(np.float64)
