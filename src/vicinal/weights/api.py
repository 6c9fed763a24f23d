"""`vicinal.neighbours`."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from geopandas import GeoSeries
from libpysal.graph import Graph

from vicinal.frames import sorted_ids
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.contiguity import means_hairline
from vicinal.weights.geometry import checked_geometry, refuse_possible_degrees
from vicinal.weights.rules import DEFAULT_K, Links, build_adjacency

TRANSFORMATIONS = {"binary": "O", "row": "R", "global": "C"}


def neighbours(
    geometry: Any,
    rule: str = "queen",
    tolerance_m: float | None = None,
    *,
    k: int = DEFAULT_K,
    distance_m: float | None = None,
    source: str | Path | None = None,
    add: Links = (),
    remove: Links = (),
    style: str = "binary",
    crs: Any = None,
) -> Graph:
    """Who neighbours whom, as a libpysal Graph in the order of `geometry`. Lengths are metres on the ground.

    Args:
        geometry: A GeoSeries or GeoDataFrame indexed by identifier, or a Dataset from `vicinal.load`.
        rule: "queen" (shapes that touch), "rook" (that share a border), "knn" (the `k` nearest centroids),
            "distance" (centroids within `distance_m`) or "file" (the GAL file `source`).
        tolerance_m: Gaps up to this wide count as contact. The default is 1; on a planar map, whose unit is
            unknown, it is at most a thousandth of a typical shape's width.
        add, remove: Pairs of identifiers to link or unlink, both ways.
        style: "binary", "row" or "global". Vicinal's tests apply their own `style` to any graph.
        crs: Replaces the geometry's own CRS; "planar" for plain x and y. Needed only to measure a length on
            a map that has no CRS and whose coordinates could be degrees.

    Returns:
        The Graph. A place without neighbours stays in it, as an isolate.

    >>> import shapely
    >>> fields = GeoSeries(shapely.box([0, 100.5], 0, [100, 200], 100), index=["a", "b"])
    >>> neighbours(fields, tolerance_m=1, crs="planar").neighbors
    {'a': ('b',), 'b': ('a',)}
    """
    geometry = checked_geometry(geometry, crs, needs_lengths=False)
    if crs is None and geometry.crs is None and _measures_lengths(geometry, rule, tolerance_m):
        refuse_possible_degrees(geometry)
    ids = sorted_ids(geometry.index, "the geometry")
    # Ties are settled in the order of the identifiers, whatever the order of the rows.
    ordered = geometry if ids is geometry.index else geometry.reindex(ids)
    path = None if source is None else Path(source)
    adjacency = build_adjacency(ordered, None, rule, tolerance_m, k, distance_m, path, add, remove)
    return _as_graph(Adjacency.from_graph(adjacency, geometry.index), style)


def _measures_lengths(geometry: GeoSeries, rule: str, tolerance_m: float | None) -> bool:
    if rule in ("queen", "rook"):
        return bool(tolerance_m) and not means_hairline(tolerance_m, geometry.bounds.to_numpy())
    return rule in ("knn", "distance")


def _as_graph(adjacency: Adjacency, style: str) -> Graph:
    """Built from codes in canonical order, which spares libpysal its slow sort by identifier."""
    matrix = adjacency.standardised(style)
    rows, columns, weights = adjacency.rows, matrix.indices, matrix.data
    islands = np.flatnonzero(adjacency.counts == 0)
    if len(islands):
        # libpysal writes an island as a link to itself with weight zero.
        places = matrix.indptr[islands]
        rows, columns = np.insert(rows, places, islands), np.insert(columns, places, islands)
        weights = np.insert(weights, places, 0)
    ids = adjacency.ids
    index = pd.MultiIndex([ids, ids], [rows, columns], names=["focal", "neighbor"], verify_integrity=False)
    return Graph(pd.Series(weights, index, name="weight", copy=False), TRANSFORMATIONS[style], is_sorted=True)
