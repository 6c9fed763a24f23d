"""The library's trends."""

from typing import Any, TypeAlias

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.panel import Panel
from vicinal.dependence.options import Options
from vicinal.dependence.spots import rank_spots
from vicinal.trajectories.changes import change_table
from vicinal.trajectories.convergence import convergence_table
from vicinal.trajectories.places import trend_table
from vicinal.trajectories.series import Series, series_of
from vicinal.weights.adjacency import Adjacency

Data: TypeAlias = pd.DataFrame | pd.Series | Dataset


def trends(
    panel: Data, graph: Any, population: pd.Series | None = None, *, alpha: float = 0.05, seed: int = 1
) -> pd.DataFrame:
    """Each place's slope beside its neighbours', and its hot spot through time: the rows of trends.csv.

    `panel` is a Dataset, or a frame indexed by (period, id); `graph` is a libpysal `Graph` or `W`. Slopes are
    Theil and Sen's, per year. `trend` is `pulling_away` or `falling_behind` where, at a false-discovery rate
    of `alpha`, a place rises faster or slower than the others; that takes five periods and 20 places.
    `hot_spot_trend` tells new, lasting and fading spots apart, from two periods up.

    population: each place's size, indexed by id or like the panel. Give it for any rate.
    seed: of the shuffles.

    Returns a row per place and variable, with `slope`, `neighbours_slope`, `trend` and `hot_spot_trend`.

    >>> import numpy as np
    >>> from libpysal.weights import lat2W
    >>> values = np.random.default_rng(1).normal(100, 1, (8, 100))
    >>> values[:, 42] += 5 * np.arange(8)
    >>> table = trends(pd.DataFrame(values, range(2011, 2019)).stack(), lat2W(10, 10))
    >>> table.loc[table["trend"] != "none", ["id", "trend"]].to_numpy().tolist()
    [[42, 'pulling_away']]
    """
    options = Options(alpha=alpha, seed=seed)
    read, variables, adjacency = _read(panel, graph, population)
    return trend_table(read, variables, adjacency, rank_spots(read.current, adjacency, options), alpha)


def change_clusters(
    panel: Data, graph: Any, population: pd.Series | None = None, *, alpha: float = 0.05, seed: int = 1
) -> pd.DataFrame:
    """Whether changes cluster, by classic, rank and robust Moran: the rows of change_clusters.csv.

    panel, graph, population, alpha, seed: as for `trends`.

    Returns a row per variable, span and test. The spans are the last period and the whole series.

    >>> import numpy as np
    >>> from libpysal.weights import lat2W
    >>> values = 100 + np.outer(range(3), np.arange(100) / 10)
    >>> table = change_clusters(pd.DataFrame(values, range(2020, 2023)).stack(), lat2W(10, 10))
    >>> table.query("test == 'rank_moran'")["verdict"].tolist()
    ['clustered', 'clustered']
    """
    return change_table(*_read(panel, graph, population), Options(alpha=alpha, seed=seed))


def convergence(
    panel: Data, graph: Any, population: pd.Series | None = None, *, alpha: float = 0.05
) -> pd.DataFrame:
    """Whether the gap between places, and their clustering, grew: the rows of convergence.csv.

    panel, graph, population, alpha: as for `trends`.

    Returns a row per variable: `gap` and `clustering` say how each changed.

    >>> import numpy as np
    >>> from libpysal.weights import lat2W
    >>> values = 100 + np.outer(range(1, 6), np.random.default_rng(1).normal(size=100))
    >>> convergence(pd.DataFrame(values, range(2018, 2023)).stack(), lat2W(10, 10))["gap"].item()
    'grew'
    """
    return convergence_table(*_read(panel, graph, population), Options(alpha=alpha))


def _read(data: Data, graph: Any, population: pd.Series | None) -> tuple[Panel, list[Series], Adjacency]:
    panel = Panel.of(data, population)
    return panel, list(series_of(panel)), Adjacency.from_graph(graph, panel.current.ids)
