"""The normal gap of a sample: twice its Wasserstein distance to its zero-bias law (Goldstein 2007)."""

import numpy as np

from vicinal.frames import Floats


def mean_absolute(start: Floats, end: Floats) -> Floats:
    """The mean absolute value of a line that runs from `start` to `end`."""
    size = np.abs(start) + np.abs(end)
    crosses = start * end < 0
    return np.divide(start**2 + end**2, size, out=size, where=crosses) / 2


def sorted_scores(sample: Floats) -> Floats:
    """A sample that varies, sorted, with mean 0 and variance 1 (divisor n)."""
    scores = np.sort(sample) / np.abs(sample).max()
    scores -= scores.mean()
    return scores / scores.std()


def gap_of_scores(scores: Floats) -> float:
    """2 ∫ |F(t) - E[Z (Z - t); Z <= t]| dt for sorted scores. The integrand is linear between them."""
    level = np.cumsum(1 - scores**2)[:-1] / len(scores)
    slope = np.cumsum(scores)[:-1] / len(scores)
    return float(2 * np.diff(scores) @ mean_absolute(level + slope * scores[:-1], level + slope * scores[1:]))
