"""The few hairs worth drawing, and the envelope of all of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vicinal.dependence.moments import normal_p
from vicinal.fragility.baseline import Baseline
from vicinal.fragility.blocks import NO_UNIT, Block
from vicinal.fragility.curves import Curves, best_units
from vicinal.fragility.search.goal import Goal
from vicinal.fragility.search.greedy import leaders
from vicinal.frames import Floats, Integers

HAIRS = 5
# In multiples of sqrt(n) standard deviations. By then most hairs are close to their limits.
REACH = 8.0


def hair_blocks(baseline: Baseline, goal: Goal, curves: Curves) -> Iterator[Block]:
    """The places whose hairs cross alpha first, or else come nearest; then the lowest and highest p-value."""
    progress = best_units(curves.z[:-1], goal)[1]
    row = int((progress >= 0).argmax() if progress.max() >= 0 else progress.argmax())
    reach = max(REACH * np.sqrt(baseline.subgraph.n), abs(curves.shifts[row]))
    drawn = np.count_nonzero(np.abs(curves.shifts) <= reach)
    rows = np.append(np.arange(drawn), -1)
    places = _places(goal, curves, row)
    for unit, moved in zip(places, curves.values(units=places).T, strict=True):
        # Shifts that stop at a limit of the variable coincide.
        own = baseline.values[unit]
        values, first = np.unique(np.append(own, moved[rows]), return_index=True)
        z = np.append(baseline.z, curves.z[rows, unit])[first]
        yield {
            **_points(baseline, goal, values - own, z),
            "curve": "place",
            "id": np.full(len(z), baseline.subgraph.positions[unit]),
            "value": values,
            "decisive": goal.progress(z).max() >= 0,
        }
    shifts = np.append(0.0, curves.shifts[:drawn])
    order = np.argsort(shifts)
    for curve, reject in (("lowest", True), ("highest", False)):
        units = best_units(curves.z[:drawn], replace(goal, reject=reject))[0]
        z = np.append(baseline.z, curves.z[np.arange(drawn), units])[order]
        points = _points(baseline, goal, baseline.deviation * shifts[order], z)
        yield {**points, "curve": curve, "id": NO_UNIT.repeat(len(z))}


def _places(goal: Goal, curves: Curves, row: int) -> Integers:
    """The best places for shifts of the size of `row`, after the best that does it by becoming ordinary."""
    down = row - row % 2
    progress = goal.progress(curves.z[down : down + 2]).max(axis=0)
    corrected = goal.progress(curves.z[-1])
    if corrected.max() >= 0:
        progress[corrected.argmax()] = np.inf
    return leaders(progress, HAIRS)


def _points(baseline: Baseline, goal: Goal, shifts: Floats, z: Floats) -> Block:
    return {
        "test": baseline.test,
        "shift": shifts,
        "shift_sd": shifts / baseline.deviation,
        "z_score": z,
        "p_value": normal_p(z, goal.alternative),
    }
