"""Valid shapes in a known coordinate system."""

import numpy as np
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from vicinal.data.codes import Reason
from vicinal.errors import InputError
from vicinal.frames import Flags

PLANAR = "planar"
SLACK_DEGREES = 1e-3


class NoCrsError(InputError):
    """The map does not say where on Earth it is."""


def could_be_degrees(shapes: np.ndarray) -> bool:
    west, south, east, north = np.abs(shapely.total_bounds(shapes))
    return bool(max(west, east) <= 360 and max(south, north) <= 90 + SLACK_DEGREES)


def coordinate_system(
    shapes: np.ndarray, stated: CRS | None, asked: str | None, is_json: bool, origin: str
) -> CRS | None:
    """The study's `crs`, else the file's. GeoJSON and TopoJSON within range are WGS 84. None is planar."""
    if asked is not None and asked.strip().casefold() == PLANAR:
        # JSON is in degrees only by default; any other file says so itself.
        if (
            stated
            and stated.is_geographic
            and _is_defined(stated)
            and not is_json
            and could_be_degrees(shapes)
        ):
            raise InputError(
                f"{origin}: `crs: planar` would take degrees for metres, as the file is in {stated.name}. "
                "Remove `crs`; if the file is wrong, save the map without a coordinate system."
            )
        return None
    try:
        crs = stated if asked is None else CRS.from_user_input(asked)
    except CRSError:
        raise InputError(
            f"{origin}: `crs: {asked}` is unknown. Give a code such as EPSG:4326, or `planar`."
        ) from None
    if crs is None and is_json:
        crs = CRS.from_epsg(4326)
    x, y = shapely.total_bounds(shapes)[2:]
    remedy = (
        "Set `crs` to the publisher's code, such as EPSG:3035, or to `planar` if they are metres on a plane."
    )
    if crs is None or not _is_defined(crs):
        if could_be_degrees(shapes):
            remedy = (
                "If they are longitude and latitude, set `crs: EPSG:4326`; if not, another code or `planar`."
            )
        raise NoCrsError(
            f"{origin}: no coordinate system (CRS) is stated for points such as {x:.7g}, {y:.7g}. {remedy}"
        )
    if crs.is_geographic and not could_be_degrees(shapes):
        raise NoCrsError(
            f"{origin}: points such as {x:.7g}, {y:.7g} are no degrees, as its CRS implies. {remedy}"
        )
    # No map of places fits within a few hundred metres of a projection's origin.
    if crs.is_projected and could_be_degrees(shapes):
        raise NoCrsError(
            f"{origin}: points such as {x:.7g}, {y:.7g} look like degrees, not the lengths of {crs.name}. "
            "If they are longitude and latitude, set `crs: EPSG:4326`; if not, `planar`."
        )
    return crs


def _is_defined(crs: CRS) -> bool:
    return (crs.is_geographic or crs.is_projected) and not crs.name.startswith("Undefined")


def usable(shapes: np.ndarray) -> Flags:
    """Whether each shape has coordinates, all of them finite."""
    return np.asarray(np.isfinite(shapely.bounds(shapes)).all(axis=1) & np.isfinite(shapely.length(shapes)))


def repair(shapes: np.ndarray, drawn: Flags, geographic: bool) -> tuple[np.ndarray, np.ndarray]:
    """Valid polygons or points, None where nothing is left, and for each shape a `Reason` or "".

    `drawn` marks the shapes that are `usable`.
    """
    shapes = shapes.copy()
    shapes[~drawn] = None
    if shapely.has_z(shapes).any():
        shapes = shapely.force_2d(shapes)
    issues = np.full(len(shapes), "", object)
    for at in np.flatnonzero(shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION):
        shapes[at] = _areas(shapes[at])
    lines = shapely.get_dimensions(shapes) == 1
    shapes[lines] = None

    if geographic:
        west, _, east, _ = shapely.bounds(shapes).T
        for at in np.flatnonzero((east - west > 180) & (shapely.get_dimensions(shapes) == 2)):
            if any(map(_jumps_the_meridian, shapely.get_parts(shapes[at]))):
                shapes[at], issues[at] = _cut_at_180(shapes[at]), Reason.CROSSES_180.value
    invalid = ~shapely.is_valid(shapes) & ~shapely.is_missing(shapes)
    shapes[invalid] = _valid(shapes[invalid])
    issues[invalid] = Reason.REPAIRED_SHAPE.value

    gone = shapely.is_missing(shapes) | shapely.is_empty(shapes)
    issues[gone] = np.where(lines[gone], Reason.NOT_AN_AREA.value, Reason.EMPTY.value)
    shapes[gone] = None
    return shapes, issues


def _valid(shapes: np.ndarray) -> np.ndarray:
    return np.asarray(shapely.make_valid(shapes, method="structure", keep_collapsed=False))


def _areas(collection: shapely.Geometry) -> shapely.Geometry:
    parts = shapely.get_parts(shapely.get_parts(collection))
    return shapely.multipolygons(parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON])


def _jumps_the_meridian(polygon: shapely.Polygon) -> bool:
    """An edge from 179 to -179 goes the short way. A ring that jumps once, or all the way, circles a pole."""
    steps = np.abs(np.diff(shapely.get_coordinates(polygon.exterior)[:, 0]))
    jumps = steps > 180
    return bool(jumps.any() and jumps.sum() % 2 == 0 and (steps[jumps] < 360).any())


def _cut_at_180(shape: shapely.Geometry) -> shapely.Geometry:
    pieces = []
    for polygon in shapely.get_parts(shape):
        if not _jumps_the_meridian(polygon):
            pieces.append(polygon)
            continue
        whole = _valid(np.array([shapely.transform(polygon, lambda xy: xy + (xy[:, :1] < 0) * [360, 0])]))[0]
        pieces.append(whole.intersection(shapely.box(0, -90, 180, 90)))
        pieces.append(
            shapely.transform(whole.intersection(shapely.box(180, -90, 360, 90)), lambda xy: xy - [360, 0])
        )
    return _areas(shapely.geometrycollections(pieces))
