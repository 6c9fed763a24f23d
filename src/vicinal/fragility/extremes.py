"""The extreme values of a variable, and what classic Moran says as they are left out one after another."""

from statistics import median

import numpy as np

from vicinal.dependence.moments import moran_expectation, normal_p
from vicinal.fragility.baseline import Baseline
from vicinal.fragility.blocks import Block
from vicinal.fragility.search.greedy import leaders
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import standardise

# In robust deviations from the median (Iglewicz and Hoaglin's limit).
EXTREME = 3.5
MOST_EXTREMES = 10


def extremes_block(baseline: Baseline) -> Block:
    """Most extreme first. `p_without` is the analytic p-value of clustering."""
    values = baseline.variable.values.copy()
    distances = np.abs(standardise(baseline.scores(values)))
    units = leaders(np.where(distances > EXTREME, distances, -np.inf), MOST_EXTREMES)
    statistics, z = np.full((2, len(units)), np.nan)
    for step, unit in enumerate(units):
        values[baseline.subgraph.positions[unit]] = np.nan
        scores = baseline.scores(values)
        alive = ~np.isnan(scores)
        z[step], departure, _ = baseline.without(scores, alive, np.empty(0))
        if not np.isnan(z[step]):
            statistics[step] = departure + moran_expectation(int(alive.sum()))
            z[step] = baseline.in_bands(values, z[step], np.empty(0))[0]
    return {
        "id": baseline.subgraph.positions[units],
        "value": baseline.values[units],
        "neighbours_value": neighbours_medians(baseline, units),
        "step": np.arange(1, len(units) + 1),
        "statistic_without": statistics,
        "p_without": normal_p(z, "greater"),
    }


def neighbours_medians(baseline: Baseline, units: Integers) -> Floats:
    """The median of each unit's neighbours, in the user's units."""
    matrix = baseline.subgraph.adjacency.matrix
    around = (matrix.indices[matrix.indptr[unit] : matrix.indptr[unit + 1]] for unit in units)
    return np.array([median(baseline.values[neighbours].tolist()) for neighbours in around])
