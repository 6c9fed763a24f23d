"""Polygons as flat arrays of rings, each with a tree of bounding boxes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from vicinal.frames import Floats, Integers
from vicinal.weights.contacts import SEGMENTS_PER_LEAF, grow_trees, join_boxes, mark_rings, overlapping_boxes

CURVE_BITS = 16


@dataclass(frozen=True)
class Rings:
    """The arrays that `contacts` describes, and the shape that each ring belongs to."""

    xy: Floats
    starts: Integers
    roots: Integers
    trees: Floats
    shape: Integers

    @classmethod
    def of(cls, shapes: np.ndarray) -> Self:
        """The rings of polygons and multipolygons."""
        xy = shapely.get_coordinates(shapes)
        counts = shapely.get_num_coordinates(shapes).astype(np.int64)
        stops = np.cumsum(counts)
        # Asking shapely for every ring would copy them all, which takes longer than the whole search.
        is_start, is_unclear = np.zeros(len(xy) + 1, dtype=bool), np.empty(len(shapes), dtype=bool)
        mark_rings(xy, counts, is_start, is_unclear)
        for shape in np.flatnonzero(is_unclear):
            lengths = shapely.get_num_coordinates(shapely.get_rings(shapely.get_parts(shapes[shape])))
            first = stops[shape] - counts[shape]
            is_start[first : stops[shape]] = False
            is_start[first + np.cumsum(lengths) - lengths] = True
        is_start[-1] = True
        starts = np.flatnonzero(is_start)
        leaves = (np.diff(starts) - 2) // SEGMENTS_PER_LEAF + 1
        roots = np.concatenate([[0], np.cumsum(2 * leaves)])
        trees = np.empty((roots[-1], 4))
        grow_trees(xy, starts, roots, trees)
        return cls(xy, starts, roots, trees, np.searchsorted(stops, starts[:-1], side="right"))

    @property
    def boxes(self) -> Floats:
        """West, south, east and north (rings, 4)."""
        return self.trees.take(self.roots[:-1] + 1, axis=0)


def overlapping(boxes: Floats, limit: int) -> Integers | None:
    """The pairs (m, 2) of `boxes` that overlap, or None if there are more than `limit`."""
    order = _along_curve(boxes)
    tree = np.empty((2 * len(boxes), 4))
    boxes.take(order, axis=0, out=tree[len(boxes) :])
    join_boxes(tree, 0, len(boxes))
    pairs = np.empty((min(limit, len(boxes) ** 2 // 2), 2), dtype=np.int32)
    found = overlapping_boxes(tree, pairs)
    return None if found < 0 else order.take(pairs[:found])


def _along_curve(boxes: Floats) -> Integers:
    """An order that keeps near boxes together: Morton's, on ranks so that dense cities get their share."""
    ranks = np.empty((2, len(boxes)), dtype=np.int64)
    for axis in range(2):
        ranks[axis, np.argsort(boxes[:, axis] + boxes[:, axis + 2])] = np.arange(len(boxes))
    bits = (ranks << CURVE_BITS) // len(boxes)
    for shift, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
        bits = (bits | bits << shift) & mask
    return np.argsort(bits[0] | bits[1] << 1)
