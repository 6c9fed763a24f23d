"""The places on which an experiment runs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from vicinal.data.dataset import Dataset
from vicinal.weights.adjacency import Adjacency


@dataclass(frozen=True)
class Sites:
    """A map, whose parts share one index. Only a user's map has a dataset."""

    points: pd.DataFrame
    adjacency: Adjacency
    dataset: Dataset | None = None


def grid_sites(side: int, rule: Literal["queen", "rook"] = "queen") -> Sites:
    """A square grid of `side` x `side` places, one unit apart, in row order."""
    size = side * side
    ids = pd.Index([str(place).zfill(len(str(size))) for place in range(size)], name="id")
    y, x = np.divmod(np.arange(size, dtype=np.float64), side)
    step = sparse.eye_array(side, k=1) + sparse.eye_array(side, k=-1)
    matrix = sparse.kronsum(step, step)
    if rule == "queen":
        matrix = matrix + sparse.kron(step, step)
    adjacency = Adjacency.from_positions(ids, *matrix.nonzero())
    return Sites(pd.DataFrame({"x": x, "y": y}, index=ids), adjacency)


def window(points: pd.DataFrame, most: int, rng: np.random.Generator) -> pd.Index:
    """The ids of the `most` places nearest to a random one."""
    offsets = points - points.iloc[rng.integers(len(points))]
    return points.index[np.sort(np.argsort((offsets**2).sum(axis=1).to_numpy())[:most])]
