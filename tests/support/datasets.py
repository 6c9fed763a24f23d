"""Datasets for tests of the statistics."""

import numpy as np
import pandas as pd

from vicinal.covariance.tables import covariance_tables
from vicinal.data.dataset import Dataset
from vicinal.data.joint import Joint
from vicinal.data.transforms import Identity


def counted(values, bases, model, scale=1.0, population=None):
    """The columns that have `bases` are `scale` * count / base."""
    variables = pd.DataFrame({"model": model, "scale": scale}, bases.columns)
    return Dataset.of(values, population, bases=bases, variables=variables)


def covariance_as_given(data, points, population, adjacency, **settings):
    """The covariance tables of variables that are neither chosen nor transformed."""
    dataset = Dataset.of(data.assign(unused=1.0), population).select(data.columns)
    transforms = dict.fromkeys(data, Identity(-np.inf))
    joint = Joint(dataset.values, dataset.variables, transforms, np.eye(len(transforms)), [], {})
    return covariance_tables(dataset, joint, points, adjacency, **settings)
