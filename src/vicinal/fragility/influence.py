"""The empirical influence function of a test's p-value: n * (p with one value shifted - p as it is)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.moments import normal_p
from vicinal.dependence.options import CLASSIC_TESTS, Options
from vicinal.fragility.baseline import Baseline, Change
from vicinal.frames import Floats, Integers

# In multiples of sqrt(n) standard deviations: stands for infinity where the limit depends on the data.
NEARLY_INFINITE = 1e4
CELLS_PER_BATCH = 2_000_000
# G's sums cannot be updated beside a value this many times all others: they cancel to rounding error.
CANCELS = 1e3


def can_update(baseline: Baseline) -> bool:
    """Whether `by_updating` is exact."""
    runner_up, largest = np.partition(baseline.values, -2)[-2:]
    cancels = baseline.test == "getis_ord" and largest > CANCELS * runner_up
    return baseline.test in CLASSIC_TESTS and not (baseline.banded or baseline.variable.counted or cancels)


def by_updating(
    baseline: Baseline, units: Integers, shifts: Floats, options: Options
) -> tuple[Floats, Floats, Floats]:
    """The statistic, z-score and analytic p-value, each (shifts, units), at constant cost per cell."""
    new = baseline.values + _finite(baseline, shifts)[:, None]
    z, departure = baseline.outcomes(np.maximum(new, baseline.limits[0]))
    if baseline.test in ("moran", "geary"):
        # An infinite value leaves a lone spike on a flat map. Its z-score is undefined if all units are
        # equally well connected; the limit then depends on the data, and the large shift stands for it.
        _, spike_z, spike_departure = baseline.scan(np.zeros(baseline.subgraph.n), np.ones((1, 1)))
        limit = np.isinf(shifts)[:, None] & ~np.isnan(spike_z)
        z, departure = np.where(limit, spike_z, z), np.where(limit, spike_departure, departure)
    expected = (
        baseline.recompute(baseline.variable.values)[0] - baseline.outcomes(baseline.values[None])[1][0, 0]
    )
    impossible = new[:, units] < baseline.limits[0]
    statistic, z = (np.where(impossible, np.nan, cells[:, units]) for cells in (expected + departure, z))
    return statistic, z, normal_p(z, options.alternative)


def by_retesting(
    baseline: Baseline, units: Integers, shifts: Floats, options: Options
) -> tuple[Floats, Floats, Floats]:
    """The same for any analytic test, at the cost of a pass over the map per cell."""
    statistic, z = np.full((2, len(shifts), len(units)), np.nan)
    new = baseline.values[units] + _finite(baseline, shifts)[:, None]
    for row, column in np.argwhere(new >= baseline.limits[0]):
        change = Change(units[[column]], new[row, [column]])
        statistic[row, column], z[row, column] = baseline.recompute(baseline.applied(change))
    return statistic, z, normal_p(z, options.alternative)


def by_recomputing(
    baseline: Baseline, units: Integers, shifts: Floats, options: Options
) -> tuple[Floats, Floats, Floats]:
    """The same for a test that has only a permutation p-value. Every cell gets the same shuffles."""
    subgraph, own = baseline.subgraph, baseline.variable.sizes
    cell_shifts, cell_units = np.repeat(_finite(baseline, shifts), len(units)), np.tile(units, len(shifts))
    step = max(1, CELLS_PER_BATCH // subgraph.n)
    tables = []
    for start in range(0, len(cell_units), step):
        changed = cell_units[start : start + step]
        new = baseline.values[changed] + cell_shifts[start : start + step]
        maps = (baseline.applied(Change(*cell)) for cell in zip(changed[:, None], new[:, None], strict=True))
        data = pd.DataFrame(np.transpose([*map(baseline.scores, maps)]), index=subgraph.adjacency.ids)
        sizes = None if own is None else pd.DataFrame(np.tile(own[subgraph.positions], (len(changed), 1)).T)
        tables.append(global_tests(data, data, subgraph.adjacency, options, sizes=sizes)[0])
    table = pd.concat(tables)
    statistic, z, p = (
        table[["statistic", "z_score", "p_permutation"]].to_numpy().T.reshape(3, len(shifts), -1)
    )
    return statistic, z, p


def most_influential(baseline: Baseline, count: int) -> Integers:
    """The units that can move rank Moran furthest, in the order of the map."""
    ranks = replace(baseline, test="rank_moran")
    z = ranks.outcomes(np.array([[-np.inf], [np.inf]]).repeat(baseline.subgraph.n, axis=1))[0]
    return np.sort(np.argsort(-np.abs(z - ranks.z).max(axis=0), kind="stable")[:count])


def _finite(baseline: Baseline, shifts: Floats) -> Floats:
    large = NEARLY_INFINITE * np.sqrt(baseline.subgraph.n) * baseline.deviation
    return np.nan_to_num(shifts, posinf=large, neginf=-large)
