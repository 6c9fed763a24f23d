"""How large each unit's prediction errors should be, given its size and its surroundings."""

import numpy as np

from vicinal.frames import Floats, Integers
from vicinal.outliers.student import TINY, Distances

SCORING_STEPS = 4
LARGEST_STEP = 5.0
# The covariates' joint effect is shrunk, to nothing if its chi-square is below this much per coefficient.
LEAST_EVIDENCE = 3.0
SIZE_KNOTS = (0.25, 0.5, 0.75)
# Covariates are capped at these quantiles, so that no line is extended to a lone island or metropolis.
COVARIATE_RANGE = (0.002, 0.998)
LARGEST_LOG_RATIO = 10.0
# In a variable's own line of variance on level: the cap on squared errors, the quantiles that cap the level,
# and the chi-square below which the slope is nothing.
LARGEST_SQUARE = 9.0
LEVEL_RANGE = (0.01, 0.99)
LEAST_LEVEL_EVIDENCE = 4.0


def log_sizes(population: Floats | None, n: int) -> Floats:
    """The logarithm of `population` (n,) over its median. A missing one counts as the median."""
    if population is None or np.isnan(population).all():
        return np.zeros(n)
    return np.nan_to_num(np.log(population / np.nanmedian(population)))


def broken_line(size: Floats) -> list[Floats]:
    """Covariates that span the lines in `size` (n,) which bend at its quartiles; none if it is constant."""
    return [size, *(np.minimum(size, knot) for knot in np.quantile(size, SIZE_KNOTS))] if size.any() else []


def level_spreads(errors: Floats, levels: Floats, rows: Integers) -> Floats:
    """How many times wider (n, p), at least once, standardised `errors` are at their predicted `levels`.

    A transform is chosen to make values symmetric, which need not make their errors even.
    """
    squares = np.minimum(errors[rows] ** 2, LARGEST_SQUARE)
    squares = squares / (squares.mean(axis=0) + TINY) - 1
    levels = np.clip(levels, *np.quantile(levels[rows], LEVEL_RANGE, axis=0))
    levels = (levels - levels[rows].mean(axis=0)) / (levels[rows].std(axis=0) + TINY)
    slopes = (squares * levels[rows]).mean(axis=0)
    strength = len(rows) * slopes**2 / (squares.var(axis=0) + TINY)
    slopes *= np.maximum(1 - LEAST_LEVEL_EVIDENCE / (strength + TINY), 0)
    return np.exp(np.maximum(levels * slopes, 0) / 2)


def log_variances(
    measured: Distances,
    current: Floats,
    offset: Floats,
    covariates: list[Floats],
    neighbours: Integers,
    belief: Floats,
    rows: Integers,
) -> Floats:
    """The log of each unit's relative error variance (n,), by t regression on the units `rows`.

    `measured` holds the distances under the `current` log variances. The regression starts from `offset` and
    adds to `covariates` how large the errors of each unit's `neighbours` (n, k) are.
    """
    squared = measured.squared * np.exp(current)
    bounded = measured.weight() * squared / measured.observed * np.exp(-offset)
    nearby = ((belief * bounded)[neighbours].sum(axis=1) + np.median(bounded) + TINY) / (
        belief[neighbours].sum(axis=1) + 1
    )
    design = np.column_stack([np.log(nearby), *covariates])
    design = np.clip(design, *np.quantile(design[rows], COVARIATE_RANGE, axis=0))
    design -= design[rows].mean(axis=0)
    design = np.column_stack([np.ones(len(design)), design])

    degrees, p = measured.degrees, measured.observed[rows[0]]
    information = p * degrees / (2 * (degrees + p + 2))
    weighted = design[rows].T * belief[rows]
    covariance = np.linalg.pinv(weighted @ design[rows], rcond=1e-10, hermitian=True)
    fitted = current[rows]
    for _ in range(SCORING_STEPS):
        relative = squared[rows] * np.exp(-fitted)
        score = ((degrees + p) * relative / (degrees + relative) - p) / 2
        step = np.clip(score / information, -LARGEST_STEP, LARGEST_STEP)
        slopes = covariance @ (weighted @ (fitted - offset[rows] + step))
        fitted = offset[rows] + design[rows] @ slopes
    effect = design[:, 1:] @ slopes[1:]
    strength = information * belief[rows] @ effect[rows] ** 2
    effect *= max(0.0, 1 - LEAST_EVIDENCE * len(slopes) / (strength + TINY))
    result = offset + effect
    return np.clip(result - result[rows].mean(), -LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)
