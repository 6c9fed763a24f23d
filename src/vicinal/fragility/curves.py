"""Every unit's hair: the z-score as its value alone moves further and further (Genton and Ruiz-Gazen 2010)."""

from dataclasses import dataclass

import numpy as np

from vicinal.fragility.goal import Goal
from vicinal.fragility.probe import Change, Probe, Witness
from vicinal.frames import Floats, Integers

# In standard deviations, by size: -0.5, 0.5, -1, 1 ... 16,384.
SHIFTS = np.outer(2.0 ** np.arange(-1, 15), [-1, 1]).ravel()
# Adjusting counts again moves a z-score a little, so near misses are recomputed too.
ADJUSTMENT_SLACK = 0.5


@dataclass(frozen=True)
class Curves:
    """Row k of `values` and `z`, shape (m + 1, n), is for `shifts[k]`. The last row is for the median."""

    shifts: Floats
    values: Floats
    z: Floats


def trace(probe: Probe) -> Curves:
    """The hairs of all units. They stop at the limits of the variable."""
    shifts = SHIFTS
    if probe.test == "rank_moran":
        # Once a shift spans all the values, larger ones give the same ranks.
        shifts = shifts[np.abs(shifts) <= 2 * np.ptp(probe.values) / probe.deviation]
    values = np.empty((len(shifts) + 1, probe.layout.n))
    np.add(probe.values, probe.deviation * shifts[:, None], out=values[:-1])
    values[-1] = probe.median
    if np.isfinite(probe.limits).any():
        np.clip(values, *probe.limits, out=values)
    return Curves(shifts, values, probe.outcomes(values)[0])


def best_units(curves: Curves, goal: Goal) -> tuple[Integers, Floats]:
    """For each row, the unit that comes nearest the goal or furthest past it, and its progress."""
    units = np.array([goal.progress(row).argmax() for row in curves.z])
    return units, goal.progress(curves.z[np.arange(len(units)), units])


def one_value(probe: Probe, goal: Goal, curves: Curves) -> Witness | None:
    """The smallest shift of any one value that reaches the goal."""
    units, progress = best_units(curves, goal)
    rows = np.arange(len(units))
    to_median = abs(probe.values[units[-1]] - probe.median) / probe.deviation
    sizes = np.append(np.abs(curves.shifts), to_median)
    slack = ADJUSTMENT_SLACK if probe.variable.counted else 0.0
    for row in rows[np.lexsort((-progress, sizes))]:
        unit = units[row : row + 1]
        if progress[row] >= -slack and (
            witness := probe.confirm(Change(unit, curves.values[row, unit]), goal)
        ):
            return witness
    return None
