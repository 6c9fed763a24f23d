"""The spatially smoothed MRCD of Puchhammer & Filzmoser (2023)."""

from dataclasses import dataclass
from itertools import groupby
from math import ceil

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from vicinal.data.codes import Reason
from vicinal.errors import InputError, NotApplicableError
from vicinal.frames import Floats, Integers
from vicinal.kernels import batches, map_threads
from vicinal.outliers.published.neighbourhoods import (
    BATCH_VALUES,
    Detection,
    Search,
    neighbours_of,
    squared_norms,
    standardised,
)
from vicinal.robust.blas import one_blas_thread
from vicinal.robust.concentration import SINGULAR, Subsets, inverse_roots, regularised
from vicinal.robust.fence import upper_fence
from vicinal.robust.mcd import FEWEST_ROWS, FRACTION, choose_shrinkage, consistency, mcd
from vicinal.robust.sampling import split_map
from vicinal.robust.starts import START_COUNT, start_distances

SMOOTHING = 0.5
SMALLEST_GROUP = 30
GROUP_ROWS_PER_VARIABLE = 2
# Every group borrows from every other, so a limit on their number keeps the work linear in the units.
MOST_SPLITS = 10
# Simultaneous steps can cycle.
MAX_STEPS = 30


@dataclass(frozen=True)
class _Batch:
    """Groups of one size, with one fit per group and run."""

    groups: list[int]
    subsets: Subsets
    factor: float
    shrinkage: Floats

    def scatters(self) -> Floats:
        p = self.subsets.centres.shape[1]
        covariances = self.subsets.covariances.reshape(-1, START_COUNT, p, p)
        return regularised(self.factor * covariances, self.shrinkage[:, None, None, None])

    def step(self, smoothed: Floats) -> bool:
        fits, p = self.subsets.fits, smoothed.shape[-1]
        self.subsets.measure(fits, smoothed[self.groups].reshape(-1, p, p))
        return bool(self.subsets.refit(fits).any())


@one_blas_thread()
def ssmrcd(
    values: Floats,
    points: Floats,
    k: int | None = None,
    groups: ArrayLike | None = None,
    search: Search = neighbours_of,
) -> Detection:
    """Score units by the squared distance to their most similar neighbour, under their region's scatter.

    `values` is (n, p) and complete; `points` is (n, d); `groups` (n,) labels the regions. By default the map
    is halved while each half keeps max(30, 2p) units, into at most 1,024 pieces.
    """
    z = standardised(values)
    members = _default_groups(points, z.shape[1]) if groups is None else _given_groups(groups, len(z))
    overall = mcd(z)
    whitened = (z - overall.centre) @ overall.whitener
    weights = _group_weights(np.array([points[units].mean(axis=0) for units in members]))
    roots = inverse_roots(smoothed_scatters(whitened, members, weights))
    neighbours = search(points, k)
    score = np.empty(len(z))
    for units, root in zip(members, roots, strict=True):
        differences = whitened[neighbours[units]] - whitened[units, None]
        score[units] = squared_norms(differences @ root.T).min(axis=1)
    return Detection.above(score, upper_fence(score))


def smoothed_scatters(whitened: Floats, members: list[Integers], weights: Floats) -> Floats:
    """Each group's scatter (g, p, p), half its own and half the others' by `weights` (g, g).

    Six runs of simultaneous C-steps start from different subsets; the smallest sum of determinants wins.
    """
    count, p = len(members), whitened.shape[1]
    opened = map_threads(lambda groups: _open(whitened, members, groups), _batches(members, p))
    mixing = (1 - SMOOTHING) * np.eye(count) + SMOOTHING * weights
    own, smoothed = np.empty((count, START_COUNT, p, p)), np.empty((count, START_COUNT, p, p))
    for _ in range(MAX_STEPS):
        for batch in opened:
            own[batch.groups] = batch.scatters()
        np.matmul(mixing, own.reshape(count, -1), out=smoothed.reshape(count, -1))
        if not any(map_threads(lambda batch: batch.step(smoothed), opened)):
            break
    log_determinants = np.concatenate([batch.subsets.log_determinants for batch in opened])
    return smoothed[:, logsumexp(log_determinants.reshape(count, START_COUNT), axis=0).argmin()]


def _default_groups(points: Floats, p: int) -> list[Integers]:
    members = split_map(points, MOST_SPLITS, max(SMALLEST_GROUP, GROUP_ROWS_PER_VARIABLE * p))
    if len(members) < 2:
        enough_units = len(points) >= 2 * SMALLEST_GROUP
        raise NotApplicableError(Reason.TOO_MANY_VARIABLES if enough_units else Reason.TOO_FEW_UNITS)
    return members


def _given_groups(groups: ArrayLike, n: int) -> list[Integers]:
    _, labels, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if labels.shape != (n,) or not 2 <= len(sizes) <= 2**MOST_SPLITS or sizes.min() < FEWEST_ROWS:
        raise InputError(
            f"Give each of the {n} units one group, with 2 to {2**MOST_SPLITS} groups in all and at least "
            f"{FEWEST_ROWS} units in each."
        )
    return np.split(labels.argsort(kind="stable"), sizes.cumsum()[:-1])


def _group_weights(centres: Floats) -> Floats:
    """Inverse distances between groups, with rows that sum to one."""
    lengths = np.sqrt(squared_norms(centres - centres[:, None]))
    weights = 1 / np.maximum(lengths / (lengths.max() or 1), SINGULAR)
    np.fill_diagonal(weights, 0)
    return weights / weights.sum(axis=1, keepdims=True)


def _batches(members: list[Integers], p: int) -> list[list[int]]:
    def size_of(group: int) -> int:
        return len(members[group])

    found = []
    for size, alike in groupby(sorted(range(len(members)), key=size_of), key=size_of):
        groups = list(alike)
        found += [groups[it] for it in batches(len(groups), START_COUNT * size * p, BATCH_VALUES)]
    return found


def _open(whitened: Floats, members: list[Integers], groups: list[int]) -> _Batch:
    """Give each group its shrinkage, and let the six runs cycle through the starts that it keeps."""
    samples = whitened[np.array([members[group] for group in groups])]
    count, n, p = samples.shape
    size = ceil(FRACTION * n)
    factor = consistency(size / n, p)
    starts = start_distances(samples)
    opening = Subsets(samples, starts, size).covariances.reshape(count, START_COUNT, p, p)
    shrinkage, kept = choose_shrinkage(factor * opening)
    turns = np.arange(START_COUNT) % kept.sum(axis=1, keepdims=True)
    chosen = np.take_along_axis(np.argsort(~kept, axis=1, kind="stable"), turns, axis=1)
    subsets = Subsets(samples, np.take_along_axis(starts, chosen[..., None], axis=1), size)
    return _Batch(groups, subsets, factor, shrinkage)
