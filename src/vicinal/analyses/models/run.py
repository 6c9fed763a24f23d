"""Each model that the study names."""

from collections.abc import Mapping

import pandas as pd

from vicinal.analyses.models.settings import Model
from vicinal.analyses.models.tables import TABLES
from vicinal.data.dataset import Dataset
from vicinal.modelling.api import regression
from vicinal.weights.adjacency import Adjacency


def run(
    dataset: Dataset, adjacency: Adjacency, settings: Mapping[str, Model], seed: int
) -> dict[str, pd.DataFrame]:
    found = {
        name: regression(it.explain, dataset.select(it.variables), adjacency, seed=seed)
        for name, it in settings.items()
    }
    return {
        table.name: pd.concat(
            [getattr(it, part).assign(model=name) for name, it in found.items()], ignore_index=True
        )
        for part, table in TABLES.items()
    }
