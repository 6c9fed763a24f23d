"""The zones of the current period."""

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.tables import level_tables


def run(dataset: Dataset, adjacency: Adjacency, seed: int) -> dict[str, pd.DataFrame]:
    zones, members = level_tables(dataset, adjacency, seed)
    return {"zones": zones, "zone_members": members}
