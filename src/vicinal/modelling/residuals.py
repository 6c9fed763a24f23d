"""Moran tests of what a model leaves unexplained.

Residuals are no independent draws. Fitting ties them together along the predictors, which are clustered,
and the spread and skew of a rate's residual follow its place's size and fitted value. So they are shuffled
among places that are alike in both, and the predictors are taken out again (Freedman and Lane 1983).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.special import ndtr

from vicinal.data.codes import Reason
from vicinal.dependence.moments import MIN_UNITS, weight_sums
from vicinal.dependence.refits import batched_test
from vicinal.dependence.shuffles import Shuffles
from vicinal.dependence.sizes import narrow_bands, size_bands
from vicinal.frames import Flags, Floats, Integers

# A band of like size is cut by fitted value into at most so many strata, of at least so many places.
MOST_STRATA, LEAST_STRATUM = 10, 10
# This quantile of absolute residuals is so many standard deviations of Gaussian ones.
SPREAD_QUANTILE, SPREAD_DEVIATIONS = 0.8, 1.2816
LEAST_BAND = 40
ROUNDING = 1e-9

Test = dict[str, float | str]


def strata(sizes: Floats | None, fitted: Floats) -> Integers:
    """Groups of places of like size and fitted value, numbered from 0 without gaps."""
    bands = np.zeros(len(fitted), int) if sizes is None else narrow_bands(sizes)
    lengths = np.bincount(bands)[bands]
    ranks = pd.Series(fitted).groupby(bands).rank().to_numpy() - 0.5
    steps = ranks * np.clip(lengths // LEAST_STRATUM, 1, MOST_STRATA) // lengths
    return np.unique(bands * MOST_STRATA + steps, return_inverse=True)[1]


def spreads(residuals: Floats, sizes: Floats | None) -> Floats:
    """The robust standard deviation of the residuals of places of like size."""
    gaps = np.abs(residuals)
    usual = np.full(len(gaps), np.quantile(gaps, SPREAD_QUANTILE))
    if sizes is not None and (known := sizes > 0).sum() >= 2 * LEAST_BAND:
        logs = np.log(sizes[known])
        bands = size_bands(logs, int(min(len(logs) / LEAST_BAND, len(logs) ** (1 / 3))))
        by_band = pd.DataFrame({"size": logs, "gap": gaps[known]}).groupby(bands)
        middles, levels = (
            by_band["size"].median().to_numpy(),
            by_band["gap"].quantile(SPREAD_QUANTILE).to_numpy(),
        )
        # Below the smallest band, the variance that the largest lacks goes on growing as 1 / size.
        beyond = max(levels[0] ** 2 - levels[-1] ** 2, 0) * np.expm1(np.maximum(middles[0] - logs, 0))
        usual[known] = np.sqrt(np.interp(logs, middles, levels) ** 2 + beyond)
    return np.maximum(usual / SPREAD_DEVIATIONS, ROUNDING * gaps.mean())


@dataclass(frozen=True)
class ResidualTests:
    """Tests on one map and design. Islands help to fit, and have no link to add."""

    design: Floats
    weights: csr_array
    strata: Integers
    permutations: int
    seed: int

    @cached_property
    def linked(self) -> Flags:
        return np.diff(self.weights.indptr) > 0

    @cached_property
    def basis(self) -> Floats:
        return np.linalg.qr(self.design)[0]

    @cached_property
    def _local(self) -> tuple[Integers, csr_array]:
        """An order in which neighbours lie close in memory, and in it each pair of neighbours once."""
        links = self.weights + self.weights.T
        order = reverse_cuthill_mckee(links, symmetric_mode=True)
        return order, triu(links[order][:, order], format="csr")

    def shuffled(self, scores: Floats) -> Test:
        """Moran's I of what the design leaves of the scores, its mean over shuffles, and the p-value."""
        if self.linked.sum() < MIN_UNITS:
            return {"reason": Reason.ISLAND}
        order, pairs = self._local
        basis = self.basis[order]

        def unexplained(columns: Floats) -> Floats:
            fitted = basis @ (basis.T @ columns)
            return np.subtract(columns, fitted, out=fitted)

        left = unexplained(scores[order, None])
        if np.abs(left[self.linked[order]]).max() <= ROUNDING * np.abs(scores).max():
            return {"reason": Reason.CONSTANT}
        observed, shuffles = _moran(left, pairs), Shuffles.draw(len(left), self.seed, self.strata)
        tails, means = batched_test(
            lambda maps, _: _moran(unexplained(maps.T), pairs)[:, None],
            scores,
            observed,
            replace(shuffles, seats=shuffles.seats[order]),
            [self.permutations],
        )
        if tails.greater[0] == tails.less[0] == self.permutations:
            return {"reason": Reason.NO_VARIANCE}
        return {"statistic": observed[0], "expected": means[0], "p_value": tails.p_greater[0]}

    def cliff_ord(self, statistic: float) -> Test:
        """The test of least-squares residuals for Gaussian errors of one variance (Cliff and Ord 1972)."""
        (n, p), basis = self.basis.shape, self.basis
        lagged = (self.weights @ basis + self.weights.T @ basis) / 2
        inner = basis.T @ lagged
        squares = weight_sums(self.weights).s1 / 2 - 2 * (lagged**2).sum() + (inner**2).sum()
        mean = -np.trace(inner) / (n - p)
        variance = (2 * squares + np.trace(inner) ** 2) / ((n - p) * (n - p + 2)) - mean**2
        z_score = (statistic - mean) / np.sqrt(variance)
        return {"z_score": z_score, "p_normal": ndtr(-z_score)}


def _moran(columns: Floats, pairs: csr_array) -> Floats:
    """As in spdep's lm.morantest, n counts the places that have neighbours."""
    return np.einsum("ij,ij->j", columns, pairs @ columns) / np.einsum("ij,ij->j", columns, columns)
