"""The maps and data that cases are timed on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy import sparse

import vicinal

CELL_WIDTH_M = 5000
VERTEX_SPACING_M = 200
RHO = 0.6
WILD_SHARE = 0.01


@dataclass
class Scene:
    """A map with text identifiers in sorted order, in a projected or geographic CRS."""

    name: str
    frame: gpd.GeoDataFrame

    @property
    def units(self) -> int:
        return len(self.frame)

    @cached_property
    def graph(self):
        """Queen neighbours, as a libpysal Graph."""
        return vicinal.neighbours(self.frame.geometry)

    @cached_property
    def links(self) -> sparse.csr_array:
        """The same neighbours as a binary matrix in the frame's order."""
        return sparse.csr_array(self.graph.sparse).astype(bool).astype(float)

    def data(self, variables: int) -> pd.DataFrame:
        """Positive, correlated and clustered variables with a few wild rows."""
        rng = np.random.default_rng(variables)
        lags = np.abs(np.subtract.outer(np.arange(variables), np.arange(variables)))
        noise = rng.standard_normal((self.units, variables)) @ np.linalg.cholesky(0.5**lags).T
        neighbours = np.maximum(self.links.sum(axis=1), 1)[:, None]
        values = noise
        for _ in range(25):
            values = RHO * (self.links @ values) / neighbours + noise
        wild = rng.random(self.units) < WILD_SHARE
        values[wild] += rng.normal(0, 4, (wild.sum(), variables))
        columns = [f"v{j:03d}" for j in range(variables)]
        return pd.DataFrame(values + 50, index=self.frame.index, columns=columns)


def generated(units: int) -> Scene:
    """Voronoi cells of about 100 vertices, numbered without regard to position."""
    side = CELL_WIDTH_M * np.sqrt(units)
    seeds = shapely.multipoints(np.random.default_rng(units).uniform(-side / 2, side / 2, (units, 2)))
    frame = shapely.box(-side / 2, -side / 2, side / 2, side / 2)
    cells = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=frame, ordered=True))
    cells = shapely.segmentize(shapely.clip_by_rect(cells, *frame.bounds), VERTEX_SPACING_M)
    # Millimetre rounding makes both sides of a border share their vertices, as on a published map.
    cells = shapely.transform(cells, lambda xy: np.round(xy + np.array([4_321_000, 3_210_000]), 3))
    ids = pd.Index([f"u{i:06d}" for i in range(units)], name="id")
    return Scene("generated", gpd.GeoDataFrame(geometry=cells, index=ids, crs="EPSG:3035"))


def real(path: Path) -> Scene:
    """Any boundary file, without its empty shapes."""
    shapes = gpd.read_file(path, columns=[]).geometry
    shapes = shapes[shapes.notna() & ~shapes.is_empty]
    ids = pd.Index([f"u{i:06d}" for i in range(len(shapes))], name="id")
    return Scene(path.name, gpd.GeoDataFrame(geometry=shapes.to_numpy(), index=ids, crs=shapes.crs))
