"""Coordinates in which plain distance says how unlike two places are."""

import numpy as np
import pandas as pd

from vicinal.covariance.estimate import Estimate, estimate
from vicinal.covariance.rows import choose_rows
from vicinal.frames import Floats
from vicinal.robust.scale import scores

# The power of the inverse correlation matrix: 0 is standardised distance, and 1 is Mahalanobis distance.
# Halfway predicts a held-out indicator best (benchmarks/similar_accuracy.py). With many indicators, five
# places can match only the leading components, and the power falls as 1 / p.
WHITENING = 0.5
FADES_FROM = 6
# Beyond this many standard deviations a score grows as its logarithm, so that no one cell chooses a list.
BEND = 2


def coordinates(values: pd.DataFrame, whitening: float | None = None) -> Floats:
    """(n, p), with a total variance near one. A gap counts as what the place's other values suggest.

    Centres, scales and the cleaned correlations come from the complete rows that pass the screen.
    """
    rows = choose_rows(values, screen=True)
    fit = estimate(rows.sample, "rie", values.index[rows.kept], None)
    cells = values.to_numpy()
    standard = scores(cells, cells[rows.kept].mean(axis=0), rows.sample.scales)
    _fill_gaps(standard, fit)
    standard = BEND * np.arcsinh(standard / BEND)
    if whitening is None:
        whitening = WHITENING * min(1, FADES_FROM / values.shape[1])
    weights = fit.eigenvalues**-whitening
    return standard @ (fit.sample.axes * np.sqrt(weights / (weights @ fit.eigenvalues)))


def _fill_gaps(standard: Floats, fit: Estimate) -> None:
    """With their conditional means, in place."""
    absent = np.isnan(standard)
    standard[absent] = 0
    gappy = np.flatnonzero(absent.any(axis=1))
    precision = (fit.sample.axes / fit.eigenvalues) @ fit.sample.axes.T
    patterns = [row.tobytes() for row in absent[gappy]]
    for alike in pd.Series(gappy).groupby(np.array(patterns, object)).indices.values():
        rows = gappy[alike]
        gaps = np.flatnonzero(absent[rows[0]])
        pull = precision[gaps] @ standard[rows].T
        standard[np.ix_(rows, gaps)] = -np.linalg.solve(precision[np.ix_(gaps, gaps)], pull).T
