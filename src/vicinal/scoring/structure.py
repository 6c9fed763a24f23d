"""What the parts' cleaned covariance says: the weight that each really has, and what a gap may hold."""

import numpy as np
import pandas as pd

from vicinal.covariance.estimate import estimate, sample_of
from vicinal.frames import Floats

# A part runs against the others if their correlation is below both: a plain figure, and standard errors.
AGAINST, AGAINST_IN_ERRORS = -0.1, -3.0


def cleaned_covariance(complete: pd.DataFrame) -> Floats:
    """Of bounded scores, which need no screen."""
    scores = complete.to_numpy()
    deviations = scores.std(axis=0)
    correlation = estimate(sample_of(scores), "rie", complete.index, None).correlation
    return correlation * np.outer(deviations, deviations)


def influence(covariance: Floats, weights: Floats, n: int) -> dict[str, np.ndarray]:
    """Each part's share of the index's variance, and its correlation with the index of the other parts."""
    others = weights * (1 - np.eye(len(weights)))
    with_others = others @ covariance
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = weights * (covariance @ weights) / (weights @ covariance @ weights)
        variances = np.diag(covariance) * (with_others * others).sum(axis=1)
        correlations = np.clip(np.diag(with_others) / np.sqrt(variances), -1, 1)
    against = correlations < min(AGAINST, AGAINST_IN_ERRORS / np.sqrt(n))
    return {"effective_weight": shares, "correlation": correlations, "against": against}


def filled(scores: Floats, covariance: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """`scores` (n, p) with each gap at its regression on the place's other parts, and the index's doubt.

    The doubt (n,) is the variance that the gaps leave in the weighted sum.
    """
    scores, doubt = scores.copy(), np.zeros(len(scores))
    gappy = np.flatnonzero(np.isnan(scores).any(axis=1))
    patterns, which = np.unique(np.isnan(scores[gappy]), axis=0, return_inverse=True)
    for pattern, members in pd.Series(gappy).groupby(which):
        rows, gaps = members.to_numpy(), patterns[pattern]
        shared = covariance[np.ix_(~gaps, gaps)]
        slopes = np.linalg.lstsq(covariance[np.ix_(~gaps, ~gaps)], shared, rcond=1e-6)[0]
        scores[np.ix_(rows, gaps)] = scores[np.ix_(rows, ~gaps)] @ slopes
        doubt[rows] = weights[gaps] @ (covariance[np.ix_(gaps, gaps)] - shared.T @ slopes) @ weights[gaps]
    return scores, np.maximum(doubt, 0)
