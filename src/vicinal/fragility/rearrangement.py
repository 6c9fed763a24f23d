"""A variable's values in other places, as a start for the goal that its test already meets."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vicinal.fragility.goal import Goal
from vicinal.fragility.probe import Change, Probe

# A pattern to be broken is that of Z = rho W Z + e, after this many rounds.
RHO, ROUNDS = 0.7, 12
DRAWS = 8
# Noise within this z-score is typical. A draw that is nearly significant would be tipped by any one change.
TYPICAL_Z = 0.5


def rearrangements(probe: Probe, goal: Goal, seed: int) -> Iterator[Probe]:
    """The values laid out at random if the goal is to reject, and else in the order of a patterned field."""
    rng, ordered = np.random.default_rng(seed), np.sort(probe.values)
    rho = -RHO if goal.alternative == "less" else RHO
    for _ in range(DRAWS):
        field = noise = rng.standard_normal(probe.layout.n)
        for _ in range(0 if goal.reject else ROUNDS):
            field = rho * (probe.layout.row_weights @ field) + noise
        values = probe.applied(Change(field.argsort(), ordered))
        yield replace(probe, variable=replace(probe.variable, values=values))


def contrary_start(probe: Probe, goal: Goal, seed: int) -> Probe | None:
    """A rearrangement on which the analytic test misses the goal. Of random ones, a typical one."""
    best = None
    for start in rearrangements(probe, goal, seed):
        if not goal.opposite.reached(start.z):
            continue
        if not goal.reject or abs(start.z) <= TYPICAL_Z:
            return start
        if best is None or abs(start.z) < abs(best.z):
            best = start
    return best
