"""Each region as a study of its own."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from vicinal.data.dataset import Dataset
from vicinal.data.thresholds import MOST_REGIONS
from vicinal.weights.adjacency import Adjacency


def parts(dataset: Dataset, adjacency: Adjacency) -> Iterator[tuple[str, Dataset, Adjacency]]:
    """Its name, its current figures and the links among its places. Nothing if the regions are too many."""
    codes, names = pd.factorize(dataset.places["region"].replace("", None), sort=True)
    current = replace(dataset, earlier=())
    for code, name in enumerate(names) if len(names) <= MOST_REGIONS else ():
        own, positions = current.where(codes == code), np.flatnonzero(codes == code)
        yield name, own, Adjacency(own.ids, adjacency.matrix[positions][:, positions])
