"""Cleaning eigenvalues, by closed-form rules or by cross-validation, and the spectrum of pure noise.

Eigenvalues are ascending. `n` is the degrees of freedom: the rows, less one if they were centred.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import isotonic_regression

from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.sampling import split_map

# An eigenvalue below this share of the largest counts as zero.
ZERO = 1e-10
BANDWIDTH_EXPONENT = 0.35
# With fewer eigenvalues, extrapolating to the real axis gains little, and the published formula is kept.
EXTRAPOLATE_FROM = 30
# The nearer of the two offsets that it starts from, in bandwidths.
NEARER_OFFSET = 1.5
DENSITY_POINTS = 200
BLOCK_SPLITS = 3
RANDOM_FOLDS = 10


def is_null(eigenvalues: Floats) -> Flags:
    return eigenvalues <= ZERO * eigenvalues[-1]


def stieltjes(eigenvalues: Floats, n: int, z: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """G(z) = sum of 1 / (z - eigenvalue), over n and not over p, for each of `z` (m,)."""
    return (1 / (z[:, None] - eigenvalues)).sum(axis=1) / n


def rie(eigenvalues: Floats, n: int) -> Floats:
    """The rotationally invariant estimator of Ledoit & Péché (2011), with the same sum.

    The offset from the real axis is proportional to each eigenvalue, which makes this the quadratic-inverse
    shrinkage of Ledoit & Wolf (2022). An offset also blurs the spectrum, so from 30 variables on, G is
    extrapolated to the real axis from two offsets. The estimator is unreliable for p near n.

    >>> rie(np.array([0.5, 1, 2, 4]), n=20).round(3).tolist()
    [0.786, 1.234, 2.073, 3.408]
    """
    p = len(eigenvalues)
    q = p / n
    bandwidth = (min(q, 1 / q) ** 2 / p) ** BANDWIDTH_EXPONENT
    # For p > n the sums run over the eigenvalues that are not zero, and the term 1 - q drops out.
    positive = np.maximum(eigenvalues[-n:] / eigenvalues[-1], ZERO)
    if p > n:
        positive = positive[~is_null(positive)]
        n = len(positive)

    def at(offset: float) -> NDArray[np.complex128]:
        return stieltjes(positive, n, positive * (1 + 1j * offset * bandwidth))

    transform = at(1) if p < EXTRAPOLATE_FROM else 2 * at(NEARER_OFFSET) - at(2 * NEARER_OFFSET)
    cleaned = positive / np.abs(max(1 - q, 0) + positive * transform) ** 2
    if p > n:
        cleaned = np.concatenate([np.full(p - n, 1 / ((p / n - 1) * np.mean(1 / positive))), cleaned])
    return ascending_with_sum(cleaned, eigenvalues.sum())


def ascending_with_sum(values: Floats, total: float) -> Floats:
    """The nearest non-decreasing sequence, rescaled to sum to `total`."""
    ascending = isotonic_regression(values).x
    return ascending * (total / ascending.sum())


def linear_shrinkage(eigenvalues: Floats, centred: Floats) -> Floats:
    """Move the eigenvalues of `centred` rows (n, p) towards their mean, as far as Ledoit & Wolf (2004) do."""
    rows = len(centred)
    norms = np.einsum("ij,ij->i", centred, centred)
    spectrum = eigenvalues * (norms.mean() / eigenvalues.sum())
    spread = np.sum((spectrum - spectrum.mean()) ** 2)
    noise = (np.mean(norms**2) - np.sum(spectrum**2)) / rows
    intensity = 1.0 if noise >= spread else noise / spread
    return (1 - intensity) * eigenvalues + intensity * eigenvalues.mean()


def clipping(eigenvalues: Floats, n: int) -> Floats:
    """Average the eigenvalues that pure noise could give (Laloux et al. 1999)."""
    noise = eigenvalues < eigenvalues.mean() * noise_edges(len(eigenvalues) / n)[1]
    return np.where(noise, eigenvalues[noise].mean(), eigenvalues)


def noise_edges(q: float) -> tuple[float, float]:
    """The range of the non-zero sample eigenvalues of independent unit variables, for q = p / n."""
    return (1 - q**0.5) ** 2, (1 + q**0.5) ** 2


def marchenko_pastur(q: float) -> tuple[Floats, Floats]:
    """Points across `noise_edges` and the density there, whose integral is min(1, 1 / q)."""
    lower, upper = noise_edges(q)
    x = lower + (upper - lower) * np.sin(np.linspace(0, np.pi / 2, DENSITY_POINTS)) ** 2
    # At q = 1 the density has a pole at zero.
    x = x[x > 0]
    return x, np.sqrt(np.maximum((upper - x) * (x - lower), 0)) / (2 * np.pi * q * x)


def spatial_blocks(points: Floats) -> list[Integers]:
    """Eight compact blocks, so that few held-out rows have a neighbour among the training rows."""
    return split_map(points, BLOCK_SPLITS)


def hashed_folds(ids: pd.Index) -> list[Integers]:
    """Ten folds of equal size that look random, and depend on nothing but the identifiers."""
    order = pd.util.hash_array(ids.map(str).to_numpy(dtype=object), categorize=False).argsort(kind="stable")
    return [np.sort(order[first::RANDOM_FOLDS]) for first in range(min(RANDOM_FOLDS, len(ids)))]


def cross_validated(centred: Floats, folds: list[Integers]) -> Floats:
    """Ascending eigenvalues for the covariance of `centred` rows (n, p), with the sample's trace."""
    n, p = centred.shape
    sums, products = np.empty((len(folds), p)), np.empty((len(folds), p, p))
    for place, fold in enumerate(folds):
        rows = centred[fold]
        sums[place], products[place] = rows.sum(axis=0), rows.T @ rows
    totals = np.zeros(p)
    for place, fold in enumerate(folds):
        others = np.arange(len(folds)) != place
        count = n - len(fold)
        mean = sums[others].sum(axis=0) / count
        variances, axes = np.linalg.eigh(products[others].sum(axis=0) - count * np.outer(mean, mean))
        held_out = (centred[fold] - mean) @ axes
        squares = np.einsum("ij,ij->j", held_out, held_out)
        # The basis of the null space is arbitrary.
        null = is_null(variances)
        if null.any():
            squares[null] = squares[null].mean()
        totals += squares
    return ascending_with_sum(totals, np.trace(products.sum(axis=0)) / (n - 1))
