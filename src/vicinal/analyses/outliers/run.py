"""Every detector, on the joint variables."""

import pandas as pd

from vicinal.analyses.outliers.settings import Outliers
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.outliers.tables import outlier_tables


def run(dataset: Dataset, joint: Joint, points: pd.DataFrame, settings: Outliers) -> dict[str, pd.DataFrame]:
    tables = outlier_tables(dataset, joint, points, settings.methods, settings.k)
    tables["outliers_under_k"] = tables.pop("sensitivity")
    return tables
