"""The zones of the change over the whole span."""

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.weights.adjacency import Adjacency
from vicinal.zoning.tables import change_tables


def run(dataset: Dataset, adjacency: Adjacency, seed: int) -> dict[str, pd.DataFrame]:
    zones, members = change_tables(dataset, adjacency, seed)
    return {"change_zones": zones, "change_zone_members": members}
