"""The nearest units of each unit, with ties settled the same way on every run."""

import numpy as np
from scipy.spatial import KDTree

from vicinal.errors import NotApplicableError
from vicinal.frames import Flags, Floats, Integers


def nearest(
    points: Floats, k: int, among: Flags | None = None, units: Integers | None = None
) -> tuple[Integers, Floats]:
    """Positions (n, k) of the k nearest other units, nearest first, and their distances (n, k).

    `points` has shape (n, d). Every unit gets neighbours, but only those flagged in `among` can be one.
    Equally distant units come in order of position. With `units`, only those positions get a row.

    >>> nearest(np.array([[0.0], [1.0], [2.0]]), k=1)[0].ravel().tolist()
    [1, 0, 1]
    """
    points = np.ascontiguousarray(points, dtype=np.float64)
    candidates = np.arange(len(points)) if among is None else np.flatnonzero(among)
    if not 0 < k < len(candidates):
        raise NotApplicableError(f"{k} nearest units need {k + 1} units, and there are {len(candidates)}.")
    candidates = candidates[_earlier_at_same_place(points[candidates]) <= k]
    tree = KDTree(points[candidates], balanced_tree=False)

    # In the tree's own order, one search after another reads the same memory.
    in_order = tree.indices if units is None and len(candidates) == len(points) else None
    units = np.arange(len(points)) if units is None else units
    index = np.empty((len(units), k), dtype=np.int64)
    distance = np.empty((len(units), k))
    pending = np.arange(len(units)) if in_order is None else in_order
    # The unit itself, its k neighbours, and one more that shows whether the last of them is tied.
    width = k + 2
    while len(pending):
        width = min(width, len(candidates))
        lengths, found = tree.query(points[units[pending]], k=width)
        found = candidates[found]
        _order_ties(found, lengths)
        index[pending], distance[pending] = _without_self(found, lengths, units[pending], k)
        if width == len(candidates):
            break
        pending = pending[distance[pending, -1] == lengths[:, -1]]
        width *= 2
    return index, distance


def _earlier_at_same_place(points: Floats) -> Integers:
    """How many earlier points coincide with each. Past the first k + 1, none can be anyone's neighbour."""
    order = np.lexsort(points.T)
    ordered = points[order]
    position = np.arange(len(points))
    is_first = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    earlier = np.empty_like(position)
    earlier[order] = position - np.maximum.accumulate(position * is_first)
    return earlier


def _order_ties(found: Integers, lengths: Floats) -> None:
    tied = (lengths[:, 1:] == lengths[:, :-1]).any(axis=1)
    found[tied] = np.take_along_axis(found[tied], np.lexsort((found[tied], lengths[tied])), axis=1)


def _without_self(found: Integers, lengths: Floats, units: Integers, k: int) -> tuple[Integers, Floats]:
    past_self = np.logical_or.accumulate(found[:, :k] == units[:, None], axis=1)
    return (
        np.where(past_self, found[:, 1 : k + 1], found[:, :k]),
        np.where(past_self, lengths[:, 1 : k + 1], lengths[:, :k]),
    )
