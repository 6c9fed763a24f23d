"""units.gpkg: the shapes with their values and findings, for QGIS."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from vicinal.report import colours
from vicinal.report.file_names import distinct
from vicinal.report.results import Results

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


def write_geopackage(results: Results, geometry: gpd.GeoSeries, path: Path) -> None:
    """One layer, `units`, at full resolution. Fields that clash in letter case get a number."""
    units = results.tables["units"]
    labels = pd.array([*colours.CLUSTERS, "not_tested"], dtype="str")
    fields = [(name, units[name].array) for name in ("id", "name", "region", "population")]
    fields += [(f"outlier_{name}", results.detections[name].array) for name in FINDINGS]
    fields.append(("likely_error", results.detections["likely_error"].to_numpy(np.bool_)))
    fields += [(name, units[name].array) for name in results.indicators if name != "population"]
    fields += [
        (f"{name}_cluster", labels.take(results.clusters[it.position]))
        for name, it in results.indicators.items()
    ]
    names = distinct([*OWN_FIELDS, *(name for name, _ in fields)], "_")[len(OWN_FIELDS) : MOST_FIELDS]
    columns = {name: values for name, (_, values) in zip(names, fields, strict=False)}
    layer = gpd.GeoDataFrame(columns, geometry=geometry.loc[results.ids].array)
    layer.to_file(path, layer="units", driver="GPKG", use_arrow=True, promote_to_multi=True)
