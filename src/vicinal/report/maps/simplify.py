"""Thin the rings of a map so that neighbours keep one common border.

`shapely.coverage_simplify` does this too, but on France's communes it takes 4.7 s instead of 1.1 s, for as
many vertices and borders that fit as well.
"""

from itertools import pairwise

import numpy as np
import shapely

from vicinal.frames import Flags, Integers

VERTICES_AT_ONCE = 250_000


def kept_vertices(vertices: Integers, rings: Integers, tolerance: float) -> Integers:
    """The positions that Douglas-Peucker keeps on each stretch of border between two junctions.

    `vertices` is (v, 2) int32, with closed rings; `rings` is each vertex's ring number, ascending.
    The closing vertex of a ring is never kept.
    """
    keys = vertices.view(np.int64).ravel()
    opens = np.append(True, rings[1:] != rings[:-1])
    distinct = opens | np.append(True, keys[1:] != keys[:-1])
    keys, opens = keys[distinct], opens[distinct]
    fixed = _junctions(keys, opens)
    starts = np.flatnonzero(opens)
    cuts = starts[np.diff(starts // VERTICES_AT_ONCE, prepend=-1) > 0]
    kept = [
        start + _thin(keys[start:stop], opens[start:stop], fixed[start:stop], tolerance)
        for start, stop in pairwise([*cuts, len(keys)])
    ]
    return np.flatnonzero(distinct)[np.concatenate(kept)]


def _junctions(keys: Integers, opens: Flags) -> Flags:
    """Where a ring starts, where three rings meet, and where a shared border ends."""
    point = _numbered(keys)
    # The last vertex of a ring repeats its first.
    uses = np.bincount(point[~np.roll(opens, -1)], minlength=point.max() + 1).astype(np.int32)[point]
    is_junction = np.zeros(point.max() + 1, dtype=bool)
    is_junction[point[opens | (uses > 2) | (uses > np.roll(uses, 1)) | (uses > np.roll(uses, -1))]] = True
    return is_junction[point]


def _numbered(keys: Integers) -> Integers:
    """Equal keys get equal numbers. `np.unique` does this with twice the memory."""
    order = np.argsort(keys)
    ascending = keys[order]
    is_new = np.append(False, ascending[1:] != ascending[:-1])
    del ascending
    numbers = np.empty(len(keys), dtype=np.int32)
    numbers[order] = np.cumsum(is_new, dtype=np.int32)
    return numbers


def _thin(keys: Integers, opens: Flags, fixed: Flags, tolerance: float) -> Integers:
    closes = np.roll(opens, -1)
    # A junction inside a ring ends one stretch and starts the next, so it is listed twice.
    listed = np.repeat(np.arange(len(keys)), (~opens & fixed).astype(int) + ~closes)
    if not len(listed):
        return listed
    begins = opens[listed] | (np.diff(listed, prepend=-1) == 0)
    listed = listed[_one_way(keys[listed], begins)]
    numbered = np.column_stack([keys[listed].view(np.int32).reshape(-1, 2), listed])
    stretches = shapely.linestrings(numbered, indices=np.cumsum(begins) - 1)
    thinned = shapely.simplify(stretches, tolerance, preserve_topology=False)
    kept = np.zeros(len(keys), dtype=bool)
    kept[shapely.get_coordinates(thinned, include_z=True)[:, 2].astype(np.int64)] = True
    return np.flatnonzero(kept & ~closes)


def _one_way(keys: Integers, begins: Flags) -> Integers:
    """An order in which both sides walk a stretch in the same direction, so that ties break alike."""
    first = np.flatnonzero(begins)
    last = np.append(first[1:], len(keys)) - 1
    is_loop = keys[first] == keys[last]
    backwards = keys[first + is_loop] > keys[last - is_loop]
    stretch, positions = np.cumsum(begins) - 1, np.arange(len(keys))
    return np.where(backwards[stretch], (first + last)[stretch] - positions, positions)
