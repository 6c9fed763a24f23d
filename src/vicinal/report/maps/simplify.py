"""Thin the rings of a map so that neighbours keep one common border.

GEOS's coverage simplifier does this too, but takes four times as long, which would dominate the report.
"""

import numpy as np
import shapely

from vicinal.frames import Flags, Integers


def kept_vertices(vertices: Integers, rings: Integers, tolerance: float) -> Flags:
    """Douglas-Peucker on each stretch of border between two junctions.

    `vertices` is (v, 2) on a grid, with closed rings; `rings` is each vertex's ring number, ascending.
    The closing vertex of a ring is never kept.
    """
    keys = vertices[:, 0].astype(np.int64) << 32 | vertices[:, 1]
    opens = np.diff(rings, prepend=-1) != 0
    distinct = np.flatnonzero(opens | (np.diff(keys, prepend=-1) != 0))
    opens = opens[distinct]
    closes = np.roll(opens, -1)
    fixed = _junctions(keys[distinct], opens, closes)

    # A junction inside a ring ends one stretch and starts the next, so it is listed twice.
    listed = np.repeat(np.arange(len(distinct)), (~opens & fixed).astype(int) + ~closes)
    kept = np.zeros(len(vertices), dtype=bool)
    if len(listed):
        begins = opens[listed] | (np.diff(listed, prepend=-1) == 0)
        listed = listed[_one_way(keys[distinct[listed]], begins)]
        numbered = np.column_stack([vertices[distinct[listed]], distinct[listed]])
        stretches = shapely.linestrings(numbered, indices=np.cumsum(begins) - 1)
        thinned = shapely.simplify(stretches, tolerance, preserve_topology=False)
        kept[shapely.get_coordinates(thinned, include_z=True)[:, 2].astype(np.int64)] = True
    kept[distinct[closes]] = False
    return kept


def _junctions(keys: Integers, opens: Flags, closes: Flags) -> Flags:
    """Where a ring starts, where three rings meet, and where a shared border ends."""
    _, point = np.unique(keys, return_inverse=True)
    uses = np.bincount(point, weights=~closes)[point]
    found = opens | (uses > 2) | (uses > np.roll(uses, 1)) | (uses > np.roll(uses, -1))
    return (np.bincount(point, weights=found) > 0)[point]


def _one_way(keys: Integers, begins: Flags) -> Integers:
    """An order in which both sides walk a stretch in the same direction, so that ties break alike."""
    first = np.flatnonzero(begins)
    last = np.append(first[1:], len(keys)) - 1
    is_loop = keys[first] == keys[last]
    backwards = keys[first + is_loop] > keys[last - is_loop]
    stretch, positions = np.cumsum(begins) - 1, np.arange(len(keys))
    return np.where(backwards[stretch], (first + last)[stretch] - positions, positions)
