"""A map as GeoParquet, a few shapes at a time: geopandas would hold them all three times over."""

import json
from pathlib import Path

import geopandas as gpd
import pyarrow as pa
import shapely
from pyarrow.parquet import ParquetWriter

SHAPES_AT_ONCE = 2000


def write_shapes(frame: gpd.GeoDataFrame, path: Path) -> None:
    """Write two-dimensional shapes, with their index and other columns."""
    about = {
        "encoding": "WKB",
        "crs": frame.crs and frame.crs.to_json_dict(),
        "geometry_types": sorted(frame.geom_type.unique()),
    }
    geo = {"version": "1.0.0", "primary_column": "geometry", "columns": {"geometry": about}}
    plain, shapes = pa.Table.from_pandas(frame.drop(columns="geometry")), frame.geometry.to_numpy()
    schema = plain.schema.append(field := pa.field("geometry", pa.binary()))
    schema = schema.with_metadata({**schema.metadata, "geo": json.dumps(geo)})
    # Coordinates hardly compress.
    with ParquetWriter(
        path, schema, compression="none", use_dictionary=False, write_statistics=False
    ) as file:
        for start in range(0, len(shapes), SHAPES_AT_ONCE):
            wkb = pa.array(shapely.to_wkb(shapes[start : start + SHAPES_AT_ONCE]), field.type)
            file.write_table(plain.slice(start, SHAPES_AT_ONCE).append_column(field, wkb))
