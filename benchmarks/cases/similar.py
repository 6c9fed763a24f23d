"""Similar places, metric and table included, beside scikit-learn's search alone."""

from collections.abc import Iterator
from functools import partial

import vicinal
from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.similarity.metric import coordinates

VARIABLES = 14
LARGEST_FOR_PEERS = 40_000


def cases(scene: Scene) -> Iterator[Case]:
    data, peers = scene.data(VARIABLES), {}
    if scene.units <= LARGEST_FOR_PEERS:
        points = coordinates(joint_variables(Dataset.of(data)).values)
        for algorithm in ("brute", "kd_tree"):
            peers[f"scikit-learn NearestNeighbors, {algorithm}"] = Call(partial(_peer, points, algorithm))
    yield Case("Similar places", Call(partial(vicinal.similar_places, data)), peers, VARIABLES, 2)


def _peer(points, algorithm):
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=5, algorithm=algorithm).fit(points).kneighbors()
