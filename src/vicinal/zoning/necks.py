"""Splitting a long zone where it is narrow."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from vicinal.frames import Flags, Floats, Integers

# Halving a round zone cuts about half a link per neighbour of a place, times the root of the half's places.
ROUND = 0.55
# A neck is at most this share of that width.
NECK = 0.25
# A smaller share of a zone's places is a spur of it, and fewer places have no shape.
LEAST_SHARE, LEAST_PLACES = 0.15, 5
# Up to so many places, a dense matrix costs less than setting up a sparse solver.
MOST_DENSE = 200


def split(links: Integers, weights: Floats, least: float) -> Iterator[Integers]:
    """The positions in each part of a connected graph. Each is connected and weighs more than `least`.

    `links` (2, m) has each link once.
    """
    side = _beyond_neck(links, weights, least)
    if side is None:
        yield np.arange(len(weights))
        return
    for half in (side, ~side):
        for part in split(_among(links, half), weights[half], least):
            yield np.flatnonzero(half)[part]


def _beyond_neck(links: Integers, weights: Floats, least: float) -> Flags | None:
    """The narrowest cut across the zone's length, which is Fiedler's vector, if that cut is a neck."""
    n = len(weights)
    if n < 2 * LEAST_PLACES or weights.sum() <= 2 * least:
        return None
    order = np.argsort(_fiedler(links, n).round(9), kind="stable")
    first, last = np.sort(np.argsort(order)[links], axis=0)
    cut = (np.bincount(first, minlength=n) - np.bincount(last, minlength=n)).cumsum()[:-1]
    smaller, mass = np.minimum(np.arange(1, n), np.arange(n - 1, 0, -1)), weights[order].cumsum()[:-1]
    allowed = (smaller >= max(LEAST_PLACES, LEAST_SHARE * n)) & (
        np.minimum(mass, weights.sum() - mass) > least
    )
    widths = np.where(allowed, cut / (ROUND * links.size / n * np.sqrt(smaller)), np.inf)
    if widths.min() > NECK:
        return None
    side = np.isin(np.arange(n), order[: widths.argmin() + 1])
    # Scraps that the cut leaves on either side go to the part that they touch.
    side = _largest_piece(links, ~_largest_piece(links, side))
    return side if min(weights[side].sum(), weights[~side].sum()) > least else None


def _fiedler(links: Integers, n: int) -> Floats:
    """The Laplacian's second eigenvector, with a sign that does not depend on the solver."""
    start, diagonal = np.cos(np.arange(n)), np.tile(np.arange(n), (2, 1))
    cells = tuple(np.hstack([links, links[::-1], diagonal]))
    entries = np.append(np.full(links.size, -1.0), np.bincount(links.ravel(), minlength=n))
    if n <= MOST_DENSE:
        laplacian = np.zeros((n, n))
        laplacian[cells] = entries
        vector = eigh(laplacian, subset_by_index=(1, 1))[1][:, 0]
    else:
        levels, vectors = eigsh(csr_array((entries, cells)).T, 2, sigma=-1e-6, v0=start)
        vector = vectors[:, levels.argmax()]
    return vector if vector @ start > 0 else -vector


def _among(links: Integers, inside: Flags) -> Integers:
    return (inside.cumsum() - 1)[links[:, inside[links].all(axis=0)]]


def _largest_piece(links: Integers, inside: Flags) -> Flags:
    own, n = _among(links, inside), inside.sum()
    pieces = connected_components(csr_array((np.ones(own.shape[1]), tuple(own)), (n, n)), directed=False)[1]
    largest = inside.copy()
    largest[inside] = pieces == np.bincount(pieces).argmax()
    return largest
