"""How far places of a given size and level usually stray. The other places are the yardstick."""

import numpy as np
import pandas as pd

from vicinal.frames import Floats
from vicinal.robust.scale import median, standardise
from vicinal.trajectories.series import Series
from vicinal.weights.adjacency import Adjacency

# Squares are capped at this many times their fit, which leaves a Gaussian's this share of their mean.
CAP, KEPT = 2.5**2, 0.9776
ROUNDS = 12
PLACES_PER_TERM = 25
# Sizes and levels count as at most this many robust deviations from the median.
REACH = 3


def neighbours_median(values: Floats, adjacency: Adjacency) -> Floats:
    """NaN where no neighbour has a value."""
    medians = pd.Series(values[adjacency.matrix.indices]).groupby(adjacency.rows).median()
    return medians.reindex(range(len(values))).to_numpy()


def terms_of(series: Series) -> Floats:
    """(places, 4): a constant, log size, the level, and log size squared. Unknown sizes count as small."""
    logs = standardise(np.log(np.where(series.sizes > 0, series.sizes, np.nan)))
    size = np.nan_to_num(logs, nan=0 if np.isnan(logs).all() else np.nanmin(logs)).clip(-REACH, REACH)
    level = np.nan_to_num(standardise(median(series.relative))).clip(-REACH, REACH)
    return np.column_stack([np.ones(len(size)), size, level, size**2])


def usual_squares(squares: Floats, terms: Floats) -> tuple[Floats, Floats]:
    """A robust log-linear fit of the squares' mean, and each fit's leverage. NaN where a square is."""
    known = ~np.isnan(squares)
    fitted, leverage = np.full((2, len(squares)), np.nan)
    own = squares[known]
    if not (own > 0).any():
        return fitted, leverage
    design = terms[known, : max(1, len(own) // PLACES_PER_TERM)]
    inverse = np.linalg.pinv(design.T @ design, hermitian=True) @ design.T
    start = median(own[own > 0])
    logs = np.zeros(len(own))
    for _ in range(ROUNDS):
        ratios = np.minimum(own / start * np.exp(-logs), CAP) / KEPT
        logs += (design @ (inverse @ (ratios - 1))).clip(-1, 1)
        logs = design @ (inverse @ logs)
    fitted[known], leverage[known] = start * np.exp(logs), np.einsum("ij,ji->i", design, inverse)
    return fitted, leverage
