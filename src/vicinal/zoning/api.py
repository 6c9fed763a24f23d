"""The library's zones."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.dependence.options import Options
from vicinal.errors import InputError
from vicinal.frames import aligned
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.tables import change_tables, level_tables


@dataclass(frozen=True, eq=False)
class Zones:
    """The rows of zones.csv, zone_members.csv, change_zones.csv and change_zone_members.csv."""

    zones: pd.DataFrame
    members: pd.DataFrame
    changes: pd.DataFrame
    change_members: pd.DataFrame


def zones(
    data: pd.DataFrame | pd.Series | Dataset,
    graph: Any,
    population: pd.Series | None = None,
    names: pd.Series | None = None,
    *,
    errors: pd.DataFrame | pd.Series | None = None,
    seed: int = 1,
) -> Zones:
    """The connected areas where each variable is high or low. The test is of the zone, not of each member.

    Parameters
    ----------
    data : a row per place and a column per variable, or a Dataset, which brings its population and names.
    graph : a libpysal `Graph` or `W`. Only who neighbours whom counts, not the weights.
    population : each place's size, or the base of a rate. Give it for any rate: values are then shuffled
        among places of like size. It also weights the figures, and picks the places that name a zone.
    names : the places' names. By default, their identifiers.
    errors : standard errors of survey estimates, by variable. They then give the sizes for shuffling.
    seed : of the shuffles.

    Returns
    -------
    `.zones` has a row per zone, each variable's heaviest first, and `.members` one per place in a zone. For a
    Dataset with earlier periods, `.changes` and `.change_members` have the zones of change.

    >>> from libpysal.weights import lat2W
    >>> found = zones(pd.Series(range(100), name="ramp"), lat2W(10, 10))
    >>> found.zones.sort_values("side")[["side", "places", "value", "overall"]].to_numpy().tolist()
    [['high', 27, 86.0, 49.5], ['low', 27, 13.0, 49.5]]
    """
    dataset, seed = Dataset.of(data, population, errors=errors), Options(seed=seed).seed
    if names is not None:
        if not isinstance(names, pd.Series):
            raise InputError(f"`names` must be a Series indexed like the data, got {type(names).__name__}.")
        given = aligned(names, dataset.ids, "`names`").astype("str")
        dataset = replace(dataset, places=dataset.places.assign(name=given))
    adjacency = Adjacency.from_graph(graph, dataset.ids)
    return Zones(*level_tables(dataset, adjacency, seed), *change_tables(dataset, adjacency, seed))
