"""Whether a Gaussian p-value can be trusted, judged from the statistic's permutation draws."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtr, ndtri

from vicinal.data.codes import Reason
from vicinal.errors import InputError, suggestion
from vicinal.frames import Floats

TOLERABLE_GAP = 0.5
# The gap of B Gaussian draws is about 3 / sqrt(B), which must stay well under the tolerable gap.
FEWEST_DRAWS = 999
CONFIDENCE = 0.95
KOLMOGOROV_QUANTILE = 1.36
ALTERNATIVES = ("greater", "less", "two-sided")
NUMBERS = ["gap", "real_size", "low", "high", "kolmogorov", "kolmogorov_margin"]


def null_check(
    draws: pd.DataFrame | ArrayLike, alpha: float = 0.01, alternative: str = "greater"
) -> pd.DataFrame:
    """How far a statistic's null distribution is from a bell curve, and what that does to its test.

    `draws` is (B,) or (B, variables), on any scale; take B >= 9,999. The test that is checked standardises
    the statistic by the mean and variance of its draws, as Moran's randomisation test does.
    `alternative` is its tail: `greater`, `less` or `two-sided`.

    Returns a row per variable: `draws`, the normal `gap`, the `real_size` of the Gaussian test at level
    `alpha` with its 95% Clopper-Pearson interval (`low`, `high`), the `kolmogorov` distance with its 95%
    `kolmogorov_margin`, a `warning` where the gap exceeds 0.5, and a `reason` where nothing is known.

    >>> null_check(np.random.default_rng(1).exponential(size=9999))["warning"].item()
    True
    """
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}.")
    if alternative not in ALTERNATIVES:
        raise InputError(f"There is no alternative {alternative!r}. {suggestion(alternative, ALTERNATIVES)}")
    frame = pd.DataFrame(draws, dtype=np.float64)
    rows = [_check(name, column.to_numpy(), alpha, alternative) for name, column in frame.items()]
    table = pd.DataFrame(rows, columns=["variable", "draws", *NUMBERS, "reason"])
    table = table.astype({"draws": int, **dict.fromkeys(NUMBERS, float), "reason": str})
    table.insert(len(table.columns) - 1, "warning", table["gap"] > TOLERABLE_GAP)
    return table


def _check(variable: Hashable, draws: Floats, alpha: float, alternative: str) -> dict[str, object]:
    draws = draws[np.isfinite(draws)]
    size = len(draws)
    row = {"variable": variable, "draws": size}
    if size < FEWEST_DRAWS:
        return row | {"reason": (Reason.TOO_FEW_DRAWS if size else Reason.MISSING).value}
    if np.isclose(draws.min(), draws.max(), rtol=1e-12, atol=0):
        return row | {"reason": Reason.CONSTANT.value}
    scores = sorted_scores(draws)
    rejected = _rejections(scores, alpha, alternative)
    tail = (1 - CONFIDENCE) / 2
    excess = np.arange(1, size + 1) / size - ndtr(scores)
    return row | {
        "gap": gap_of_scores(scores),
        "real_size": rejected / size,
        "low": betaincinv(rejected, size - rejected + 1, tail) if rejected else 0.0,
        "high": betaincinv(rejected + 1, size - rejected, 1 - tail) if rejected < size else 1.0,
        "kolmogorov": max(excess.max(), 1 / size - excess.min()),
        "kolmogorov_margin": KOLMOGOROV_QUANTILE / np.sqrt(size),
        "reason": "",
    }


def _rejections(scores: Floats, alpha: float, alternative: str) -> int:
    if alternative == "two-sided":
        return int(np.count_nonzero(np.abs(scores) >= -ndtri(alpha / 2)))
    return int(np.count_nonzero((scores if alternative == "greater" else -scores) >= -ndtri(alpha)))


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
    """The normal gap of sorted scores: twice the Wasserstein distance to the zero-bias law (Goldstein 2007).

    That is 2 ∫ |F(t) - E[Z (Z - t); Z <= t]| dt, whose integrand is linear between the scores.
    """
    level = np.cumsum(1 - scores**2)[:-1] / len(scores)
    slope = np.cumsum(scores)[:-1] / len(scores)
    return float(2 * np.diff(scores) @ mean_absolute(level + slope * scores[:-1], level + slope * scores[1:]))
