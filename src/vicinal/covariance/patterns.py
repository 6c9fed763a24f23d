"""Orthonormal bases of spatial patterns, at a cost linear in the places.

Broad patterns are built on a bounded number of compact groups. Within groups, halves are contrasted.
"""

from dataclasses import dataclass
from math import ceil, log2
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from vicinal.frames import Flags, Floats, Integers
from vicinal.weights.adjacency import Adjacency

GROUP_SPLITS = 8
# How far likeness reaches in the fields that waves are made for, in gaps between groups.
REACHES = (1, 30)
JITTER, JITTER_SEED = 1e-9, 1


@dataclass(frozen=True)
class Patterns:
    """A map cut into m groups, which are consecutive in `order`."""

    order: Integers
    pieces: list[Integers]
    """The sizes of the groups, of their halves, and so on down to single places. Some may be zero."""
    adjacent: Flags
    """(m, m)."""
    waves: list[Floats]
    """Each (m, m) turns the groups' means into coefficients: one by links, and one for each of `REACHES`."""

    @classmethod
    def on(cls, points: Floats, adjacency: Adjacency) -> Self:
        order, pieces = _compact_order(points), [np.array([len(points)])]
        for _ in range(ceil(log2(len(points)))):
            pieces.append(np.column_stack([pieces[-1] // 2, pieces[-1] - pieces[-1] // 2]).ravel())
        pieces = pieces[min(GROUP_SPLITS, len(pieces) - 1) :]
        sizes = pieces[0][pieces[0] > 0]
        members = csr_array((np.ones(len(order)), (np.repeat(np.arange(len(sizes)), sizes), order)))
        links = (members @ adjacency.standardised("row") @ members.T).toarray()
        links += links.T
        centres, root = members @ points / sizes[:, None], np.sqrt(sizes)
        gaps, scales = cdist(centres, centres), np.outer(root, root)
        usual_gap = np.median(np.partition(gaps, 1)[:, 1]) or 1
        kernels = [(np.diag(links.sum(axis=1)) - links) / scales]
        kernels += [np.exp(-gaps / (reach * usual_gap)) * scales for reach in REACHES]
        centring = np.eye(len(sizes)) - scales / len(order)
        waves = [np.linalg.eigh(centring @ kernel @ centring).eigenvectors.T * root for kernel in kernels]
        # Ties to the nearest groups, and along the order, let every island join a region.
        adjacent = (links > 0) | (gaps <= np.partition(gaps, 2)[:, 2]) | np.eye(len(sizes), k=1, dtype=bool)
        return cls(order, pieces, (adjacent | adjacent.T) & ~np.eye(len(sizes), dtype=bool), waves)

    def split(self, rows: Floats) -> tuple[Floats, Floats]:
        """The groups' means (m, p), and the contrasts (n - m, p) between the halves of every piece."""
        sums, details = np.zeros((len(self.pieces[-1]), rows.shape[1])), [rows[:0]]
        sums[self.pieces[-1] > 0] = rows[self.order]
        for sizes in self.pieces[:0:-1]:
            both = sizes[::2] > 0
            left, right = sizes[::2][both, None], sizes[1::2][both, None]
            details.append(
                (sums[::2][both] / left - sums[1::2][both] / right) / np.sqrt(1 / left + 1 / right)
            )
            sums = sums[::2] + sums[1::2]
        filled = self.pieces[0] > 0
        return sums[filled] / self.pieces[0][filled, None], np.vstack(details)

    def regions(self, means: Floats, guides: slice) -> Floats:
        """The contrast at each step of joining the adjacent groups most alike in the columns `guides`."""
        sizes, means = self.pieces[0][self.pieces[0] > 0].astype(float), means.copy()
        costs = cdist(means[:, guides], means[:, guides], "sqeuclidean") / np.add.outer(1 / sizes, 1 / sizes)
        costs[~self.adjacent] = np.inf
        contrasts = np.empty_like(means[1:])
        for contrast in contrasts:
            kept, gone = divmod(int(costs.argmin()), len(sizes))
            contrast[:] = (means[kept] - means[gone]) / np.sqrt(1 / sizes[kept] + 1 / sizes[gone])
            sizes[kept] += sizes[gone]
            means[kept] += (means[gone] - means[kept]) * sizes[gone] / sizes[kept]
            around = np.flatnonzero(np.minimum(costs[kept], costs[gone]) < np.inf)
            squares = ((means[around, guides] - means[kept, guides]) ** 2).sum(axis=1)
            costs[kept, around] = costs[around, kept] = squares / (1 / sizes[kept] + 1 / sizes[around])
            costs[gone] = costs[:, gone] = costs[kept, kept] = np.inf
        return contrasts


def _compact_order(points: Floats) -> Integers:
    """An order whose halves, quarters and so on are compact."""
    centred = points - points.mean(axis=0)
    # The tree would move a split off the median to keep tied coordinates together.
    jitter = JITTER * (np.ptp(centred) or 1) * np.random.default_rng(JITTER_SEED).random(points.shape)
    return KDTree(centred + jitter, leafsize=1).indices
