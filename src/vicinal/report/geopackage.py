"""units.gpkg: the shapes with their values and findings, for QGIS."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyogrio
import shapely
from pyproj import CRS

from vicinal.report import colours
from vicinal.report.file_names import distinct
from vicinal.report.results import SPOTS, Results
from vicinal.report.stored import Shapes

FINDINGS = (
    "status",
    "rank",
    "p_value",
    "kind",
    "scope",
    "driver",
    "driver_value",
    "driver_expected",
    "exchanged_with",
    "reason",
)
OWN_FIELDS = ["fid", "geom", "geometry"]
# SQLite refuses more columns than this.
MOST_FIELDS = 2000
GATHERED = {"MultiPolygon": shapely.multipolygons, "MultiPoint": shapely.multipoints}


def write_geopackage(results: Results, shapes: Shapes, path: Path) -> None:
    """One layer, `units`, at full resolution. `shapes` are in the order of the ids."""
    fields, kind = _fields(results), _layer_type(shapes.types)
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


def _fields(results: Results) -> pa.Table:
    """Fields that clash in letter case get a number."""
    units = results.tables["units"]
    fields = [(name, units[name].array) for name in ("id", "name", "region", "population")]
    fields += [(f"outlier_{name}", results.detections[name].array) for name in FINDINGS]
    fields.append(("likely_error", results.detections["likely_error"].to_numpy(np.bool_)))
    fields += [(name, units[name].array) for name in results.indicators if name != "population"]
    for what, found, codes in (
        ("cluster", colours.CLUSTERS, results.clusters),
        ("spot", SPOTS, results.spots),
    ):
        labels = pd.array([*found, "not_tested"], dtype="str")
        fields += [
            (f"{name}_{what}", labels.take(row)) for name, row in zip(results.indicators, codes, strict=True)
        ]
    fields += [
        (f"{name}_borderline", row) for name, row in zip(results.indicators, results.borderline, strict=True)
    ]
    names = distinct([*OWN_FIELDS, *(name for name, _ in fields)], "_")[len(OWN_FIELDS) : MOST_FIELDS]
    return pa.table([pa.array(values, from_pandas=True) for _, values in fields[: len(names)]], names)
