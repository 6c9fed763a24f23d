"""Every unit's hair: the z-score as its value alone moves ever further (Genton and Ruiz-Gazen 2010)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vicinal.fragility.baseline import Baseline, Change, Witness
from vicinal.fragility.search.goal import Goal
from vicinal.frames import Floats, Integers

# In standard deviations, by size: -0.5, 0.5, -1, 1 ... 16,384.
SHIFTS = np.outer(2.0 ** np.arange(-1, 15), [-1, 1]).ravel()
# Small batches stay in the processor's cache, but ranks are sorted anew for each.
CACHED_CELLS, CELLS_PER_SCAN, CELLS_PER_RANK_SCAN = 50_000, 200_000, 4_000_000
FEWEST_ROWS = 4
ALL = slice(None)


@dataclass(frozen=True)
class Curves:
    """Row k of `values` and `z`, shape (m + 1, n), is for `shifts[k]`. The last row is for the median."""

    baseline: Baseline
    shifts: Floats
    limits: tuple[float, float]

    def values(self, rows: slice = ALL, units: Integers | slice = ALL) -> Floats:
        """The new values, in the user's units. A large map's would fill the memory if they were kept."""
        shifts = np.append(self.shifts, np.nan)[rows]
        values = self.baseline.values[units] + self.baseline.deviation * shifts[:, None]
        values[np.isnan(shifts)] = self.baseline.median
        return np.clip(values, *self.limits, out=values) if np.isfinite(self.limits[0]) else values

    @cached_property
    def z(self) -> Floats:
        z = np.empty((len(self.shifts) + 1, self.baseline.subgraph.n))
        cells = CELLS_PER_RANK_SCAN if self.baseline.test == "rank_moran" else CELLS_PER_SCAN
        for rows in _batches(z, max(cells, FEWEST_ROWS * z.shape[1])):
            z[rows] = self.baseline.outcomes(self.values(rows))[0]
        return z


def trace(baseline: Baseline, keep_sign: bool) -> Curves:
    """All units' hairs, within the variable's limits. With `keep_sign`, positive data stay positive."""
    low, high = baseline.limits
    low = 0.0 if keep_sign and baseline.values.min() >= 0 else low
    shifts = SHIFTS
    if baseline.test == "rank_moran":
        # Once a shift spans all the values, larger ones give the same ranks.
        shifts = shifts[np.abs(shifts) <= 2 * np.ptp(baseline.values) / baseline.deviation]
    return Curves(baseline, shifts, (low, high))


def best_units(z: Floats, goal: Goal) -> tuple[Integers, Floats]:
    """Per row of z-scores, the unit that comes nearest the goal or furthest past it, and its progress."""
    units = np.concatenate([goal.progress(z[rows]).argmax(axis=1) for rows in _batches(z, CACHED_CELLS)])
    return units, goal.progress(z[np.arange(len(z)), units])


def one_value(baseline: Baseline, goal: Goal, curves: Curves) -> Witness | None:
    """The smallest shift of any one value that reaches the goal."""
    units, progress = best_units(curves.z, goal)
    rows = np.arange(len(units))
    to_median = np.abs(baseline.values - baseline.median) / baseline.deviation
    if progress[-1] >= 0:
        units[-1] = np.where(goal.progress(curves.z[-1]) >= 0, to_median, np.inf).argmin()
    sizes = np.append(np.abs(curves.shifts), to_median[units[-1]])
    for row in rows[np.lexsort((-progress, sizes))]:
        unit = units[row : row + 1]
        if progress[row] >= -baseline.slack and (
            witness := baseline.confirm(Change(unit, curves.values(units=unit)[row]), goal)
        ):
            return witness
    return None


def _batches(z: Floats, cells: int) -> list[slice]:
    rows = max(1, cells // z.shape[1])
    return [slice(at, at + rows) for at in range(0, len(z), rows)]
