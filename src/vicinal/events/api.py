"""The library's way to events."""

from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.panel import Panel
from vicinal.errors import InputError
from vicinal.events.detection import KINDS, STATUSES, UNUSUAL, judge
from vicinal.frames import aligned
from vicinal.weights.geometry import checked_geometry
from vicinal.weights.ground import ground_points


def local_changes(
    panel: pd.DataFrame | pd.Series | Dataset,
    geometry: Any = None,
    population: pd.Series | None = None,
    *,
    crs: Any = None,
) -> pd.DataFrame:
    """Judge each place and period against the place's own past and its neighbours' movement.

    `panel` is indexed by (period, id), `geometry` by id, and `population` either way. A Dataset brings its
    own geometry, population, bases, margins and breaks. `crs` replaces the geometry's.

    Returns a frame indexed like `panel`: `score`, its `rank` within the period, `status` (`outlier` for an
    event), `kind` (`spike`, `step` or `latest`, where something stands out), and the variable that stands out
    most as `driver`, with its `value` and the one `expected`.

    >>> import geopandas
    >>> places = geopandas.GeoSeries.from_xy(*np.divmod(np.arange(100), 10), crs="EPSG:3035")
    >>> index = pd.MultiIndex.from_product([range(2018, 2023), places.index])
    >>> income = pd.Series(np.random.default_rng(1).normal(100, 1, 500), index, name="income")
    >>> income[2020, 7] = 125
    >>> found = local_changes(income, places)
    >>> found.loc[found["status"] == "outlier", "kind"].to_dict()
    {(2020, 7): 'spike'}
    """
    data = Panel.of(panel, population)
    if len(data.datasets) < 2:
        raise InputError("Changes need two periods or more. For one, use `local_outliers`.")
    ids, names = data.current.ids, data.current.values.columns.to_flat_index()
    if (shapes := data.current.geometry if geometry is None else geometry) is None:
        raise InputError("Local changes need `geometry`: a GeoSeries indexed by id.")
    shapes = checked_geometry(aligned(shapes, ids, "the geometry"), crs, geometry is not None)
    found = judge(data, ground_points(shapes))

    # By status, and then by score, which stays far below 100.
    driver = (100.0 * found.statuses + np.nan_to_num(found.scores)).argmax(axis=2, keepdims=True)
    score, status, kind, value, expected = (
        np.take_along_axis(cells, driver, axis=2).ravel()
        for cells in (found.scores, found.statuses, found.kinds, data.values, found.expected)
    )
    table = pd.DataFrame(
        {
            "score": score,
            "status": STATUSES.astype(str)[status.astype(int)],
            "kind": np.where(status >= UNUSUAL, KINDS.astype(str)[kind.astype(int)], ""),
            "driver": np.where(status > 0, names.to_numpy(object)[driver.ravel()], ""),
            "value": np.where(status > 0, value, np.nan),
            "expected": expected,
        },
        pd.MultiIndex.from_product([data.labels, ids]),
    )
    ranks = table["score"].groupby(level=0).rank(method="first", ascending=False)
    table.insert(1, "rank", ranks.astype("Int64"))
    return table if isinstance(panel, Dataset) else table.reindex(panel.index)
