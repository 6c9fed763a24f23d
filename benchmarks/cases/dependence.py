"""Permutation tests of autocorrelation, beside esda and pygeoda."""

import warnings
from collections.abc import Iterator
from functools import cache, partial

import esda

import vicinal
from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene
from vicinal.data.dataset import Dataset
from vicinal.dependence.tables import dependence_tables
from vicinal.kernels import thread_count
from vicinal.weights.adjacency import Adjacency

PERMUTATIONS = 999
LARGEST_TARGET = 35_000
# Beyond this, esda.G's dense array takes gigabytes.
LARGEST_DENSE = 10_000
LARGEST_MANY_VARIABLES = 5000
PEERS = {"moran": ("Moran", esda.Moran), "geary": ("Geary", esda.Geary), "getis_ord": ("G", esda.G)}


def cases(scene: Scene) -> Iterator[Case]:
    yield from _global_cases(scene)
    yield _local_case(scene)
    data, adjacency = scene.data(14), Adjacency.from_graph(scene.graph, scene.frame.index)
    yield Case(
        "Classic tests and local Moran, of values and ranks, at the default permutations",
        Call(lambda: dependence_tables(Dataset.of(data), adjacency, tests=["geary", "getis_ord"])),
        variables=14,
    )
    if scene.units <= LARGEST_TARGET:
        dray = partial(vicinal.autocorrelation, data.iloc[:, 0], scene.graph, ["dray_positive"], PERMUTATIONS)
        yield Case("Dray's parts, 999 permutations", Call(dray), variables=1)


def _global_cases(scene: Scene) -> Iterator[Case]:
    """Up to 999 permutations these tests never stop early, so both sides do the same number."""
    weights = cache(scene.graph.to_W)  # esda is faster on a W than on a Graph; the conversion is not timed
    targets = {1: 3, 14: 30} | ({200: 30} if scene.units <= LARGEST_MANY_VARIABLES else {})
    peer_permutations = PERMUTATIONS if scene.units <= LARGEST_TARGET else PERMUTATIONS // 3
    for test, (name, peer) in PEERS.items():
        for variables, target in targets.items():
            data = scene.data(variables)
            theirs = Call(
                partial(peer, data.iloc[:, 0].to_numpy(), weights(), permutations=peer_permutations),
                times=variables * PERMUTATIONS / peer_permutations,
            )
            yield Case(
                f"{name}, 999 permutations",
                Call(partial(vicinal.autocorrelation, data, scene.graph, [test], PERMUTATIONS)),
                {} if test == "getis_ord" and scene.units > LARGEST_DENSE else {"esda": theirs},
                variables,
                target if scene.units <= LARGEST_TARGET else None,
            )


def _local_case(scene: Scene) -> Case:
    data = scene.data(14)

    def ours() -> None:
        with warnings.catch_warnings(action="ignore"):  # 999 permutations allow no lone discovery
            vicinal.local_moran(data, scene.graph, permutations=PERMUTATIONS)

    @cache
    def their_inputs() -> tuple[object, list[float]]:
        """Built in the first run, which later runs outdo."""
        import pygeoda

        return pygeoda.queen_weights(pygeoda.open(scene.frame.reset_index())), data.iloc[:, 0].tolist()

    def theirs() -> None:
        import pygeoda

        pygeoda.local_moran(
            *their_inputs(),
            permutations=PERMUTATIONS,
            permutation_method="lookup-table",
            cpu_threads=thread_count(),
        )

    if scene.units > LARGEST_TARGET:
        return Case("Local Moran, 999 permutations", Call(ours), variables=14)
    return Case("Local Moran, 999 permutations", Call(ours), {"pygeoda": Call(theirs, times=14)}, 14, 4)
