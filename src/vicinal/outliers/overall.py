"""Robust distances from the centre of all units, wherever they lie."""

import numpy as np
from scipy.special import chdtri

from vicinal.frames import Floats
from vicinal.outliers.student import complete_rows
from vicinal.robust.mcd import COVERAGE, FEWEST_ROWS, mcd
from vicinal.robust.scale import standardise


def global_distances(values: Floats) -> tuple[Floats, Floats]:
    """MCD distances (n,) of `values` (n, p) and their cut-offs (n,), both unsquared.

    A row with missing cells is measured on the others, against a lower cut-off. NaN if too few are complete.
    """
    n, p = values.shape
    observed = (~np.isnan(values)).sum(axis=1)
    squared, cutoffs = np.full(n, np.nan), np.full(n, np.nan)
    complete, partial = observed == p, (observed > 0) & (observed < p)
    if p == 0 or complete.sum() < FEWEST_ROWS:
        return squared, cutoffs
    standard = standardise(values)
    scatter = mcd(standard[complete])
    squared[complete], cutoffs[complete] = scatter.distances, scatter.cutoff
    if partial.any():
        filled, _ = complete_rows(standard[partial] - scatter.centre, scatter.whitener @ scatter.whitener.T)
        squared[partial] = ((filled @ scatter.whitener) ** 2).sum(axis=1)
        cutoffs[partial] = scatter.cutoff * chdtri(observed[partial], 1 - COVERAGE) / chdtri(p, 1 - COVERAGE)
    return np.sqrt(squared), np.sqrt(cutoffs)
