"""units.gpkg: the shapes with their values and findings, for QGIS."""

import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
from pyproj import CRS

from vicinal.report.chapter import Context, Field, at, ordered
from vicinal.report.file_names import distinct
from vicinal.report.stored import Shapes

OWN_FIELDS = ["fid", "geom", "geometry"]
# SQLite refuses more columns than this.
MOST_FIELDS = 2000
# Shapes leave up to a third of SQLite's small pages empty. Large pages add 0.7 MB to any file.
SMALL_PAGE, LARGE_PAGE, FEW_PLACES = 4096, 32768, 2000
# Not the clock's, so that equal content has equal bytes.
LAST_CHANGE = "2000-01-01T00:00:00.000Z"
# Their numbers in WKB.
GATHERED = {"MultiPolygon": 6, "MultiPoint": 4}


def write_geopackage(context: Context, shapes: Shapes, path: Path) -> None:
    """One layer, `units`, at full resolution. `shapes` are in the order of the ids."""
    fields, kind = _fields(context), _layer_type(shapes.types)
    schema = fields.schema.append(pa.field("geom", pa.binary()))
    page = LARGE_PAGE if len(fields) > FEW_PLACES else SMALL_PAGE
    with _configured(OGR_SQLITE_PRAGMA=f"page_size={page}", OGR_CURRENT_DATE=LAST_CHANGE):
        pyogrio.write_arrow(
            pa.RecordBatchReader.from_batches(schema, _features(fields, shapes, kind)),
            path,
            layer="units",
            driver="GPKG",
            geometry_name="geom",
            geometry_type=kind,
            crs=shapes.crs and CRS(shapes.crs).to_wkt(),
        )


@contextmanager
def _configured(**options: str) -> Iterator[None]:
    before = {name: pyogrio.get_gdal_config_option(name) for name in options}
    pyogrio.set_gdal_config_options(options)
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options(before)


def _layer_type(types: list[str]) -> str:
    """A layer has one type, so single shapes among multi-part ones are stored as multi-part too."""
    if len({name.removeprefix("Multi") for name in types}) > 1:
        return "Unknown"
    return min(types)


def _features(fields: pa.Table, shapes: Shapes, kind: str) -> Iterator[pa.RecordBatch]:
    start = 0
    for batch in shapes.encoded():
        geometry = batch.cast(pa.binary())
        if kind in GATHERED:
            # In WKB, the byte order, the type and the number of parts come before the parts.
            head = struct.pack("=BII", sys.byteorder == "little", GATHERED[kind], 1)
            is_gathered = pc.equal(pc.binary_slice(geometry, 0, 5), head[:5])
            geometry = pc.binary_join_element_wise(pc.if_else(is_gathered, b"", head), geometry, b"")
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
