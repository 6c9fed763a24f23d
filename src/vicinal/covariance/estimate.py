"""One cleaned matrix from one set of complete rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from vicinal.covariance.spectrum import ZERO, clipping, is_null, linear_shrinkage, rie
from vicinal.covariance.validation import cross_validated, hashed_folds, spatial_blocks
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
    """Clean `sample` by one of `METHODS`. Cross-validation uses `points` (n, d), or without them `ids`."""
    check_method(method)
    rows, eigenvalues = sample.rows, sample.eigenvalues
    if method == "sample":
        return Estimate(sample, eigenvalues, method)
    if method == "linear":
        cleaned = linear_shrinkage(eigenvalues, rows)
    elif method == "clipping":
        cleaned = clipping(eigenvalues, len(rows) - 1)
    elif method == "rie" and not sample.is_nearly_square:
        cleaned = rie(eigenvalues, len(rows) - 1)
    elif points is None:
        method, cleaned = "random_folds", cross_validated(rows, hashed_folds(ids))
    else:
        method, cleaned = "blocked", cross_validated(rows, spatial_blocks(points))
    return Estimate(sample, np.maximum(cleaned, ZERO * cleaned[-1]), method)


def unit_diagonal(matrix: Floats) -> Floats:
    scales = np.sqrt(np.diagonal(matrix))
    correlation = np.clip(matrix / np.outer(scales, scales), -1, 1)
    np.fill_diagonal(correlation, 1)
    return correlation
