"""The library's way to suspects."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.panel import Panel
from vicinal.editing.detection import find_suspects
from vicinal.errors import InputError
from vicinal.frames import LARGEST_VALUE, aligned
from vicinal.weights.geometry import checked_geometry
from vicinal.weights.ground import ground_points


def suspects(
    data_or_panel: pd.DataFrame | pd.Series | Dataset,
    geometry: Any = None,
    population: pd.Series | None = None,
    groups: pd.Series | None = None,
    threshold: float = 0.5,
    *,
    crs: Any = None,
) -> pd.DataFrame:
    """The figures that are wrong with a probability of `threshold` or more, as in suspects.csv.

    The data are indexed by id, or by (period, id): each period is then judged, with the help of those
    before. A frame's rows count as being in the order of its file. `groups` labels the places that may share
    a fault, such as provinces. A `threshold` of 0 gives at least one row for every place. A Dataset brings
    its own geometry, population, regions, bases, margins and earlier periods. `crs` replaces the geometry's.

    `data_or_panel` has a column per variable, `geometry` the places' shapes, and `population` their sizes.

    Returns a row per figure, with its `probability`, the `kind` of fault and a `suggested_value`.

    >>> import geopandas
    >>> x, y = np.divmod(np.arange(400), 20)
    >>> places = geopandas.GeoSeries.from_xy(1000 * x, 1000 * y)
    >>> data = pd.DataFrame({"a": 50 + x, "b": 50 + y}) + np.random.default_rng(1).normal(size=(400, 2))
    >>> data.loc[7, "b"] *= 10
    >>> suspects(data, places)[["id", "variable", "kind"]].to_numpy().tolist()
    [[7, 'b', 'decimal_slip']]
    """
    if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise InputError(f"`threshold` is {threshold!r}. Give a probability from 0 to 1.")
    data, order = data_or_panel, None
    if isinstance(data, pd.DataFrame | pd.Series) and data.index.nlevels == 2:
        panel = Panel.of(data, population)
        dataset, rows = replace(panel.current, earlier=panel.datasets[:-1]), data.xs(panel.labels[-1]).index
    else:
        dataset = Dataset.of(data, population, largest=LARGEST_VALUE)
        rows = None if isinstance(data, Dataset) else data.index
    if rows is not None:
        order = pd.Series(np.arange(len(rows)), rows).reindex(dataset.ids)
    if (shapes := dataset.geometry if geometry is None else geometry) is None:
        raise InputError("Suspects need `geometry`: a GeoSeries indexed by id.")
    shapes = checked_geometry(aligned(shapes, dataset.ids, "the geometry"), crs, geometry is not None)
    if groups is not None:
        groups = aligned(groups, dataset.ids, "`groups`")
    return find_suspects(
        dataset, ground_points(shapes), groups=groups, order=order, threshold=threshold, every_period=True
    )
