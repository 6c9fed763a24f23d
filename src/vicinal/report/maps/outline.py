"""The map as the report draws it: simplified rings on an integer grid. It depends on the boundaries alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vicinal.frames import Flags, Floats, Integers
from vicinal.report.maps.rings import Rings, read_rings, spans
from vicinal.report.maps.simplify import VERTICES_AT_ONCE, kept_vertices
from vicinal.report.maps.territories import Arrangement, arrange, part_boxes
from vicinal.report.stored import Shapes

# Borders move by at most this share of the typical unit's width, within these shares of the map's.
DETAIL = 1 / 17
FINEST, COARSEST = 1 / 40_000, 1 / 2000
CELLS_PER_TOLERANCE = 3
DISC_CORNERS = 12
# A point's radius: this share of the spacing of as many even points, up to this share of the map.
POINT_SPACING, LARGEST_DISC = 0.25, 0.018


@dataclass(frozen=True)
class Outline:
    """Open rings, unit by unit in the order of the ids, with y pointing down.

    Holes run the other way round than outer rings.
    """

    vertices: Integers
    """(v, 2)"""
    ring_sizes: Integers
    """Vertices per ring."""
    ring_counts: Integers
    """Rings per unit; never zero."""
    anchors: Integers
    """(n, 2): a point inside each unit."""
    panels: Integers
    """Per unit: 0 on the mainland, else the number of its inset."""
    frames: Integers
    """(insets, 4): left, top, right, bottom."""

    @cached_property
    def ring_starts(self) -> Integers:
        return np.cumsum(self.ring_sizes) - self.ring_sizes

    @cached_property
    def boxes(self) -> Integers:
        """(n, 4): left, top, right, bottom of each unit."""
        starts = self.ring_starts[np.cumsum(self.ring_counts) - self.ring_counts]
        return np.hstack(
            [np.minimum.reduceat(self.vertices, starts), np.maximum.reduceat(self.vertices, starts)]
        )

    @cached_property
    def box(self) -> Integers:
        boxes = np.vstack([self.boxes, self.frames])
        return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])

    def ring_areas(self) -> Integers:
        """Doubled, and with a sign for the way round."""
        x, y = self.vertices.T.astype(np.int64)
        following = np.arange(1, len(x) + 1)
        following[self.ring_starts + self.ring_sizes - 1] = self.ring_starts
        return np.add.reduceat(x * y[following] - y * x[following], self.ring_starts)

    def take(self, units: Integers) -> "Outline":
        """These units alone. Frames stay only where the units lie in several panels."""
        first_rings = np.cumsum(self.ring_counts) - self.ring_counts
        rings = spans(first_rings[units], self.ring_counts[units])
        used, panels = np.unique(self.panels[units], return_inverse=True)
        framed = used[used > 0] if len(used) > 1 else used[:0]
        return Outline(
            self.vertices[spans(self.ring_starts[rings], self.ring_sizes[rings])],
            self.ring_sizes[rings],
            self.ring_counts[units],
            self.anchors[units],
            panels + (len(framed) == len(used)),
            self.frames[framed - 1],
        )


def draw_outline(shapes: Shapes) -> Outline:
    """Project and simplify non-empty shapes. Points, and shapes too small to draw, become discs."""
    from pyproj import CRS

    on_globe = shapes.crs is not None and CRS(shapes.crs).geodetic_crs is not None
    rings = read_rings(shapes, on_globe)
    samples, sampled_parts = rings.samples()
    arrangement = arrange(samples, sampled_parts, rings.principal, on_globe)
    boxes = part_boxes(arrangement.place(samples, sampled_parts), sampled_parts)[rings.principal]
    typical = np.sqrt(np.median((boxes[:, 2:] - boxes[:, :2]).prod(axis=1)))
    tolerance = np.clip(DETAIL * typical, FINEST, COARSEST)
    cell = tolerance / CELLS_PER_TOLERANCE

    vertices, ring_sizes = _thinned(rings, arrangement, cell)
    anchors = _on_grid(arrangement.place(rings.anchors, np.flatnonzero(rings.principal)), cell)
    owners = np.repeat(np.arange(len(anchors)), rings.parts_per_unit)[rings.part_of_ring]
    point_radius = max(tolerance, min(LARGEST_DISC, POINT_SPACING / np.sqrt(len(anchors))))
    radii = np.where(rings.is_point, point_radius, tolerance) / cell
    return Outline(
        *_with_discs(vertices, ring_sizes[ring_sizes > 0], owners[ring_sizes > 0], anchors, radii),
        anchors,
        arrangement.panel_of_part[rings.principal],
        _on_grid(arrangement.frames, cell),
    )


def _on_grid(points: Floats, cell: float) -> Integers:
    return np.rint(points / cell).astype(np.int32)


def _thinned(rings: Rings, arrangement: Arrangement, cell: float) -> tuple[Integers, Integers]:
    """The vertices that remain, and how many per ring: none for a ring that no longer encloses anything."""
    ring_of_vertex = np.repeat(np.arange(len(rings.ring_sizes), dtype=np.int32), rings.ring_sizes)
    vertices, part_of_ring = np.empty(rings.vertices.shape, dtype=np.int32), rings.part_of_ring
    for start in range(0, len(vertices), VERTICES_AT_ONCE):
        batch = slice(start, start + VERTICES_AT_ONCE)
        vertices[batch] = _on_grid(
            arrangement.place(rings.vertices[batch], part_of_ring[ring_of_vertex[batch]]), cell
        )
    kept = kept_vertices(vertices, ring_of_vertex, CELLS_PER_TOLERANCE)
    sizes = np.bincount(ring_of_vertex[kept], minlength=len(part_of_ring))
    sizes[sizes < 3] = 0
    return vertices[kept[sizes[ring_of_vertex[kept]] > 0]], sizes


def _with_discs(
    vertices: Integers, ring_sizes: Integers, owners: Integers, anchors: Integers, radii: Floats
) -> tuple[Integers, Integers, Integers]:
    bare: Flags = np.bincount(owners, minlength=len(anchors)) == 0
    angles = np.linspace(0, 2 * np.pi, DISC_CORNERS, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    discs = anchors[bare, None] + np.rint(radii[bare, None, None] * circle).astype(np.int32)
    vertices = np.vstack([vertices, discs.reshape(-1, 2)])
    ring_sizes = np.concatenate([ring_sizes, np.full(len(discs), DISC_CORNERS)])
    owners = np.concatenate([owners, np.flatnonzero(bare)])
    order = np.argsort(owners, kind="stable")
    starts = np.cumsum(ring_sizes) - ring_sizes
    return vertices[spans(starts[order], ring_sizes[order])], ring_sizes[order], np.bincount(owners)
