"""The library's one way to all six detectors."""

from collections.abc import Hashable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from vicinal.data.dataset import Compositions, Dataset
from vicinal.data.thresholds import DEFAULT_DETECTOR
from vicinal.errors import InputError, suggestion
from vicinal.frames import LARGEST_VALUE, aligned
from vicinal.outliers.tables import (
    METHODS,
    Observations,
    conditional_table,
    published_table,
)
from vicinal.robust.blas import one_blas_thread
from vicinal.weights.geometry import checked_geometry
from vicinal.weights.ground import ground_points

LEAST_K, MOST_K = 4, 50
SHARED_COLUMNS = ["method", "score", "status", "reason", "rank", "scope", "global_distance", "global_cutoff"]


@one_blas_thread()
def local_outliers(
    data: pd.DataFrame | pd.Series | Dataset,
    geometry: Any = None,
    method: str = DEFAULT_DETECTOR,
    population: pd.Series | Hashable | None = None,
    transform: str | Mapping[Hashable, str] | None = None,
    *,
    k: int | None = None,
    compositions: Compositions | None = None,
    crs: Any = None,
    share: float | None = None,
    groups: pd.Series | None = None,
    errors: pd.DataFrame | pd.Series | None = None,
) -> pd.DataFrame:
    """Find the units of `data` (n, p) that differ from their nearest units; one row each, in their order.

    `method` is `conditional`, our default; `chen` (2008); `harris` (2014); `filzmoser` (2014); `ernst`
    (2017), which tests the most homogeneous `share` of neighbourhoods; or `ssmrcd` (2023), which takes
    `groups`. `population`, a Series or the name of a column that is then no variable, keeps small places from
    being flagged for their noise. `transform` is `auto`, `none`, `log` or `logit`, for all variables or by
    variable. `compositions` names groups of columns that are parts of a whole. `crs` replaces the geometry's.
    `errors` has the standard errors of survey estimates, by variable: no method flags what they explain.
    A Dataset brings its own geometry, population, errors, transforms and compositions; frames get `auto`.

    `geometry` has the units' shapes, and `k` is how many nearest units each is compared with.

    Returns rows indexed like `data`, with `score`, `rank`, `status`, `kind` and `driver` as in outliers.csv.
    `result.attrs["variables"]` gives each variable's transform, or the reason why it was left out.

    >>> import geopandas, numpy as np
    >>> x, y = np.divmod(np.arange(400), 20)
    >>> places = geopandas.GeoSeries.from_xy(1000 * x, 1000 * y)
    >>> data = pd.DataFrame({"a": 50 + x, "b": 50 + y}) + np.random.default_rng(1).normal(size=(400, 2))
    >>> data.loc[7, "b"] *= 10
    >>> local_outliers(data, places).loc[7, ["status", "kind", "driver"]].tolist()
    ['outlier', 'power_of_ten', 'b']
    """
    _check_settings(method, k, share, groups)
    dataset = Dataset.of(data, largest=LARGEST_VALUE)
    if population is not None and not isinstance(population, pd.Series):
        names = dataset.variables.index
        if not isinstance(population, Hashable) or population not in names:
            raise InputError("`population` must be a Series indexed like the data, or the name of a column.")
        dataset, population = dataset.select(names.drop([population])), dataset.values[population]
    dataset = Dataset.of(dataset, population, errors=errors, compositions=compositions)
    if transform is not None:
        dataset = dataset.described(transform=_requested(transform, dataset.variables.index))
    observations = Observations.of(dataset, _points(dataset, geometry, crs))

    if method == DEFAULT_DETECTOR:
        table = conditional_table(observations, k)[0].drop(columns="homogeneity")
        table.insert(0, "method", method)
    else:
        options: dict[str, Any] = {} if share is None else {"share": share}
        if groups is not None:
            options["groups"] = aligned(groups, dataset.ids, "`groups`").to_numpy()
        distance, cutoff = observations.overall
        table = published_table(observations, method, k, **options)
        table = table.assign(method=method, global_distance=distance, global_cutoff=cutoff)
        table = table[[*SHARED_COLUMNS, *(["homogeneity"] if method == "ernst" else [])]]
    table = table if isinstance(data, Dataset) else table.reindex(data.index)
    table.attrs["variables"] = observations.joint.variables.to_dict("index")
    return table


def _points(dataset: Dataset, geometry: Any, crs: Any) -> pd.DataFrame:
    if (shapes := dataset.geometry if geometry is None else geometry) is None:
        raise InputError("Local outliers need `geometry`: a GeoSeries indexed like the data.")
    # A study has said which of its maps without a CRS are planar.
    return ground_points(
        checked_geometry(aligned(shapes, dataset.ids, "the geometry"), crs, geometry is not None)
    )


def _check_settings(method: str, k: int | None, share: float | None, groups: pd.Series | None) -> None:
    if method not in METHODS:
        raise InputError(f"Unknown method {method!r}. {suggestion(str(method), METHODS)}")
    if k is not None and not (isinstance(k, Integral) and LEAST_K <= k <= MOST_K):
        raise InputError(f"k is {k!r}. Choose a whole number from {LEAST_K} to {MOST_K}.")
    for name, value, owner in (("share", share, "ernst"), ("groups", groups, "ssmrcd")):
        if value is not None and method != owner:
            raise InputError(f"`{name}` only applies to the method {owner!r}. Use that method or remove it.")


def _requested(transform: str | Mapping[Hashable, str], names: pd.Index) -> Mapping[Hashable, str]:
    by_name = transform if isinstance(transform, Mapping) else dict.fromkeys(names, transform)
    for name in by_name:
        if name not in names:
            advice = suggestion(str(name), map(str, names))
            raise InputError(f"`transform` names {name!r}, which is no variable. {advice}")
    return by_name
