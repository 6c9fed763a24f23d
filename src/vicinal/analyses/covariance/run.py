"""The cleaned covariance of the joint variables."""

import pandas as pd

from vicinal.analyses.covariance.settings import Covariance
from vicinal.covariance.tables import covariance_tables
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.weights.adjacency import Adjacency


def run(
    dataset: Dataset, joint: Joint, points: pd.DataFrame, adjacency: Adjacency, settings: Covariance
) -> dict[str, pd.DataFrame]:
    return covariance_tables(dataset, joint, points, adjacency, settings.method, settings.screen)
