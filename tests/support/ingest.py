"""Small maps and tables, written as the tests of reading need them."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import yaml

from vicinal.analyses.registry import parse_study
from vicinal.ingest.check import read_study
from vicinal.ingest.join.table import join_table
from vicinal.ingest.maps.boundaries import read_boundaries
from vicinal.study.sources import Boundaries, Table

CODES = ("01001", "01002", "01003")


def places(codes=CODES, **own):
    """What `read_boundaries` gives as `.columns`."""
    index = pd.Index(list(codes), name="id", dtype="str")
    frame = pd.DataFrame({"name": [f"Place {code}" for code in codes], "region": ""}, index)
    return pd.concat([frame, pd.DataFrame(own, index)], axis=1).sort_index()


def squares(codes=CODES, crs=4326, **own):
    x = np.arange(len(codes)) / 10
    return gpd.GeoDataFrame({"code": list(codes), **own}, geometry=shapely.box(x, 50, x + 0.1, 50.1), crs=crs)


class Files:
    """Writes files into a folder and reads them as a study would."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, content, name="t.csv"):
        path = self.folder / name
        if isinstance(content, gpd.GeoDataFrame):
            content.to_file(path)
        elif content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def join(self, content, on=None, file="t.csv", walk=None, coverage=0.5, **keys):
        """`walk` is the text of a crosswalk with the columns old, new and perhaps weight."""
        if walk:
            weight = {"weight": "weight"} if "weight" in walk else {}
            keys["crosswalk"] = {"source": "w.csv", "from": "old", "to": "new", **weight}
        spec = Table.model_validate({"source": file, "id": "code", **keys})
        on = places() if on is None else on
        return join_table(
            self.write(content, file), walk and self.write(walk, "w.csv"), spec, on, coverage, file
        )

    def column(self, content, name="x", **keys):
        """One declared column as a list, with None for missing values."""
        return listed(self.join(content, columns={"x": name}, **keys).columns["x"])

    def map(self, content, file="m.gpkg", **keys):
        spec = Boundaries.model_validate({"source": file, "id": "code", **keys})
        return read_boundaries(self.write(content, file), spec, file)

    def locate(self, spec):
        path = self.folder / spec.source
        return path, path.name

    def study(self, text):
        return parse_study(yaml.safe_load(text), "study.yaml")

    def run(self, text):
        return read_study(self.study(text), self.locate)


def listed(values):
    return [None if np.isnan(value) else value for value in values]
