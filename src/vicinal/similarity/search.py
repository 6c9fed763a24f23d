"""Nearest rows in many dimensions, where a k-d tree prunes little and its leaves must be cheap to scan.

Rows are cut into the leaves of a k-d tree. A leaf of queries visits the leaves nearest first, and each query
scans those whose box could hold a nearer row. All loops over a leaf vectorise, in single precision.
"""

from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from vicinal.frames import Flags, Floats, Integers
from vicinal.kernels import kernel, map_threads

LEAF = 128
# A query scans at most this many leaves, and a leaf of queries measures at most so many boxes. That keeps the
# time near linear however little the boxes prune.
MOST_LEAVES, MOST_BOXES = 512, 2048
# Queries share this many scans for proofs. Once its part is spent, a query scans only boxes within this share
# of its squared bound: most boxes are further off, and those hold hardly any nearer row.
PROOF_SCANS, REACH = 2**27, 0.4
LEAVES_PER_TASK = 16
# Columns summed in registers at once, and rows whose flags share a word.
COLUMNS, WORD = 16, 64
Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Nearest:
    rows: Integers
    """(n, k), the nearest first and among equals the earliest; -1 where candidates ran out."""
    distances: Floats
    exact: Flags
    """(n,): whether every candidate that was not scanned is proven to be further."""


def nearest(points: Floats, k: int, asking: Flags, offered: Flags) -> Nearest:
    """For each `asking` row of `points` (n, p), the `k` nearest other rows among the `offered`.

    >>> everyone = np.ones(3, bool)
    >>> nearest(np.array([[0.0], [1.0], [3.0]]), 1, everyone, everyone).rows.ravel().tolist()
    [1, 0, 1]
    """
    n, p = points.shape
    singles = np.zeros((n, p + -p % COLUMNS), np.float32)
    singles[:, :p] = points
    rows, squares, exact = np.full((n, k), -1), np.full((n, k), np.inf, np.float32), np.ones(n, bool)
    members, leaves = _leaves(singles, offered)
    low, high = np.fmin.reduce(leaves, axis=2), np.fmax.reduce(leaves, axis=2)
    askers, queries = (members, leaves) if np.array_equal(asking, offered) else _leaves(singles, asking)
    boxes = np.stack([np.fmin.reduce(queries, axis=2), np.fmax.reduce(queries, axis=2)], axis=1)
    centres, own_centres = (np.nanmean(it[:, :p], axis=2) for it in (leaves, queries))
    centres, numbers = centres.T.copy(), np.arange(len(leaves))
    reach = np.full(MOST_LEAVES + 1, REACH, np.float32)
    reach[: PROOF_SCANS // members.size], reach[-1] = 1, np.nan

    def search(first: int) -> None:
        for at in range(first, min(first + LEAVES_PER_TASK, len(askers))):
            offsets = centres - own_centres[at, :, None]
            # Positive floats sort as their bits do, and a plain sort is much faster than a stable one.
            keys = np.einsum("ij,ij->j", offsets, offsets).view(np.int32).astype(np.int64) << 32 | numbers
            visits = np.sort(keys) & 0xFFFFFFFF
            tree = members, leaves.ravel(), low, high, visits
            _search(
                askers[at], queries[at].ravel(), boxes[at], *tree, reach, MOST_BOXES, rows, squares, exact
            )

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
    box: Singles,
    members: Integers,
    leaves: Singles,
    low: Singles,
    high: Singles,
    visits: Integers,
    reach: Singles,
    most_boxes: int,
    rows: Integers,
    squares: Singles,
    exact: Flags,
) -> None:
    """Fill in `rows`, `squares` and `exact` for one leaf of queries. `queries` and `leaves` are flat.

    After s scans a query looks as far as `reach[s]` times its bound; NaN ends it. Distances to boxes are
    summed in the order of those to rows, so that rounding cannot lift them above any of those.
    """
    # Unsigned positions spare the test for negative ones, which would stop vectorisation.
    p, size, columns, word = np.uint64(box.shape[1]), np.uint64(LEAF), np.uint64(COLUMNS), np.uint64(WORD)
    last, zero, one, far = rows.shape[1] - 1, np.float32(0), np.uint64(1), np.float32(np.inf)
    to_box, to_row = np.empty(LEAF, np.float32), np.empty(LEAF, np.float32)
    limits, passed = np.empty(LEAF, np.float32), np.empty(LEAF, np.float32)
    scanned, measured, unmeasured = np.empty(LEAF, np.int64), 0, far
    for i in range(size):
        limits[i], scanned[i], passed[i] = far if askers[i] >= 0 else -far, 0, far
    for leaf in visits:
        apart, hits = zero, np.int32(0)
        for j in range(p):
            gap = _larger(_larger(low[leaf, j] - box[1, j], box[0, j] - high[leaf, j]), zero)
            apart += gap * gap
        for i in range(size):
            hits = np.int32(hits + (apart <= limits[i]))
        if not hits or measured == most_boxes:
            unmeasured = min(unmeasured, apart)
            continue
        measured += 1
        for block in range(p // columns):
            for i in range(size):
                total = to_box[i] if block else zero
                for step in range(columns):
                    column = block * columns + step
                    value = queries[column * size + i]
                    gap = _larger(_larger(low[leaf, column] - value, value - high[leaf, column]), zero)
                    total += gap * gap
                to_box[i] = total
        for half in range(size // word):
            near = np.uint64(0)
            for bit in range(word):
                q = half * word + bit
                is_near = to_box[q] <= limits[q]
                near |= np.uint64(is_near) << bit
                passed[q] = to_box[q] if (to_box[q] < passed[q]) & ~is_near else passed[q]
            while near:
                q = half * word + np.uint64(trailing_zeros(near))  # type: ignore[call-arg]
                near &= near - one
                own = askers[q]
                bound = squares[own, last]
                if to_box[q] == bound and members[leaf, 0] > rows[own, last]:
                    continue
                for block in range(p // columns):
                    hits, start = np.int32(0), (np.uint64(leaf) * p + block * columns) * size
                    for m in range(size):
                        total = to_row[m] if block else zero
                        for step in range(columns):
                            gap = (
                                leaves[start + step * size + m] - queries[(block * columns + step) * size + q]
                            )
                            total += gap * gap
                        to_row[m] = total
                        hits = np.int32(hits + (total <= bound))
                for m in range(size if hits else np.uint64(0)):
                    if to_row[m] <= bound and members[leaf, m] != own:
                        _insert(rows, squares, own, members[leaf, m], to_row[m])
                        bound = squares[own, last]
                scanned[q] += 1
                limits[q] = bound * reach[scanned[q]]
    for i in range(size):
        if askers[i] >= 0 and min(passed[i], unmeasured) < far:
            exact[askers[i]] = min(passed[i], unmeasured) > squares[askers[i], last]


@kernel(inline="always")
def _larger(a: np.float32, b: np.float32) -> np.float32:
    """One instruction, where `max` also looks for NaN."""
    return a if a > b else b


@kernel()
def _insert(rows: Integers, squares: Singles, own: int, row: int, square: float) -> None:
    k = at = rows.shape[1]
    while at and (square, row) < (squares[own, at - 1], rows[own, at - 1]):
        at -= 1
        if at + 1 < k:
            rows[own, at + 1], squares[own, at + 1] = rows[own, at], squares[own, at]
    if at < k:
        rows[own, at], squares[own, at] = row, square
