"""One cleaned matrix from one set of complete rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vicinal.covariance.spectrum import (
    ZERO,
    ascending_with_sum,
    clipping,
    cross_validated,
    hashed_folds,
    is_null,
    linear_shrinkage,
    rie,
    spatial_blocks,
)
from vicinal.errors import InputError, suggestion
from vicinal.frames import Flags, Floats

METHODS = ("blocked", "rie", "linear", "clipping", "sample")
# The RIE's smallest eigenvalues are too small when p / n is near one. On small tables, where p and n differ
# by less than SMALL_GAP, that holds over a wider range.
NEAR_SQUARE = (0.9, 1.1)
NEAR_SQUARE_IF_SMALL = (0.45, 1.5)
SMALL_GAP = 60
# A variable takes part in an exact relation if this much of it lies in the null space.
NULL_SHARE = 1e-8
# A cell is wild beyond this many standard deviations.
WILD = 5
FEWEST_TO_TAME = 10


@dataclass(frozen=True)
class Sample:
    """Centred and scaled rows (n, p), the scales (p,), and the ascending spectrum of their covariance."""

    rows: Floats
    scales: Floats
    eigenvalues: Floats
    axes: Floats

    @property
    def ratio(self) -> float:
        """p over the degrees of freedom."""
        return self.rows.shape[1] / (len(self.rows) - 1)

    @property
    def is_nearly_square(self) -> bool:
        n, p = len(self.rows) - 1, self.rows.shape[1]
        low, high = NEAR_SQUARE_IF_SMALL if abs(n - p) < SMALL_GAP else NEAR_SQUARE
        return low < self.ratio < high

    @property
    def redundant(self) -> Flags:
        """The variables in exact linear relations. With p >= n all would be, so none is named."""
        null_space = self.axes[:, is_null(self.eigenvalues)]
        return ((null_space**2).sum(axis=1) > NULL_SHARE) & (self.ratio <= 1)


@dataclass(frozen=True)
class Estimate:
    """The sample's eigenvectors with new ascending eigenvalues, and the rule that gave them."""

    sample: Sample
    eigenvalues: Floats
    estimator: str

    @property
    def matrix(self) -> Floats:
        """On the scale of the sample's rows."""
        root = self.sample.axes * np.sqrt(self.eigenvalues)
        return root @ root.T

    @property
    def correlation(self) -> Floats:
        return unit_diagonal(self.matrix)

    @property
    def partial_correlation(self) -> Floats:
        """The correlation of each pair with all other variables held fixed; NaN if the matrix is singular."""
        if is_null(self.eigenvalues).any():
            return np.full(self.sample.axes.shape, np.nan)
        root = self.sample.axes / np.sqrt(self.eigenvalues)
        partial = -unit_diagonal(root @ root.T)
        np.fill_diagonal(partial, 1)
        return partial

    @property
    def loadings(self) -> Floats:
        """The correlation (p, p) of each variable with each component, largest first."""
        loadings = (self.sample.axes * np.sqrt(self.eigenvalues))[:, ::-1]
        loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
        # Rounding must not choose the sign when two loadings are opposite.
        strongest = np.abs(loadings).round(9).argmax(axis=0)
        return loadings * np.sign(loadings[strongest, np.arange(len(loadings))])


def sample_of(values: Floats, standardise: bool = True) -> Sample:
    """Each variable of `values` (n, p) gets its own scale, or without `standardise` all get the same."""
    rows = values - values.mean(axis=0)
    # Dividing by the range first keeps squares finite.
    scales = np.ptp(rows, axis=0) if standardise else np.full(rows.shape[1], np.ptp(rows))
    rows /= np.where(scales == 0, 1, scales)
    if standardise:
        deviations = np.sqrt(np.einsum("ij,ij->j", rows, rows) / (len(rows) - 1))
        rows /= np.where(deviations == 0, 1, deviations)
        scales *= deviations
    eigenvalues, axes = np.linalg.eigh(rows.T @ rows / (len(rows) - 1))
    return Sample(rows, scales, np.maximum(eigenvalues, 0), axes)


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"There is no covariance method {method!r}. {suggestion(str(method), METHODS)}")


def estimate(sample: Sample, method: str, ids: pd.Index, points: Floats | None) -> Estimate:
    """Clean `sample` by one of `METHODS`. Blocks come from `points` (n, d), and random folds from `ids`."""
    check_method(method)
    eigenvalues, n = sample.eigenvalues, len(sample.rows) - 1
    if method == "sample":
        return Estimate(sample, eigenvalues, method)
    if method == "linear":
        cleaned = _learnt(sample, lambda tame: linear_shrinkage(tame.eigenvalues, tame.rows))
    elif method == "clipping":
        cleaned = clipping(eigenvalues, n)
    elif method == "rie" and not sample.is_nearly_square:
        cleaned = rie(eigenvalues, n)
    else:
        if method == "blocked" and points is not None:
            folds = spatial_blocks(points)
        else:
            method, folds = "random_folds", hashed_folds(ids)
        cleaned = _learnt(sample, lambda tame: cross_validated(tame.rows, folds))
    return Estimate(sample, np.maximum(cleaned, ZERO * cleaned[-1]), method)


def _learnt(sample: Sample, rule: Callable[[Sample], Floats]) -> Floats:
    """Clean as `rule` does without the wild cells, one of which would make everything look like noise."""
    rows, n = sample.rows, len(sample.rows)
    totals = np.einsum("ij,ij->j", rows, rows)
    # Each cell is held against the spread of the rest of its column.
    wild = rows**2 > totals * WILD**2 / (n - 1 + WILD**2)
    if n < FEWEST_TO_TAME or not wild.any():
        return rule(sample)
    tamed = np.where(wild, np.median(rows, axis=0), rows)
    tamed = np.where(np.ptp(tamed, axis=0) > 0, tamed - tamed.mean(axis=0), rows)
    tamed *= np.sqrt(totals / np.einsum("ij,ij->j", tamed, tamed))
    eigenvalues, axes = np.linalg.eigh(tamed.T @ tamed / (n - 1))
    tame = Sample(tamed, sample.scales, np.maximum(eigenvalues, 0), axes)
    trace = sample.eigenvalues.sum()
    cleaned = np.interp(sample.eigenvalues, [*tame.eigenvalues, trace], [*rule(tame), trace])
    return ascending_with_sum(cleaned, trace)


def unit_diagonal(matrix: Floats) -> Floats:
    scales = np.sqrt(np.diagonal(matrix))
    correlation = np.clip(matrix / np.outer(scales, scales), -1, 1)
    np.fill_diagonal(correlation, 1)
    return correlation
