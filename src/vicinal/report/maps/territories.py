"""Project a map, and move distant territories into insets so that the mainland keeps its size."""

from dataclasses import dataclass

import numpy as np
import shapely

from vicinal.frames import Flags, Floats, Integers

# The bulk of a map lies between these quantiles of its units' positions.
BULK = (0.05, 0.95)
# Land further apart than this share of the bulk of the map belongs to another territory.
GAP = 0.12
# A territory stays where it is unless that enlarges the map's area by more than this factor.
TOLERATED_GROWTH = 1.3
MOST_INSETS = 8
# Sizes on the page, where the mainland's longer side is 1.
INSET_SIDE = 0.2
INSET_MARGIN = 0.012
MOST_MAGNIFIED = 4
WIDE_MAP = 1.3
LEFT_OUT = -1


@dataclass(frozen=True)
class Panel:
    """How the mainland, or one inset, is put on the page. `centre` is None on a planar map."""

    centre: Floats | None
    scale: float
    shift: Floats

    def place(self, vertices: Floats) -> Floats:
        return _flatten(vertices, self.centre) * self.scale + self.shift


@dataclass(frozen=True)
class Arrangement:
    """The panels (0 is the mainland), each part's panel, and the insets' boxes. The page's y points down."""

    panels: list[Panel]
    panel_of_part: Integers
    frames: Floats

    def place(self, vertices: Floats, parts: Integers) -> Floats:
        """Vertices on the page, given the part of each. Parts that are left out shrink to the origin."""
        panel_of_vertex, page = self.panel_of_part[parts], np.zeros_like(vertices)
        for number, panel in enumerate(self.panels):
            inside = panel_of_vertex == number
            page[inside] = panel.place(vertices[inside])
        return page


def arrange(samples: Floats, parts: Integers, principal: Flags, on_globe: bool) -> Arrangement:
    """Find a place on the page for every part of every shape.

    `samples` is (v, 2): some vertices of each part, in degrees if `on_globe`. `parts` ascends.
    `principal` marks each unit's largest part. Remote land without one gets the panel `LEFT_OUT`.
    """
    firsts = samples[np.flatnonzero(np.diff(parts, prepend=-1))]
    rough = _flatten(samples, _middle(firsts[principal]) if on_globe else None)
    panel_of_part = _panels(part_boxes(rough, parts), principal)
    extents = []
    for number in range(panel_of_part.max() + 1):
        centre = _middle(firsts[principal & (panel_of_part == number)]) if on_globe else None
        flat = _flatten(samples[panel_of_part[parts] == number], centre)
        extents.append((centre, flat.min(axis=0), flat.max(axis=0)))

    centre, low, high = extents[0]
    side = (high - low).max() or 1.0
    panels = [Panel(centre, 1 / side, -low / side)]
    frames = _frames(len(extents) - 1, *((high - low) / side))
    for (centre, low, high), frame in zip(extents[1:], frames, strict=True):
        room = frame[2] - frame[0] - 3 * INSET_MARGIN
        scale = min(room / ((high - low).max() or side), MOST_MAGNIFIED / side)
        panels.append(Panel(centre, scale, (frame[:2] + frame[2:] - scale * (low + high)) / 2))
    return Arrangement(panels, panel_of_part, frames)


def part_boxes(vertices: Floats, parts: Integers) -> Floats:
    starts = np.flatnonzero(np.diff(parts, prepend=-1))
    return np.hstack([np.minimum.reduceat(vertices, starts), np.maximum.reduceat(vertices, starts)])


def _directions(degrees: Floats) -> Floats:
    longitude, latitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _middle(degrees: Floats) -> Floats:
    """East, south and up at the middle of some points, as the columns of a rotation."""
    x, y, z = np.quantile(_directions(degrees), BULK, axis=0).mean(axis=0)
    longitude, latitude = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    up = _directions(np.degrees([[longitude, latitude]]))[0]
    return np.column_stack([east, np.cross(east, up), up])


def _flatten(vertices: Floats, centre: Floats | None) -> Floats:
    """Lambert's azimuthal equal-area projection about `centre`, which has no seam at 180°."""
    if centre is None:
        return vertices * (1, -1)
    # Not a matrix product, whose last bit can depend on a vertex's position in the array.
    local = np.einsum("ij,jk->ik", _directions(vertices), centre)
    return local[:, :2] * np.sqrt(2 / np.maximum(1 + local[:, 2:], 1e-6))


def _panels(boxes: Floats, principal: Flags) -> Integers:
    low = np.quantile(boxes[principal, :2], BULK[0], axis=0, method="nearest")
    high = np.quantile(boxes[principal, 2:], BULK[1], axis=0, method="nearest")
    gap = GAP * (high - low).max()
    while gap > 0:
        panels = _insets(boxes, principal, _territories(boxes, gap))
        if panels.max() <= MOST_INSETS:
            return panels
        gap *= 1.5
    return np.zeros(len(boxes), dtype=np.int64)


def _territories(boxes: Floats, gap: float) -> Integers:
    """A label per box, shared by boxes that a chain of steps of about `gap` connects."""
    cell = gap / 3
    cells, cell_of_box = np.unique(np.floor(boxes / cell), axis=0, return_inverse=True)
    reach = shapely.box(*(cells + np.array([-1.5, -1.5, 1.5, 1.5])).T)
    lands = shapely.get_parts(shapely.union_all(reach))
    found, land = shapely.STRtree(lands).query(shapely.points(cells[:, :2]), predicate="intersects")
    labels = np.zeros(len(cells), dtype=np.int64)
    labels[found] = land
    return labels[cell_of_box]


def _insets(boxes: Floats, principal: Flags, territories: Integers) -> Integers:
    count = territories.max() + 1
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    np.minimum.at(low, territories, boxes[:, :2])
    np.maximum.at(high, territories, boxes[:, 2:])
    units = np.bincount(territories[principal], minlength=count)
    main = units.argmax()
    area = (high[main] - low[main]).prod()
    grown = (np.maximum(high, high[main]) - np.minimum(low, low[main])).prod(axis=1)
    # Without a majority there is no mainland to protect.
    distant = (grown > TOLERATED_GROWTH * area) & (2 * units[main] > units.sum()) & (area > 0)
    panel = np.where(distant, LEFT_OUT, 0)
    insets = np.flatnonzero(distant & (units > 0))
    panel[insets[np.argsort(low[insets, 0])]] = np.arange(1, len(insets) + 1)
    return panel[territories]


def _frames(count: int, width: float, height: float) -> Floats:
    """Square boxes under a wide map, or down the left of a tall one."""
    step = min(INSET_SIDE, max(height, 1 / WIDE_MAP) / max(count, 1))
    along = np.arange(count) * step
    if width > WIDE_MAP * height:
        corners = np.column_stack([along, np.full(count, height + INSET_MARGIN)])
    else:
        corners = np.column_stack([np.full(count, -step - INSET_MARGIN), height - count * step + along])
    return np.hstack([corners, corners + step - INSET_MARGIN])
