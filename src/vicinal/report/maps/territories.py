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
class Layout:
    """Vertices on the page (y downwards), each part's panel (0 is the mainland), and the insets' boxes."""

    vertices: Floats
    panels: Integers
    frames: Floats


def lay_out(vertices: Floats, starts: Integers, principal: Flags, on_globe: bool) -> Layout:
    """Place every part of every shape on the page.

    `vertices` is (v, 2), in degrees if `on_globe`; `starts` gives each part's first vertex; `principal`
    marks each unit's largest part. Remote land that holds no principal part gets the panel `LEFT_OUT`.
    """
    points = _directions(vertices) if on_globe else vertices
    rough = _project(points, points[starts[principal]]) if on_globe else points
    boxes = np.hstack([np.minimum.reduceat(rough, starts), np.maximum.reduceat(rough, starts)])
    panels = _panels(boxes, principal)
    panel_of_vertex = np.repeat(panels, np.diff(starts, append=len(vertices)))
    page = np.zeros((len(vertices), 2))
    pieces = []
    for panel in range(panels.max() + 1):
        inside = panel_of_vertex == panel
        flat = rough[inside]
        if on_globe and panel:
            flat = _project(points[inside], points[starts[principal & (panels == panel)]])
        flat = flat * (1, -1)
        pieces.append((inside, flat - flat.min(axis=0)))

    inside, mainland = pieces[0]
    side = mainland.max() or 1.0
    page[inside] = mainland / side
    frames = _frames(len(pieces) - 1, *(mainland.max(axis=0) / side))
    for (inside, flat), frame in zip(pieces[1:], frames, strict=True):
        room = frame[2] - frame[0] - 4 * INSET_MARGIN
        scale = min(room / (flat.max() or side), MOST_MAGNIFIED / side)
        page[inside] = (flat - flat.max(axis=0) / 2) * scale + (frame[:2] + frame[2:]) / 2
    return Layout(page, panels, frames)


def _directions(degrees: Floats) -> Floats:
    longitude, latitude = np.radians(degrees).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def _project(directions: Floats, around: Floats) -> Floats:
    """Lambert's azimuthal equal-area projection about the middle of `around`. It has no seam at 180°."""
    x, y, z = np.quantile(around, BULK, axis=0).mean(axis=0)
    longitude, latitude = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    up = _directions(np.degrees([[longitude, latitude]]))[0]
    local = directions @ np.column_stack([east, np.cross(up, east), up])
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
