"""Influence and resistance. No library offers them, so the peer is esda, run once per question."""

import numpy as np

import vicinal
from benchmarks.harness import Call, Case
from vicinal.data.dataset import Dataset
from vicinal.dependence.tables import dependence_tables
from vicinal.fragility.tables import fragility_tables
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.ground import ground_points
from vicinal.weights.rules import other_rules

VARIABLES = 14
SHIFTS = np.array([-8.0, -2.0, 2.0, 8.0])


def _esda_moran(values, weights):
    import esda

    return esda.Moran(values, weights, permutations=0).z_rand


def cases(scene):
    data = scene.data(VARIABLES)
    first, weights = data.iloc[:, 0], scene.graph.to_W()
    for test, name in (("moran", "Moran"), ("rank_moran", "rank Moran")):
        peer = Call(lambda: _esda_moran(first.to_numpy(), weights), times=scene.units * len(SHIFTS))
        ours = Call(lambda test=test: vicinal.influence(first, scene.graph, test, SHIFTS))
        yield Case(f"Influence of every unit on {name}", ours, {"esda": peer}, variables=1, target=2)
    yield Case(
        "Resistance of five tests",
        Call(lambda: vicinal.resistance(first, scene.graph, permutations=99)),
        variables=1,
    )
    adjacency, geometry = Adjacency.from_graph(scene.graph, data.index), scene.frame.geometry
    rules = other_rules(geometry, ground_points(geometry), "queen", None, 6)
    tests = dependence_tables(
        Dataset.of(data), adjacency, tests=["geary", "getis_ord", "mm"], other_permutations=19
    )
    inputs = Dataset.of(data), adjacency, rules, tests["autocorrelation"], tests["local_moran"]
    yield Case(
        "Resistance, hairs and other rules, as in a run",
        Call(lambda: fragility_tables(*inputs)),
        variables=VARIABLES,
    )
