"""The cleaned covariance of the joint variables."""

import pandas as pd

from vicinal.analyses.covariance.settings import Covariance
from vicinal.covariance.size_effects import size_effects
from vicinal.covariance.tables import covariance_tables
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.weights.adjacency import Adjacency


def run(
    dataset: Dataset, joint: Joint, points: pd.DataFrame, adjacency: Adjacency, settings: Covariance
) -> dict[str, pd.DataFrame]:
    effects = size_effects(dataset.values, joint.transforms, dataset.bases, dataset.population)
    transformed = joint.values - effects @ joint.loadings
    return covariance_tables(
        transformed, points, dataset.population, adjacency, values=dataset.values, **settings.model_dump()
    )
