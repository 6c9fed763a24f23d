"""Neighbour rules, and corrections to them."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral, Real
from pathlib import Path

import numpy as np
import pandas as pd
from geopandas import GeoSeries
from scipy.spatial import KDTree

from vicinal.errors import InputError, some, suggestion
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency, link_limit
from vicinal.weights.contiguity import contiguity, has_polygons
from vicinal.weights.gal import Matcher, match_exactly, positions_of, read_gal
from vicinal.weights.ground import MEAN_RADIUS_M, ground_points
from vicinal.weights.nearest import nearest

Links = Sequence[Sequence[Hashable]]

RULES = ("queen", "rook", "knn", "distance", "file")
DEFAULT_K = 6
# Alternatives to the chosen rule: fewer neighbours than a typical polygon has, as many, and more.
OTHER_KS = (6, 10, 4)
MOST_OTHER_RULES = 3
# A radius reaches this share further, so that rounding cannot split the ties of a regular grid.
RADIUS_SLACK = 1e-9
# Counting every link of a dense graph would itself take minutes.
DENSITY_SAMPLE = 2000


def build_adjacency(
    geometry: GeoSeries,
    points: pd.DataFrame | None = None,
    rule: str = "queen",
    tolerance_m: float | None = None,
    k: int = DEFAULT_K,
    distance_m: float | None = None,
    gal_path: Path | None = None,
    add: Links = (),
    remove: Links = (),
    match: Matcher = match_exactly,
    touching: Mapping[str, Adjacency] | None = None,
) -> Adjacency:
    """Neighbours under `rule`, in the order of `geometry`, plus the pairs `add` and less the pairs `remove`.

    `points` and `touching` are the geometry's `ground_points` and `contiguity`, if they are at hand.
    No CRS means a planar map. `match` finds the units that the pairs and the GAL file name.
    """
    _check_settings(rule, tolerance_m, k, distance_m, gal_path)
    if gal_path is not None:
        adjacency = read_gal(gal_path, geometry.index, match)
    elif rule in ("queen", "rook"):
        adjacency = (touching or contiguity(geometry, [rule], tolerance_m))[rule]
    else:
        places = (ground_points(geometry) if points is None else points).to_numpy()
        if distance_m is None:
            adjacency = _nearest_rule(geometry.index, places, k)
        else:
            adjacency = _distance_rule(geometry.index, places, distance_m)
    return _corrected(adjacency, add, remove, match)


def other_rules(
    geometry: GeoSeries,
    points: pd.DataFrame,
    rule: str,
    tolerance_m: float | None,
    k: int,
    add: Links = (),
    remove: Links = (),
    match: Matcher = match_exactly,
    touching: Mapping[str, Adjacency] | None = None,
) -> dict[str, Adjacency]:
    """Up to three other rules under which findings are tried, keyed "queen", "rook", "knn6" and so on.

    They get the same corrections. A nearest rule that would link a unit to over half the map is left out.
    """
    others = {}
    if has_polygons(geometry):
        other = "rook" if rule == "queen" else "queen"
        others[other] = (touching or contiguity(geometry, [other], tolerance_m))[other]
    sizes = [size for size in OTHER_KS if 2 * size < len(geometry) and (rule, k) != ("knn", size)]
    sizes = sorted(sizes[: MOST_OTHER_RULES - len(others)])
    if sizes:
        index, _ = nearest(points.to_numpy(), sizes[-1])
        others |= {f"knn{size}": _from_nearest(geometry.index, index[:, :size]) for size in sizes}
    return {name: _corrected(adjacency, add, remove, match) for name, adjacency in others.items()}


def _check_settings(
    rule: str, tolerance_m: object, k: object, distance_m: object, gal_path: Path | None
) -> None:
    if rule not in RULES:
        raise InputError(f"There is no neighbour rule {rule!r}. {suggestion(str(rule), RULES)}")
    for owner, key, value in (("distance", "distance_m", distance_m), ("file", "source", gal_path)):
        if (rule == owner) != (value is not None):
            raise InputError(f"The rule `{owner}` and `{key}` go together. Set both or neither.")
    if not (isinstance(k, Integral) and int(k) >= 1):
        raise InputError(f"`k` is {k!r}. Give a whole number of neighbours, at least 1.")
    if rule != "knn" and k != DEFAULT_K:
        raise InputError("`k` only applies to the rule `knn`. Set that rule or remove `k`.")
    for key, length in (("tolerance_m", tolerance_m), ("distance_m", distance_m)):
        if length is not None and not (isinstance(length, Real) and 0 <= float(length) < np.inf):
            raise InputError(f"`{key}` is {length!r}. Give a finite number of metres, not below zero.")


def _nearest_rule(ids: pd.Index, points: Floats, k: int) -> Adjacency:
    most = min(len(ids) - 1, link_limit(len(ids)) // len(ids))
    if k > most:
        raise InputError(f"`k` is {k}, but a map of {len(ids):,} units allows at most {most}. Lower it.")
    return _from_nearest(ids, nearest(points, k)[0])


def _from_nearest(ids: pd.Index, index: np.ndarray) -> Adjacency:
    return Adjacency.from_positions(ids, np.repeat(np.arange(len(ids)), index.shape[1]), index.ravel())


def _distance_rule(ids: pd.Index, points: Floats, distance_m: float) -> Adjacency:
    radius = distance_m
    if points.shape[1] == 3:
        # Points on the globe are a chord apart.
        half_angle = distance_m / (2 * MEAN_RADIUS_M)
        radius = 2 * MEAN_RADIUS_M * np.sin(half_angle) if half_angle < np.pi / 2 else distance_m
    radius *= 1 + RADIUS_SLACK
    tree = KDTree(points, balanced_tree=False)
    sample = points[:: len(ids) // DENSITY_SAMPLE + 1]
    links = (tree.query_ball_point(sample, radius, return_length=True).mean() - 1) * len(ids)
    limit = link_limit(len(ids))
    if links > limit:
        raise InputError(
            f"Within {distance_m:g} m a unit has about {links / len(ids):,.0f} neighbours, and a map of "
            f"{len(ids):,} units allows {limit // len(ids):,}. Lower `distance_m`, or use the rule `knn`."
        )
    return Adjacency.from_pairs(ids, *tree.query_pairs(radius, output_type="ndarray").T)


def _corrected(adjacency: Adjacency, add: Links, remove: Links, match: Matcher) -> Adjacency:
    if len(add) == len(remove) == 0:
        return adjacency
    added = _listed(adjacency.ids, add, "add", match)
    removed = _listed(adjacency.ids, remove, "remove", match)
    both = added.matrix.multiply(removed.matrix).nonzero()[0]
    if len(both):
        units = some(adjacency.ids[np.unique(both)])
        raise InputError(f"A link between {units} is both added and removed. Keep it in one list.")
    return Adjacency.from_positions(
        adjacency.ids, *(adjacency.matrix + added.matrix > 2 * removed.matrix).nonzero()
    )


def _listed(ids: pd.Index, links: Links, key: str, match: Matcher) -> Adjacency:
    for link in links:
        if isinstance(link, str) or not hasattr(link, "__len__") or len(link) != 2:
            raise InputError(f"The links to {key} hold {link!r}. Give a list of pairs of codes.")
    codes = [code for link in links for code in link]
    found = positions_of(codes, ids, match)
    if (found < 0).any():
        unknown = some(dict.fromkeys(codes[i] for i in np.flatnonzero(found < 0)))
        raise InputError(
            f"The links to {key} name {unknown}, which the map lacks. Its codes are {some(ids)}."
        )
    first, second = found[::2], found[1::2]
    if (first == second).any():
        units = some(ids[first[first == second]])
        raise InputError(f"The links to {key} pair {units} with itself. Name two different units.")
    return Adjacency.from_pairs(ids, first, second)
