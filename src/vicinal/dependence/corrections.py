"""Corrections for many tests at once."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from vicinal.errors import InputError, suggestion
from vicinal.frames import Floats

Correction = Literal["fdr", "holm"]


def q_values(p: ArrayLike, method: Correction = "fdr") -> Floats:
    """Adjusted p-values, shape (m,): Benjamini and Hochberg's (1995) for `fdr`, or Holm's (1979).

    A NaN stays NaN and does not count as a test. scipy's and statsmodels' versions both import scipy.stats,
    which would cost four jobs half a second each, and neither is faster.

    >>> q_values([0.01, float("nan"), 0.04])
    array([0.02,  nan, 0.04])
    """
    p = np.asarray(p, dtype=np.float64)
    count = np.count_nonzero(~np.isnan(p))
    order = np.argsort(p)[:count]
    rank = np.arange(1, count + 1)
    if method == "fdr":
        adjusted = np.minimum.accumulate((p[order] * count / rank)[::-1])[::-1]
    elif method == "holm":
        adjusted = np.maximum.accumulate(p[order] * rank[::-1])
    else:
        raise InputError(f"Unknown correction {method!r}. {suggestion(str(method), ['fdr', 'holm'])}")
    q = np.full(len(p), np.nan)
    q[order] = np.minimum(adjusted, 1.0)
    return q
