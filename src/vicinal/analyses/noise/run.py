"""How much of what was found could be chance."""

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.noise.tables import noise_table
from vicinal.weights.adjacency import Adjacency


def run(
    dataset: Dataset,
    adjacency: Adjacency,
    points: pd.DataFrame,
    outliers: pd.DataFrame,
    null_checks: pd.DataFrame,
) -> dict[str, pd.DataFrame]:
    return {"noise": noise_table(dataset, adjacency, points, outliers, null_checks)}
