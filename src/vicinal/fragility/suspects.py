"""The extreme values of a variable, and what classic Moran says as they are left out one after another."""

from statistics import median

import numpy as np

from vicinal.dependence.moments import moran_expectation, normal_p
from vicinal.fragility.blocks import Block
from vicinal.fragility.greedy import leaders
from vicinal.fragility.probe import Probe
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import standardise

# In robust deviations from the median (Iglewicz and Hoaglin's limit).
EXTREME = 3.5
MOST_SUSPECTS = 10


def suspect_block(probe: Probe) -> Block:
    """Most extreme first. `p_without` is the analytic p-value of clustering."""
    values = probe.variable.values.copy()
    distances = np.abs(standardise(probe.scores(values)))
    units = leaders(np.where(distances > EXTREME, distances, -np.inf), MOST_SUSPECTS)
    statistics, z = np.full((2, len(units)), np.nan)
    for step, unit in enumerate(units):
        values[probe.layout.positions[unit]] = np.nan
        scores = probe.scores(values)
        alive = ~np.isnan(scores)
        z[step], departure, _ = probe.without(scores, alive, np.empty(0))
        if not np.isnan(z[step]):
            statistics[step] = departure + moran_expectation(int(alive.sum()))
            z[step] = probe.in_bands(values, z[step], np.empty(0))[0]
    return {
        "id": probe.layout.positions[units],
        "value": probe.values[units],
        "neighbours_value": neighbours_medians(probe, units),
        "step": np.arange(1, len(units) + 1),
        "statistic_without": statistics,
        "p_without": normal_p(z, "greater"),
    }


def neighbours_medians(probe: Probe, units: Integers) -> Floats:
    """The median of each unit's neighbours, in the user's units."""
    matrix = probe.layout.adjacency.matrix
    around = (matrix.indices[matrix.indptr[unit] : matrix.indptr[unit + 1]] for unit in units)
    return np.array([median(probe.values[neighbours].tolist()) for neighbours in around])
