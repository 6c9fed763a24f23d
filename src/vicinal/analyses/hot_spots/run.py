"""The spots share their test with the table of clusters."""

import pandas as pd

from vicinal.dependence.spots import hot_spots
from vicinal.weights.adjacency import Adjacency


def run(local_moran: pd.DataFrame, adjacency: Adjacency) -> dict[str, pd.DataFrame]:
    return {"hot_spots": hot_spots(local_moran, adjacency)}
