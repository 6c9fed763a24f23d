"""Robust distances from the centre of all units, wherever they lie."""

import numpy as np
from scipy.special import chdtri

from vicinal.frames import Floats
from vicinal.outliers.student import complete_rows
from vicinal.robust.mcd import COVERAGE, FEWEST_ROWS, mcd
from vicinal.robust.scale import standardise
from vicinal.robust.screen import screen_rows


def global_distances(values: Floats) -> tuple[Floats, Floats]:
    """MCD distances (n,) of `values` (n, p) and their cut-offs (n,), both unsquared.

    A row with missing cells is measured on the cells that it has. All are NaN if too few rows are complete.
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
        if scatter.shrinkage:
            # The MRCD's own distances favour the rows that it was fitted to.
            screen = screen_rows(np.vstack([scatter.centre + filled, standard[complete]]))
            squared[partial], cutoffs[partial] = screen.distances[: len(filled)], screen.cutoff
        else:
            squared[partial] = ((filled @ scatter.whitener) ** 2).sum(axis=1)
            cutoffs[partial] = chdtri(observed[partial], 1 - COVERAGE)
    return np.sqrt(squared), np.sqrt(cutoffs)
