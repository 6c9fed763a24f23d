"""Smooth data on a grid of points, for the outlier tests."""

from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd

from vicinal.simulation.fields import matern_field


def grid_points(side):
    return np.column_stack(np.divmod(np.arange(side * side), side)) * 1000.0


def places(side=15):
    """Points 1 km apart, with text identifiers."""
    return gpd.GeoSeries.from_xy(*grid_points(side).T, index=[f"u{i:05d}" for i in range(side * side)])


@cache
def _field(side, p, seed, smoothness):
    return matern_field(grid_points(side), smoothness, p, np.random.default_rng(seed))


def smooth_data(side=15, p=4, seed=1, smoothness=1.5):
    """Variables v0, v1 ... near 20, indexed like `places(side)`."""
    columns = [f"v{j}" for j in range(p)]
    return pd.DataFrame(20 + _field(side, p, seed, smoothness), places(side).index, columns)
