"""The three tables of trends, from one reading of the panel."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.panel import Panel
from vicinal.dependence.options import Options
from vicinal.trajectories.changes import change_table
from vicinal.trajectories.convergence import convergence_table
from vicinal.trajectories.places import trend_table
from vicinal.trajectories.series import series_of
from vicinal.weights.adjacency import Adjacency


def run(
    dataset: Dataset, adjacency: Adjacency, hot_spots: pd.DataFrame, options: Mapping[str, Any]
) -> dict[str, pd.DataFrame]:
    panel, chosen = Panel.of(dataset), Options(**options)
    variables = list(series_of(panel))
    return {
        "trends": trend_table(panel, variables, adjacency, hot_spots, chosen.alpha),
        "change_clusters": change_table(panel, variables, adjacency, chosen),
        "convergence": convergence_table(panel, variables, adjacency, chosen),
    }
