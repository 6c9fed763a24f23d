"""Eigenvalues by cross-validation: the variance of held-out rows along the other rows' eigenvectors."""

import numpy as np
import pandas as pd

from vicinal.covariance.spectrum import ascending_with_sum, is_null
from vicinal.frames import Floats, Integers
from vicinal.weights.blocks import split_map

BLOCK_SPLITS = 3
RANDOM_FOLDS = 10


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
