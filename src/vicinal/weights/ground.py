"""From map coordinates to metres on the ground."""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS, Transformer

from vicinal.errors import InputError
from vicinal.frames import Floats

if TYPE_CHECKING:
    from geopandas import GeoSeries

# WGS 84. Other ellipsoids in use differ from it by about one part in 10,000.
EQUATOR_RADIUS_M = 6_378_137.0
ECCENTRICITY_SQUARED = 0.00669437999014
MEAN_RADIUS_M = 6_371_008.8
# A projection whose scale is this close to true all over the map is used as it is, as a GIS would.
TRUE_SCALE = 0.005
PROBE_M = 10.0
CORNERS_AND_MIDDLES = np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 0.5, 1)])
# Rounding takes some files a little past the poles.
ANGLE_LIMITS = np.array([2 * np.pi, np.pi / 2]) + 1e-4


@dataclass(frozen=True)
class Ground:
    """How a coordinate system relates to the ground."""

    name: str
    unit: float
    """Metres per coordinate unit; for longitude and latitude, radians per unit."""
    is_angular: bool = False
    unproject: Transformer | None = None
    radians_per_unprojected: float = 1.0

    def radians(self, xy: Floats) -> Floats:
        """Longitude and latitude (n, 2) of map coordinates (n, 2)."""
        if self.unproject is None:
            angles = xy * self.unit
        else:
            angles = np.column_stack(self.unproject.transform(*xy.T)) * self.radians_per_unprojected
        possible = (np.abs(angles) <= ANGLE_LIMITS).all(axis=1)
        if not possible.all():
            x, y = xy[~possible][0]
            raise InputError(
                f"The coordinates ({x:g}, {y:g}) cannot be in {self.name}. Set `crs` to the right system."
            )
        return angles

    def metric(self, xy: Floats) -> Floats:
        """Rows (p, q, r): a short step (dx, dy) from each point is hypot(p dx + q dy, r dy) metres."""
        if self.is_angular:
            latitude = self.radians(xy)[:, 1]
            squeeze = 1 - ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
            normal = self.unit * EQUATOR_RADIUS_M / np.sqrt(squeeze)
            p, r = normal * np.abs(np.cos(latitude)), normal * (1 - ECCENTRICITY_SQUARED) / squeeze
            return np.column_stack([p, np.zeros(len(xy)), r])
        step = PROBE_M / self.unit
        probes = xy + np.array([(0, 0), (step, 0), (0, step)])[:, None]
        here, east, north = geocentric(self.radians(probes.reshape(-1, 2))).reshape(3, -1, 3)
        east, north = (east - here) / step, (north - here) / step
        p = np.sqrt((east * east).sum(axis=1))
        q = (east * north).sum(axis=1) / p
        return np.column_stack([p, q, np.sqrt((north * north).sum(axis=1) - q * q)])

    def is_flat(self, xy: Floats) -> bool:
        """Whether coordinates times `unit` are ground metres all over the box around the points `xy`."""
        if self.unproject is None:
            return not self.is_angular
        low, high = xy.min(axis=0), xy.max(axis=0)
        try:
            metric = self.metric(low + (high - low) * CORNERS_AND_MIDDLES)
        except InputError:
            # The corners of a world map lie off the Earth.
            return False
        return bool(np.abs(metric / self.unit - (1, 0, 1)).max() <= TRUE_SCALE)


def ground_of(crs: CRS | None) -> Ground:
    """The `Ground` of a coordinate system. No system means a plane measured in metres."""
    return Ground("planar", 1.0) if crs is None else _ground_of(crs.srs)


@lru_cache(maxsize=16)
def _ground_of(definition: str) -> Ground:
    crs = CRS(definition)
    unit = crs.axis_info[0].unit_conversion_factor
    if not crs.is_projected:
        return Ground(crs.name, unit, is_angular=crs.is_geographic)
    globe = crs.geodetic_crs
    assert globe is not None
    unproject = Transformer.from_crs(crs, globe, always_xy=True)
    return Ground(crs.name, unit, False, unproject, globe.axis_info[0].unit_conversion_factor)


def geocentric(radians: Floats) -> Floats:
    """Metres from the Earth's centre (n, 3) of longitudes and latitudes (n, 2)."""
    longitude, latitude = radians.T
    sine = np.sin(latitude)
    normal = EQUATOR_RADIUS_M / np.sqrt(1 - ECCENTRICITY_SQUARED * sine**2)
    from_axis = normal * np.cos(latitude)
    height = normal * (1 - ECCENTRICITY_SQUARED) * sine
    return np.column_stack([from_axis * np.cos(longitude), from_axis * np.sin(longitude), height])


def ground_points(geometry: "GeoSeries") -> pd.DataFrame:
    """Centroids, indexed like `geometry`, between which Euclidean distance is ground distance in metres.

    A map with no CRS, or in a projection true to scale within 0.5%, gives columns x and y. Any other gives
    x, y and z: points on the globe, turned so that x is east, y north and z up at the middle of the map.
    """
    shapes = np.asarray(geometry.array)
    ground = ground_of(geometry.crs)
    if not ground.is_angular:
        centres = shapely.get_coordinates(shapely.centroid(shapes))
        if ground.is_flat(centres):
            return pd.DataFrame(centres * ground.unit, index=geometry.index, columns=["x", "y"])
    points = _upright(_globe_centroids(shapes, ground))
    return pd.DataFrame(points, index=geometry.index, columns=["x", "y", "z"])


def _globe_centroids(shapes: np.ndarray, ground: Ground) -> Floats:
    """Parts are averaged on the globe, since only there do the two sides of the 180th meridian meet."""
    several = shapely.get_num_geometries(shapes) > 1
    pieces, source = shapely.get_parts(shapes[several], return_index=True)
    parts = np.concatenate([shapes[~several], pieces])
    owner = np.concatenate([np.flatnonzero(~several), np.flatnonzero(several)[source]])
    real = ~shapely.is_empty(parts)
    parts, owner = parts[real], owner[real]
    if ground.is_angular:
        parts = unwrapped(parts, ground)
    angles = ground.radians(shapely.get_coordinates(shapely.centroid(parts)))
    area = shapely.area(parts) * (np.cos(angles[:, 1]) if ground.is_angular else 1)
    weight = np.where(np.bincount(owner, area)[owner] > 0, area, 1.0)
    weight /= np.bincount(owner, weight)[owner]
    means = np.column_stack([np.bincount(owner, weight * axis) for axis in geocentric(angles).T])
    return geocentric(_beneath(np.asarray(means, dtype=np.float64)))


def unwrapped(parts: np.ndarray, ground: Ground) -> np.ndarray:
    """Single shapes in longitude and latitude, with those drawn across the 180th meridian made continuous."""
    half_turn = np.pi / ground.unit
    west, _, east, _ = shapely.bounds(parts).T
    parts = parts.copy()
    for position in np.flatnonzero(east - west > half_turn):
        xy = shapely.get_coordinates(parts[position])
        xy[xy[:, 0] > west[position] + half_turn, 0] -= 2 * half_turn
        if 0 < np.ptp(xy[:, 0]) < half_turn:
            parts[position] = shapely.set_coordinates(shapely.force_2d(parts[position]), xy)
    return parts


def _beneath(points: Floats) -> Floats:
    """Longitude and latitude of geocentric points near the surface."""
    x, y, z = points.T
    return np.column_stack([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y) * (1 - ECCENTRICITY_SQUARED))])


def _upright(points: Floats) -> Floats:
    middle = _beneath(np.median(points, axis=0, keepdims=True))
    longitude, latitude = middle[0]
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    up = np.array([np.cos(latitude) * east[1], -np.cos(latitude) * east[0], np.sin(latitude)])
    axes = np.array([east, np.cross(up, east), up])
    # Not a matrix product, whose rounding can depend on a row's position.
    return ((points - geocentric(middle))[:, None, :] * axes).sum(axis=2)
