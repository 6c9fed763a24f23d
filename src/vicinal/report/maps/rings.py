"""Shapes as plain arrays. They are read in batches, since GEOS copies whatever it takes apart."""

from dataclasses import dataclass, fields

import numpy as np
import shapely

from vicinal.frames import Flags, Floats, Integers
from vicinal.report.maps.simplify import VERTICES_AT_ONCE
from vicinal.report.stored import Shapes

# A part's extent is judged from one vertex in this many, and from at least this many.
SAMPLING = 8


@dataclass(frozen=True)
class Rings:
    """Closed rings, part by part and unit by unit. A point is a ring that goes nowhere."""

    vertices: Floats
    ring_sizes: Integers
    rings_per_part: Integers
    parts_per_unit: Integers
    principal: Flags
    """Per part: it is its unit's largest."""
    anchors: Floats
    """Per unit: a point inside its largest part."""
    is_point: Flags
    """Per unit."""

    @property
    def part_of_ring(self) -> Integers:
        return np.repeat(np.arange(len(self.principal)), self.rings_per_part)

    def samples(self) -> tuple[Floats, Integers]:
        """Evenly spread vertices of each part's outer ring, and their parts."""
        outer = np.cumsum(self.rings_per_part) - self.rings_per_part
        starts, sizes = (np.cumsum(self.ring_sizes) - self.ring_sizes)[outer], self.ring_sizes[outer]
        counts = np.maximum(SAMPLING, sizes // SAMPLING)
        parts = np.repeat(np.arange(len(counts)), counts)
        steps = spans(np.zeros_like(counts), counts)
        return self.vertices[starts[parts] + steps * sizes[parts] // counts[parts]], parts


def read_rings(shapes: Shapes, on_globe: bool) -> Rings:
    """In degrees if `on_globe`. Holes run the other way round than outer rings."""
    batches = [_read(batch) for batch in shapes.batches()]
    arrays = {
        field.name: np.concatenate([vars(batch)[field.name] for batch in batches]) for field in fields(Rings)
    }
    if on_globe:
        from pyproj import Transformer

        transformer = Transformer.from_crs(shapes.crs, 4326, always_xy=True)
        for points in (arrays["vertices"], arrays["anchors"]):
            for start in range(0, len(points), VERTICES_AT_ONCE):
                batch = points[start : start + VERTICES_AT_ONCE]
                batch[:, 0], batch[:, 1] = transformer.transform(*batch.T)
    return Rings(**arrays)


def _read(geometry: np.ndarray) -> Rings:
    parts, owners = shapely.get_parts(geometry, return_index=True)
    parts, owners = parts[~shapely.is_empty(parts)], owners[~shapely.is_empty(parts)]
    by_size = np.lexsort([-shapely.area(parts), owners])
    largest = by_size[np.diff(owners[by_size], prepend=-1) != 0]
    anchors = shapely.get_coordinates(shapely.point_on_surface(parts[largest]))
    flat = shapely.get_type_id(parts) != shapely.GeometryType.POLYGON
    parts[flat] = shapely.polygons(np.repeat(anchors[owners[flat], None], 4, axis=1))
    rings, part_of_ring = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
    return Rings(
        shapely.get_coordinates(rings),
        shapely.get_num_coordinates(rings),
        np.bincount(part_of_ring),
        np.bincount(owners),
        np.isin(np.arange(len(parts)), largest),
        anchors,
        flat[largest],
    )


def spans(starts: Integers, lengths: Integers) -> Integers:
    """The ranges `start .. start + length`, one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
