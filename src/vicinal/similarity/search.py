"""Nearest rows in many dimensions, where a k-d tree prunes little and its leaves must be cheap to scan.

Rows are cut into the leaves of a k-d tree. A leaf of queries visits the leaves nearest first, and each query
scans those whose box could hold a nearer row. All loops over a leaf vectorise, in single precision.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import kernel, map_threads

LEAF = 128
# A query scans at most this many leaves, which keeps the time near linear however little the boxes prune.
MOST_LEAVES = 512
LEAVES_PER_TASK = 16
Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Nearest:
    rows: Integers
    """(n, k), the nearest first and among equals the earliest; -1 where candidates ran out."""
    distances: Floats
    exact: Flags
    """(n,): whether every candidate that was not scanned is proven to be further."""


def nearest(points: Floats, k: int, asking: Flags, offered: Flags, most_leaves: int = MOST_LEAVES) -> Nearest:
    """For each `asking` row of `points` (n, p), the `k` nearest other rows among the `offered`.

    >>> everyone = np.ones(3, bool)
    >>> nearest(np.array([[0.0], [1.0], [3.0]]), 1, everyone, everyone).rows.ravel().tolist()
    [1, 0, 1]
    """
    n, p = points.shape
    # The scan takes four columns at a time.
    singles = np.zeros((n, p + -p % 4), np.float32)
    singles[:, :p] = points
    rows, squares, exact = np.full((n, k), -1), np.full((n, k), np.inf, np.float32), np.ones(n, bool)
    members, leaves = _leaves(singles, offered)
    low, high, centres = np.nanmin(leaves, axis=2), np.nanmax(leaves, axis=2), np.nanmean(leaves, axis=2)
    askers, queries = (members, leaves) if np.array_equal(asking, offered) else _leaves(singles, asking)

    def search(first: int) -> None:
        for at in range(first, min(first + LEAVES_PER_TASK, len(askers))):
            offsets = centres - np.nanmean(queries[at], axis=1)
            visits = np.einsum("ij,ij->i", offsets, offsets).argsort(kind="stable")
            tree = members, leaves, low, high
            _search(askers[at], queries[at], singles, *tree, visits, most_leaves, rows, squares, exact)

    map_threads(search, range(0, len(askers), LEAVES_PER_TASK))
    return Nearest(rows, np.where(rows < 0, np.nan, np.sqrt(squares, dtype=float)), exact)


def _leaves(points: Singles, chosen: Flags) -> tuple[Integers, Singles]:
    """Each leaf's ascending rows (leaves, LEAF) and points (leaves, p, LEAF). -1 and NaN pad the last."""
    order = np.flatnonzero(chosen)
    pending = [order]
    while pending:
        part = pending.pop()
        if len(part) <= LEAF:
            part.sort()
            continue
        widest = points[part[:: len(part) // LEAF]].var(axis=0).argmax()
        part[:] = part[points[part, widest].argsort(kind="stable")]
        half = (len(part) + LEAF) // (2 * LEAF) * LEAF
        pending += [part[:half], part[half:]]
    members = np.append(order, np.full(-len(order) % LEAF, -1)).reshape(-1, LEAF)
    leaves = points[members]
    leaves[members < 0] = np.nan
    return members, np.ascontiguousarray(leaves.transpose(0, 2, 1))


@kernel(fastmath={"contract"})
def _search(
    askers: Integers,
    queries: Singles,
    points: Singles,
    members: Integers,
    leaves: Singles,
    low: Singles,
    high: Singles,
    visits: Integers,
    most_leaves: int,
    rows: Integers,
    squares: Singles,
    exact: Flags,
) -> None:
    """Fill in `rows`, `squares` and `exact` for one leaf of queries."""
    p, width = queries.shape
    last, zero = rows.shape[1] - 1, np.float32(0)
    to_box, to_row = np.empty(width, np.float32), np.empty(width, np.float32)
    bounds, scanned = np.full(width, np.inf, np.float32), np.zeros(width, np.int64)
    for leaf in visits:
        # Summed in the order of `to_row`, so that rounding cannot lift it above any of those.
        for i in range(width):
            to_box[i] = zero
        for j in range(p):
            start, end = low[leaf, j], high[leaf, j]
            for i in range(width):
                gap = max(start - queries[j, i], queries[j, i] - end, zero)
                to_box[i] += gap * gap
        for i in range(width):
            if to_box[i] > bounds[i] or askers[i] < 0:
                continue
            own, bound = askers[i], bounds[i]
            if to_box[i] == bound and members[leaf, 0] > rows[own, last]:
                continue
            if scanned[i] == most_leaves:
                exact[own], bounds[i] = False, -1
                continue
            scanned[i] += 1
            for m in range(width):
                to_row[m] = zero
            for j in range(0, p, 4):
                w, x, y, z = points[own, j], points[own, j + 1], points[own, j + 2], points[own, j + 3]
                for m in range(width):
                    a, b = leaves[leaf, j, m] - w, leaves[leaf, j + 1, m] - x
                    c, d = leaves[leaf, j + 2, m] - y, leaves[leaf, j + 3, m] - z
                    to_row[m] = to_row[m] + a * a + b * b + c * c + d * d
            hits = np.int32(0)
            for m in range(width):
                hits = np.int32(hits + (to_row[m] <= bound))
            if hits:
                for m in range(width):
                    if to_row[m] <= squares[own, last] and members[leaf, m] != own:
                        _insert(rows, squares, own, members[leaf, m], to_row[m])
                bounds[i] = squares[own, last]


@kernel()
def _insert(rows: Integers, squares: Singles, own: int, row: int, square: float) -> None:
    k = at = rows.shape[1]
    while at and (square, row) < (squares[own, at - 1], rows[own, at - 1]):
        at -= 1
        if at + 1 < k:
            rows[own, at + 1], squares[own, at + 1] = rows[own, at], squares[own, at]
    if at < k:
        rows[own, at], squares[own, at] = row, square
