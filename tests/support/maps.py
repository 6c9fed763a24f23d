"""Maps for tests: libpysal's examples and generated ones."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

EXAMPLES = Path(find_spec("libpysal").origin).parent / "examples"
FILES = {
    "columbus": ("columbus/columbus.shp", "POLYID"),
    "sids2": ("sids2/sids2.shp", "FIPSNO"),
    "georgia": ("georgia/G_utm.shp", "AreaKey"),
    "tokyo": ("tokyo/tokyomet262.shp", "AreaID"),
}


@cache
def _example(name):
    path, key = FILES[name]
    frame = gpd.read_file(EXAMPLES / path).set_crs(None, allow_override=True)
    if name == "tokyo":
        deaths = pd.read_csv(EXAMPLES / "tokyo/Tokyomortality.csv")
        frame = frame.merge(deaths, left_on=key, right_on="IDnum0")
    return frame.set_index(key)


def example(name):
    """One of libpysal's examples, planar, in shapefile order and indexed as the reference values are."""
    return _example(name).copy()


def from_r(name):
    """What R's packages give on the examples, by example."""
    return json.loads((Path(__file__).parents[1] / f"reference/{name}.json").read_text())


def grid(rows, columns=None):
    """Squares of 1 km, with text identifiers in row order."""
    y, x = np.divmod(np.arange(rows * (columns or rows)), columns or rows)
    squares = shapely.box(x * 1e3, y * 1e3, (x + 1) * 1e3, (y + 1) * 1e3)
    return gpd.GeoSeries(squares, index=[f"u{i:06d}" for i in range(len(squares))])
