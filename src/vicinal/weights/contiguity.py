"""Which polygons touch (queen) or share a border (rook), give or take a tolerance on the ground."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoSeries

from vicinal.errors import InputError, some
from vicinal.frames import Flags, Floats, Integers
from vicinal.weights.adjacency import Adjacency, link_limit
from vicinal.weights.contacts import touching_rings
from vicinal.weights.ground import MEAN_RADIUS_M, Ground, ground_of, unwrapped
from vicinal.weights.rings import Rings, overlapping

DEFAULT_TOLERANCE_M = 1.0
# A planar map's unit is unknown, so tolerances are judged against the width of its typical shape.
HAIRLINE_SHARE = 1e-3
WIDEST_SHARE = 0.5
# Coordinates are trusted to this share of their size, so a vertex on a slanted edge always touches it.
ROUNDING = 1e-15
# Shapes this near the two ends of the map are compared across the 180th meridian.
SEAM_RADIANS = 0.1
POLYGON, MULTIPOLYGON, COLLECTION = 3, 6, 7
# Rings take as much memory as their shapes, so those of a larger map are made a part at a time.
SHAPES_AT_ONCE = 100_000


def contiguity(geometry: GeoSeries, rules: Sequence[str], tolerance_m: float | None) -> dict[str, Adjacency]:
    """By rule, link polygons that come within `tolerance_m`: "queen" anywhere, "rook" along some border.

    Shapes that overlap, or of which one lies within the other, are neighbours under both rules.
    """
    shapes, units = _polygons(np.asarray(geometry.array), geometry.index)
    ground = ground_of(geometry.crs)
    bounds = shapely.bounds(shapes)
    if geometry.crs is None:
        tolerance_m = _planar_tolerance(bounds, tolerance_m)
    elif tolerance_m is None:
        tolerance_m = DEFAULT_TOLERANCE_M
    views = [(shapes, units, ground)]
    half_turn = np.pi / ground.unit * (1 if ground.is_angular else MEAN_RADIUS_M)
    if bounds[:, 2].max() - bounds[:, 0].min() > half_turn:
        if ground.is_angular:
            views = [_across_seam(shapes, units, ground)]
        elif ground.unproject is not None:
            # Unprojecting bends edges, so contacts are also sought as they were drawn.
            narrow = bounds[:, 2] - bounds[:, 0] < half_turn
            globe = GeoSeries(shapes, crs=geometry.crs).to_crs(geometry.crs.geodetic_crs)
            views = [_across_seam(np.asarray(globe.array), units, ground_of(globe.crs))]
            views += [(shapes[narrow], units[narrow], ground)] if narrow.any() else []
    found = [_pairs(*view, tolerance_m, rules) for view in views]
    return {
        rule: Adjacency.from_pairs(geometry.index, *np.concatenate([pairs[rule] for pairs in found]).T)
        for rule in rules
    }


def has_polygons(geometry: GeoSeries) -> bool:
    """Whether every unit is an area."""
    return bool((shapely.get_dimensions(np.asarray(geometry.array)) == 2).all())


def means_hairline(tolerance_m: float | None, bounds: Floats) -> bool:
    """Whether this is the default metre, spelt out, on a map without a CRS whose unit cannot be a metre."""
    return tolerance_m == DEFAULT_TOLERANCE_M and WIDEST_SHARE * _typical_width(bounds) < DEFAULT_TOLERANCE_M


def _polygons(shapes: np.ndarray, ids: pd.Index) -> tuple[np.ndarray, Integers]:
    """Polygons and multipolygons, and the unit of each. Collections lose their stray points and lines."""
    units: Integers = np.arange(len(shapes))
    while ((kinds := shapely.get_type_id(shapes)) == COLLECTION).any():
        shapes, units = _exploded(shapes, units, kinds == COLLECTION)
    is_area = (kinds == POLYGON) | (kinds == MULTIPOLYGON)
    without = np.bincount(units[is_area], minlength=len(ids)) == 0
    if without.any():
        raise InputError(
            f"The queen and rook rules need polygons, but {some(ids[without])} are points or lines. "
            "Use the rule `knn` or `distance`."
        )
    return shapes[is_area], units[is_area]


def _exploded(shapes: np.ndarray, units: Integers, chosen: Flags) -> tuple[np.ndarray, Integers]:
    parts, source = shapely.get_parts(shapes[chosen], return_index=True)
    real = ~shapely.is_empty(parts)
    shapes = np.concatenate([shapes[~chosen], parts[real]])
    return shapes, np.concatenate([units[~chosen], units[chosen][source[real]]])


def _typical_width(bounds: Floats) -> float:
    return float(np.median((bounds[:, 2:] - bounds[:, :2]).max(axis=1)))


def _planar_tolerance(bounds: Floats, tolerance: float | None) -> float:
    width = _typical_width(bounds)
    if tolerance is None or means_hairline(tolerance, bounds):
        return min(DEFAULT_TOLERANCE_M, HAIRLINE_SHARE * width)
    if tolerance > WIDEST_SHARE * width:
        raise InputError(
            f"On this planar map a typical shape is {width:.3g} wide, so a tolerance of {tolerance:g} would "
            "link places that lie far apart. Remove `tolerance_m`, or give it in the map's own unit."
        )
    return tolerance


def _across_seam(shapes: np.ndarray, units: Integers, ground: Ground) -> tuple[np.ndarray, Integers, Ground]:
    """Shapes in longitude and latitude, with those at the map's east end repeated one turn further west."""
    turn = 2 * np.pi / ground.unit
    west, _, east, _ = shapely.bounds(shapes).T
    shapes, units = _exploded(shapes, units, east - west > turn / 2)
    shapes = unwrapped(shapes, ground)
    west, _, east, _ = shapely.bounds(shapes).T
    at_seam = east - turn > west.min() - SEAM_RADIANS / ground.unit
    repeated = shapely.transform(shapes[at_seam], lambda xy: xy - (turn, 0))
    return np.concatenate([shapes, repeated]), np.concatenate([units, units[at_seam]]), ground


def _pairs(
    shapes: np.ndarray, units: Integers, ground: Ground, tolerance_m: float, rules: Sequence[str]
) -> dict[str, Integers]:
    """By rule, pairs (m, 2) of neighbouring units, possibly repeated."""
    outlines = []
    for start in range(0, len(shapes), SHAPES_AT_ONCE):
        rings = Rings.of(shapes[start : start + SHAPES_AT_ONCE])
        outlines.append((rings.boxes, start + rings.shape))
    boxes, shape = map(np.concatenate, zip(*outlines, strict=True))
    owners = units[shape]
    metrics = _metrics(boxes, ground, tolerance_m)
    reach = metrics[:, 4:]
    pairs = overlapping(boxes + np.hstack([-reach, reach]), link_limit(len(boxes)))
    if pairs is None:
        raise InputError(
            f"Within {tolerance_m:g} m, most of the {len(shapes):,} shapes are near a great many others. "
            "Lower `tolerance_m`; if the shapes themselves overlap, use the rule `knn`."
        )
    pairs = _smaller_first(pairs.compress(owners[pairs[:, 0]] != owners[pairs[:, 1]], axis=0), boxes)
    held, own, found = np.ones(len(shapes), bool), np.arange(len(boxes)), []
    # The pairs follow a curve over the map, so each part of them needs few shapes.
    for part in np.array_split(pairs, len(outlines)):
        if len(outlines) > 1:
            del rings
            held = np.bincount(shape[part].ravel(), minlength=len(shapes)) > 0
            rings, own = Rings.of(shapes[held]), np.flatnonzero(held[shape])
            part = np.searchsorted(own, part)
        found.append(_contacts(shapes[held], rings, metrics.take(own, axis=0), part, "rook" in rules))
    linked = dict(zip(("queen", "rook"), np.hstack(found), strict=True))
    return {rule: owners.take(pairs.compress(linked[rule], axis=0)) for rule in rules}


def _contacts(shapes: np.ndarray, rings: Rings, metrics: Floats, pairs: Integers, rook: bool) -> Flags:
    """Whether (2, m) each pair of rings touches and, if `rook`, shares a border."""
    is_near, has_border = linked = np.empty((2, len(pairs)), dtype=bool)
    touching_rings(
        rings.xy, rings.starts, rings.roots, rings.trees, metrics, pairs, rook, is_near, has_border
    )
    undecided = np.flatnonzero(~(has_border if rook else is_near))
    linked[:, undecided[_lies_within(shapes, rings, pairs[undecided], is_near[undecided])]] = True
    return linked


def _metrics(boxes: Floats, ground: Ground, tolerance_m: float) -> Floats:
    """Each ring's row of `metrics`, as `contacts` describes it, taken at the middle of its box."""
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2
    if ground.is_flat(middles):
        p, q, r = ground.unit, 0.0, ground.unit
    else:
        p, q, r = ground.metric(middles).T
    rounding_m = ROUNDING * np.abs(boxes).max() * np.maximum(p, r)
    tolerance = np.maximum(tolerance_m, rounding_m)
    columns = (p, q, r, rounding_m)
    reach = (tolerance * np.hypot(q, r) / (p * r), tolerance / r)
    metrics = np.empty((len(boxes), 6))
    metrics[:] = np.array([*(column / tolerance for column in columns), *reach]).T
    return metrics


def _smaller_first(pairs: Integers, boxes: Floats) -> Integers:
    """Any contact lies in the smaller ring's box, so its metric is the better one."""
    size = boxes[:, 2] - boxes[:, 0] + (boxes[:, 3] - boxes[:, 1])
    low, high = np.minimum(*pairs.T), np.maximum(*pairs.T)
    first = np.where(size[low] <= size[high], low, high)
    return np.column_stack([first, low + high - first])


def _lies_within(shapes: np.ndarray, rings: Rings, pairs: Integers, is_near: Flags) -> Flags:
    """Whether the first ring of each pair runs inside the shape of the second, which it does not cross."""
    inner, outer = rings.boxes.take(pairs.T, axis=0)
    within = ((inner[:, :2] >= outer[:, :2]) & (inner[:, 2:] <= outer[:, 2:])).all(axis=1)
    inner, outer = pairs[within].T
    start, length = rings.starts[inner], rings.starts[inner + 1] - rings.starts[inner] - 1
    around = shapes[rings.shape[outer]]
    inside = shapely.contains_xy(around, *rings.xy[start].T)
    # A ring that touches the other at one point may start there, so two more of its points have a vote.
    touching = is_near[within]
    thirds = [rings.xy[(start + length * third // 3)[touching]] for third in (1, 2)]
    votes = inside[touching] + sum(shapely.contains_xy(around[touching], *xy.T).astype(int) for xy in thirds)
    inside[touching] = votes >= 2
    within[within] = inside
    return within
