"""The one check of the shapes that users hand to the library."""

from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from pyproj.exceptions import CRSError

from vicinal.errors import InputError, some
from vicinal.frames import Floats

PLANAR = "planar"
DEGREE_BOUNDS = np.array([360, 90, 360, 90])
# A centroid multiplies three coordinates, and the product must stay finite.
LARGEST_COORDINATE = 1e100


def checked_geometry(geometry: Any, crs: Any = None, needs_lengths: bool = True) -> gpd.GeoSeries:
    """The shapes of a GeoSeries, GeoDataFrame or Dataset, in their order, with `crs` in place of their own.

    The result has no CRS when the map is planar. Shapes without one are planar if their coordinates cannot
    be degrees; otherwise the caller must say which they are, unless no length will be measured.
    """
    if isinstance(shapes := getattr(geometry, "geometry", None), gpd.GeoSeries):
        geometry = shapes
    if not isinstance(geometry, gpd.GeoSeries):
        raise InputError(f"Expected a GeoSeries or GeoDataFrame, got {type(geometry).__name__}.")
    if geometry.empty:
        raise InputError("The geometry has no rows. Give one shape per unit.")
    usable = _sizes(geometry) < LARGEST_COORDINATE
    if not usable.all():
        raise InputError(
            f"The shapes of {some(geometry.index[~usable.all(axis=1)])} are missing, empty or "
            "impossibly far away. Leave those units out."
        )
    if crs is not None:
        return _with_crs(geometry, crs)
    if geometry.crs is None and needs_lengths:
        refuse_possible_degrees(geometry)
    return geometry


def refuse_possible_degrees(geometry: gpd.GeoSeries) -> None:
    """Ask for the CRS of shapes that have none, unless their coordinates are too large to be degrees."""
    if (_sizes(geometry) <= DEGREE_BOUNDS).all():
        raise InputError(
            "The geometry has no CRS, and its coordinates could be degrees. "
            f'Pass crs="EPSG:4326" if they are, or crs="{PLANAR}" if they lie on a plane.'
        )


def _sizes(geometry: gpd.GeoSeries) -> Floats:
    return np.abs(shapely.bounds(np.asarray(geometry.array)))


def _with_crs(geometry: gpd.GeoSeries, crs: Any) -> gpd.GeoSeries:
    is_planar = isinstance(crs, str) and crs == PLANAR
    try:
        return geometry.set_crs(None if is_planar else crs, allow_override=True)
    except CRSError as error:
        raise InputError(f'{crs!r} is no known CRS. Give a code like "EPSG:4326", or "{PLANAR}".') from error
