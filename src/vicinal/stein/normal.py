"""How far a standardised law or sample is from the normal law."""

from typing import Any

import numpy as np

from vicinal.frames import Floats
from vicinal.noise.null import gap_of_scores, mean_absolute, sorted_scores
from vicinal.stein.law import ConditionError, is_law
from vicinal.stein.quadrature.grid import Grid
from vicinal.stein.quadrature.integrate import compute, read_law
from vicinal.stein.quadrature.logs import Logs
from vicinal.stein.tails import MASS, MEAN

VARIANCE = "the law's variance"
THIRD_MOMENT = "the law's third absolute moment"
# The gap of the normal law is 0, against which no error could count.
SMALL_GAP = 0.1


def normal_gap(law_or_sample: Any) -> float:
    """2 sup |E[g'(Z) - Z g(Z)]| over |g''| <= 1, where Z is the law or sample, standardised.

    `law_or_sample` is a scipy.stats law or a 1-D array. Returns the gap, which bounds the Wasserstein
    distance of Z from N(0, 1) (Goldstein 2007).

    >>> round(normal_gap([0, 1, 2, 3, 10]), 6)
    1.418372
    """
    if is_law(law_or_sample):
        return compute(read_law(law_or_sample)[0], _gap)
    sample = np.asarray(law_or_sample, dtype=np.float64)
    if sample.ndim != 1 or not np.isfinite(sample).all():
        raise ConditionError("The normal gap needs a one-dimensional sample without NaN or infinity.")
    if not len(sample) or sample.min() == sample.max():
        raise ConditionError("The normal gap needs a sample with a positive variance.")
    return gap_of_scores(sorted_scores(sample))


def standard_scores(grid: Grid) -> tuple[Floats, float]:
    """The nodes, standardised, and the standard deviation."""
    centred = grid.centred(grid.x, MEAN) / grid.law.spread
    variance = grid.total(grid.density * centred * centred, VARIANCE)
    if variance == 0:
        raise ConditionError("This needs a law with a positive variance.")
    return centred / np.sqrt(variance), grid.law.spread * np.sqrt(variance)


def _gap(grid: Grid) -> float:
    """Twice the area between the law and its zero-bias law, whose density is tau p / variance."""
    scores, deviation = standard_scores(grid)
    biased = -grid.inverse(scores, 1, MEAN) / deviation
    left = grid.below(grid.density, -1, MASS) + -grid.below(biased, -1, VARIANCE)
    right = grid.above(biased, -1, VARIANCE) + -grid.above(grid.density, -1, MASS)
    start = Logs.where(grid.x <= grid.law.centre, left, right).value
    # On a lattice the zero-bias law is uniform between neighbouring points.
    end = start + grid.inverse(scores, -1, MEAN).value / deviation if grid.law.lattice else start
    return 2 * grid.total(Logs.of(mean_absolute(start, end)) / deviation, THIRD_MOMENT, SMALL_GAP)
