"""The default outlier detector, which has no peer, and the whole outlier stage."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import vicinal
from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.outliers.tables import METHODS, outlier_tables
from vicinal.weights.ground import ground_points

LARGEST_MANY_VARIABLES = 35_000


def cases(scene: Scene) -> Iterator[Case]:
    geometry = scene.frame.geometry
    population = pd.Series(np.random.default_rng(1).lognormal(9, 1, scene.units), geometry.index)
    for variables in (1, 14, 200) if scene.units <= LARGEST_MANY_VARIABLES else (1, 14):
        data = scene.data(variables)
        ours = Call(lambda data=data: vicinal.local_outliers(data, geometry, population=population))
        yield Case("Default outlier detector, with global distances", ours, variables=variables)

    dataset, points = Dataset.of(scene.data(14), population), ground_points(geometry)
    stage = Call(lambda: outlier_tables(dataset, joint_variables(dataset), points, METHODS))
    yield Case("All six outlier detectors, with sensitivity to k", stage, variables=14)
