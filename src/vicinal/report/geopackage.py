"""units.gpkg: the shapes with their values and findings, for QGIS."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyogrio
import shapely
from pyproj import CRS

from vicinal.report.chapter import Context, Field, at, ordered
from vicinal.report.file_names import distinct
from vicinal.report.stored import Shapes

OWN_FIELDS = ["fid", "geom", "geometry"]
# SQLite refuses more columns than this.
MOST_FIELDS = 2000
GATHERED = {"MultiPolygon": shapely.multipolygons, "MultiPoint": shapely.multipoints}


def write_geopackage(context: Context, shapes: Shapes, path: Path) -> None:
    """One layer, `units`, at full resolution. `shapes` are in the order of the ids."""
    fields, kind = _fields(context), _layer_type(shapes.types)
    schema = fields.schema.append(pa.field("geom", pa.binary()))
    pyogrio.write_arrow(
        pa.RecordBatchReader.from_batches(schema, _features(fields, shapes, kind)),
        path,
        layer="units",
        driver="GPKG",
        geometry_name="geom",
        geometry_type=kind,
        crs=shapes.crs and CRS(shapes.crs).to_wkt(),
    )


def _layer_type(types: list[str]) -> str:
    """A layer has one type, so single shapes among multi-part ones are stored as multi-part too."""
    if len({name.removeprefix("Multi") for name in types}) > 1:
        return "Unknown"
    return min(types)


def _features(fields: pa.Table, shapes: Shapes, kind: str) -> Iterator[pa.RecordBatch]:
    start = 0
    for batch in shapes.batches():
        if kind in GATHERED:
            single = shapely.get_type_id(batch) < shapely.GeometryType.MULTIPOINT
            batch[single] = GATHERED[kind](batch[single, None])
        geometry = pa.array(shapely.to_wkb(batch, flavor="iso"), pa.binary())
        yield from fields.slice(start, len(batch)).append_column("geom", geometry).to_batches()
        start += len(batch)


def _fields(context: Context) -> pa.Table:
    """Fields that clash in letter case get a number."""
    units, indicators = context.results.tables["units"], context.results.indicators
    fields = ordered(
        at(100, *(Field(name, units[name].array) for name in ("id", "name", "region", "population"))),
        at(70, *(Field(name, units[name].array) for name in indicators if name != "population")),
        *(chapter.fields() for chapter in context.chapters),
    )
    names = distinct([*OWN_FIELDS, *(field.name for field in fields)], "_")[len(OWN_FIELDS) : MOST_FIELDS]
    return pa.table([pa.array(field.values, from_pandas=True) for field in fields[: len(names)]], names)
