"""The parts of an index on one scale, with the noise in each value."""

from collections.abc import Hashable

import numpy as np
from scipy.special import ndtri

from vicinal.data.dataset import Dataset
from vicinal.frames import Floats

# No value counts for more than this many standard deviations.
LARGEST_SCORE = 3.0
# The scale is curved, so noise is measured over this many standard errors.
REACH = 2.0


def normal_scores(values: Floats, among: Floats) -> Floats:
    """The normal quantile of each value's mid-rank `among` sorted ones. Gaps stay gaps."""
    # Searches in rising order stay within the cache.
    order, below = values.argsort(axis=None), np.empty(values.shape)
    below.flat[order] = sum(among.searchsorted(values.take(order), side) for side in ("left", "right")) / 2
    scores = np.clip(ndtri((below + 0.5) / (len(among) + 1)), -LARGEST_SCORE, LARGEST_SCORE)
    return np.where(np.isnan(values), np.nan, scores)


def scored(dataset: Dataset, name: Hashable, values: Floats) -> tuple[Floats, Floats]:
    """The normal scores of a variable's `values`, and their standard errors: 0 for an exact value."""
    among = np.sort(values[~np.isnan(values)])
    scores = normal_scores(values, among)
    ends = normal_scores(_plausible(dataset, name, values), among)
    return scores, np.nan_to_num(np.abs(ends - scores).max(axis=0)) / REACH


def _plausible(dataset: Dataset, name: Hashable, values: Floats) -> Floats:
    """(2, n): `REACH` standard errors either way. Counts get Wilson's bounds, which leave a zero in doubt."""
    sides = np.array([[-REACH], [REACH]])
    if name in dataset.errors and dataset.errors[name].notna().any():
        errors = dataset.errors[name]
        return values + sides * errors.fillna(errors.median()).to_numpy()
    if name not in dataset.models:
        return np.array([values, values])
    bases = dataset.bases[name].where(dataset.bases[name] > 0).to_numpy()
    counts = np.maximum(dataset.counts[name].to_numpy(), 0)
    is_share = dataset.models[name] == "share"
    variances = counts * np.maximum(1 - is_share * counts / bases, 0)
    ends = counts + REACH**2 / 2 + sides * np.sqrt(variances + REACH**2 / 4)
    return dataset.variables["scale"][name] * ends / (bases + is_share * REACH**2)
