"""Splitting a long zone where it is narrow."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import connected_components, laplacian
from scipy.sparse.linalg import eigsh

from vicinal.frames import Flags, Floats, Integers

# Halving a round zone cuts about half a link per neighbour of a place, times the root of the half's places.
ROUND = 0.55
# A neck is at most this share of that width.
NECK = 0.25
# A smaller share of a zone's places is a spur of it, and fewer places have no shape.
LEAST_SHARE, LEAST_PLACES = 0.15, 5


def split(links: csr_array, weights: Floats, least: float) -> Iterator[Integers]:
    """The positions in each part of a connected graph. Each is connected and weighs more than `least`."""
    side = _beyond_neck(links, weights, least)
    if side is None:
        yield np.arange(len(weights))
        return
    for half in (np.flatnonzero(side), np.flatnonzero(~side)):
        for part in split(links[half][:, half], weights[half], least):
            yield half[part]


def _beyond_neck(links: csr_array, weights: Floats, least: float) -> Flags | None:
    """The narrowest cut across the zone's length, which is Fiedler's vector, if that cut is a neck."""
    n = len(weights)
    if n < 2 * LEAST_PLACES or weights.sum() <= 2 * least:
        return None
    levels, vectors = eigsh(laplacian(links).tocsc(), 2, sigma=-1e-6, v0=np.cos(np.arange(n)))
    order = np.argsort(vectors[:, levels.argmax()].round(9), kind="stable")
    first, last = np.sort(np.argsort(order)[np.array(triu(links).nonzero())], axis=0)
    cut = (np.bincount(first, minlength=n) - np.bincount(last, minlength=n)).cumsum()[:-1]
    smaller, mass = np.minimum(np.arange(1, n), np.arange(n - 1, 0, -1)), weights[order].cumsum()[:-1]
    allowed = (smaller >= max(LEAST_PLACES, LEAST_SHARE * n)) & (
        np.minimum(mass, weights.sum() - mass) > least
    )
    widths = np.where(allowed, cut / (ROUND * links.nnz / n * np.sqrt(smaller)), np.inf)
    if widths.min() > NECK:
        return None
    side = np.isin(np.arange(n), order[: widths.argmin() + 1])
    # Scraps that the cut leaves on either side go to the part that they touch.
    side = _largest_piece(links, ~_largest_piece(links, side))
    return side if min(weights[side].sum(), weights[~side].sum()) > least else None


def _largest_piece(links: csr_array, inside: Flags) -> Flags:
    pieces = connected_components(links[inside][:, inside], directed=False)[1]
    largest = inside.copy()
    largest[inside] = pieces == np.bincount(pieces).argmax()
    return largest
