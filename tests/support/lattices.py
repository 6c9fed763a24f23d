"""Neighbour graphs and values for tests of autocorrelation, without geometry."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay

from vicinal.weights.adjacency import Adjacency


def unit_ids(n):
    return pd.Index([f"u{i:06d}" for i in range(n)], name="id")


@cache
def triangulated(n):
    """Delaunay neighbours of n random points: about six each, unevenly."""
    corners = Delaunay(np.random.default_rng(n).random((n, 2))).simplices
    return Adjacency.from_pairs(unit_ids(n), corners.ravel(), np.roll(corners, 1, axis=1).ravel())


def from_dense(matrix):
    rows, columns = np.nonzero(matrix)
    return Adjacency.from_positions(
        unit_ids(len(matrix)), rows, columns, np.asarray(matrix, float)[rows, columns]
    )


def lopsided(n, seed=0):
    """Unequal, one-way weights, and no island."""
    rng = np.random.default_rng(seed)
    matrix = rng.random((n, n)) * (rng.random((n, n)) < 3 / n) + np.roll(np.eye(n), 1, axis=1)
    return from_dense(matrix * (1 - np.eye(n)))


def frame(adjacency, values):
    """Values of shape (n,) or (n, p) as variables v000, v001 ... on a map."""
    values = np.asarray(values, dtype=float).reshape(len(adjacency.ids), -1)
    return pd.DataFrame(values, index=adjacency.ids, columns=[f"v{j:03d}" for j in range(values.shape[1])])


def autoregressive(adjacency, rho, variables=1, seed=0):
    """z = rho W z + noise, shifted to be positive."""
    weights = adjacency.standardised("row")
    values = noise = np.random.default_rng(seed).standard_normal((len(adjacency.ids), variables))
    for _ in range(40):
        values = rho * (weights @ values) + noise
    return frame(adjacency, values + 20)
