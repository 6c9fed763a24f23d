"""The map as the report draws it: simplified rings on an integer grid. It depends on the boundaries alone."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import shapely

from vicinal.frames import Flags, Floats, Integers
from vicinal.report.maps.simplify import kept_vertices
from vicinal.report.maps.territories import LEFT_OUT, lay_out

if TYPE_CHECKING:
    from geopandas import GeoSeries

# Borders move by at most this share of the typical unit's width, within these shares of the map's.
DETAIL = 1 / 14
FINEST, COARSEST = 1 / 40_000, 1 / 2000
CELLS_PER_TOLERANCE = 3
DISC_CORNERS = 12
LARGEST_DISC = 0.012


@dataclass(frozen=True)
class Outline:
    """Open rings, unit by unit in the order of the ids, with y pointing down.

    Outer rings have a positive signed area and holes a negative one.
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

    def take(self, units: Integers) -> "Outline":
        """These units alone. Frames stay only where the units lie in several panels."""
        first_rings = np.cumsum(self.ring_counts) - self.ring_counts
        rings = _spans(first_rings[units], self.ring_counts[units])
        used, panels = np.unique(self.panels[units], return_inverse=True)
        framed = used[used > 0] if len(used) > 1 else used[:0]
        return Outline(
            self.vertices[_spans(self.ring_starts[rings], self.ring_sizes[rings])],
            self.ring_sizes[rings],
            self.ring_counts[units],
            self.anchors[units],
            panels + (len(framed) == len(used)),
            self.frames[framed - 1],
        )

    def save(self, path: Path | str) -> None:
        with Path(path).open("wb") as file:
            np.savez(file, **{field.name: getattr(self, field.name) for field in fields(self)})

    @classmethod
    def load(cls, path: Path | str) -> Self:
        with np.load(path) as arrays:
            return cls(**arrays)


def draw_outline(geometry: "GeoSeries") -> Outline:
    """Project and simplify non-empty shapes. Points, and shapes too small to draw, become discs."""
    on_globe = geometry.crs is not None and geometry.crs.geodetic_crs is not None
    parts, owners = shapely.get_parts(
        (geometry.to_crs(4326) if on_globe else geometry).to_numpy(), return_index=True
    )
    parts, owners = parts[~shapely.is_empty(parts)], owners[~shapely.is_empty(parts)]
    flat = shapely.get_type_id(parts) != shapely.GeometryType.POLYGON
    parts[flat] = shapely.point_on_surface(parts[flat])
    by_size = np.lexsort([-shapely.area(parts), owners])
    largest = by_size[np.diff(owners[by_size], prepend=-1) != 0]
    principal = np.isin(np.arange(len(parts)), largest)
    sizes = shapely.get_num_coordinates(parts)
    layout = lay_out(shapely.get_coordinates(parts), np.cumsum(sizes) - sizes, principal, on_globe)

    parts = shapely.set_coordinates(parts, layout.vertices)
    tolerance = np.clip(DETAIL * np.sqrt(np.median(shapely.area(parts[largest]))), FINEST, COARSEST)
    cell = tolerance / CELLS_PER_TOLERANCE
    origin = np.vstack([layout.vertices, layout.frames[:, :2]]).min(axis=0) - LARGEST_DISC

    def on_grid(points: Floats) -> Integers:
        return np.rint((points - origin) / cell).astype(np.int32)

    drawn = ~flat & (layout.panels != LEFT_OUT)
    rings, part_of_ring = shapely.get_rings(shapely.orient_polygons(parts[drawn]), return_index=True)
    points, ring_of_vertex = shapely.get_coordinates(rings, return_index=True)
    vertices = on_grid(points)
    kept = kept_vertices(vertices, ring_of_vertex, CELLS_PER_TOLERANCE)
    ring_sizes = np.bincount(ring_of_vertex[kept], minlength=len(rings))
    kept &= ring_sizes[ring_of_vertex] > 2
    anchors = on_grid(shapely.get_coordinates(shapely.point_on_surface(parts[largest])))
    radii = np.where(flat[largest], min(LARGEST_DISC, 0.25 / np.sqrt(len(largest))), tolerance) / cell
    return Outline(
        *_with_discs(
            vertices[kept],
            ring_sizes[ring_sizes > 2],
            owners[drawn][part_of_ring][ring_sizes > 2],
            anchors,
            np.maximum(radii, CELLS_PER_TOLERANCE),
        ),
        anchors,
        layout.panels[largest],
        on_grid(layout.frames.reshape(-1, 2)).reshape(-1, 4),
    )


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
    return vertices[_spans(starts[order], ring_sizes[order])], ring_sizes[order], np.bincount(owners)


def _spans(starts: Integers, lengths: Integers) -> Integers:
    """The ranges `start .. start + length`, one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
