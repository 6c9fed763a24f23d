"""Panels in which nothing happens: all places share shifts, neighbours share more, and the rest is noise."""

import geopandas as gpd
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

NOISES = ("normal", "walk", "serial", "heavy", "unequal", "signed", "counts", "rare", "gaps")


def clean_panel(
    noise: str, seed: int, places: int = 400, periods: int = 8, variables: int = 2
) -> tuple[pd.DataFrame, gpd.GeoSeries, pd.Series]:
    """A panel without events, its places and their populations."""
    rng = np.random.default_rng(seed)
    xy, people = rng.uniform(0, 1e5, (places, 2)), np.ceil(rng.lognormal(8, 1.2, places))
    shape, near = (periods, places, variables), KDTree(xy).query(xy, 12)[1]
    shocks = rng.standard_t(5, shape) if noise == "heavy" else rng.normal(size=shape)
    if noise == "unequal":
        shocks *= rng.lognormal(0, 0.4, shape[1:]) * np.sqrt(0.5 + 1500 / people)[:, None]
    shocks += 2 * rng.normal(size=shape)[:, near].mean(axis=2) + 2 * rng.normal(size=(periods, 1, variables))
    memory = {"normal": 0, "walk": 1}.get(noise, 0.7)
    for period in range(1, periods):
        shocks[period] += memory * shocks[period - 1]
    if noise == "serial":
        shocks = shocks.cumsum(axis=0)
    levels = rng.normal(0, 0.3, shape[1:]) + 0.03 * shocks
    values = 100 * (levels if noise == "signed" else np.exp(levels))
    if noise in ("counts", "rare"):
        expected = np.exp(levels) * people[:, None] * (1e-3 if noise == "counts" else 5e-5)
        values = 1000 * rng.poisson(expected) / people[:, None]
    if noise == "gaps":
        values[rng.random(shape) < 0.2] = np.nan
    years = 2000 + (rng.integers(1, 4, periods).cumsum() if noise == "gaps" else np.arange(periods))
    panel = pd.DataFrame(values.reshape(-1, variables), pd.MultiIndex.from_product([years, range(places)]))
    return panel, gpd.GeoSeries.from_xy(*xy.T), pd.Series(people)
