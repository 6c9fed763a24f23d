"""Parts of a large map: even subsets, and compact pieces of nearly equal size."""

import numpy as np

from vicinal.frames import Floats, Integers

GOLDEN_FRACTION = (np.sqrt(5) - 1) / 2


def evenly(rows: Integers, most: int) -> Integers:
    """At most `most` of `rows`, in order: one from each run of equal length.

    The place within the run varies, since a fixed step could follow a single column of a grid.
    """
    if len(rows) <= most:
        return rows
    runs = np.arange(most)
    edges = np.arange(most + 1) * len(rows) // most
    return rows[edges[:-1] + (runs * GOLDEN_FRACTION % 1 * np.diff(edges)).astype(int)]


def split_map(points: Floats, rounds: int, smallest: int = 1) -> list[Integers]:
    """The positions in each piece, after `rounds` of halving each at the median of its longest axis.

    `points` is (n, d). No half has fewer than `smallest` units, and ties are settled by position.

    >>> [piece.tolist() for piece in split_map(np.array([[3.0], [0.0], [2.0], [1.0]]), rounds=1)]
    [[1, 3], [0, 2]]
    """
    pieces: list[Integers] = [np.arange(len(points))]
    for _ in range(rounds):
        pieces = [half for piece in pieces for half in _halves(points, piece, smallest)]
    return pieces


def _halves(points: Floats, piece: Integers, smallest: int) -> list[Integers]:
    if len(piece) < 2 * smallest:
        return [piece]
    axes = np.ascontiguousarray(points[piece].T)
    ordered = piece[axes[np.ptp(axes, axis=1).argmax()].argsort(kind="stable")]
    return [np.sort(ordered[: len(piece) // 2]), np.sort(ordered[len(piece) // 2 :])]
