"""The zones of the current period, on the whole map and within each region."""

from collections.abc import Sequence

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.tables import level_tables, regional_tables


def run(dataset: Dataset, adjacency: Adjacency, seed: int, names: Sequence[str]) -> dict[str, pd.DataFrame]:
    dataset = dataset.select(names)
    zones, members = level_tables(dataset, adjacency, seed)
    own, own_members = regional_tables(dataset, adjacency, seed)
    return {
        "zones": zones,
        "zone_members": members,
        "regional_zones": own,
        "regional_zone_members": own_members,
    }
