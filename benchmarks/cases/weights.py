"""Neighbour rules."""

from collections.abc import Iterator
from functools import cache

from libpysal.graph import Graph

import vicinal
from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene

LARGEST_FOR_PEERS = 40_000
K = 6


def cases(scene: Scene) -> Iterator[Case]:
    frame = scene.frame
    by_position = frame.reset_index(drop=True)

    def load():
        import pygeoda

        return pygeoda.open(by_position)

    def geoda(rule, opened):
        import pygeoda

        return getattr(pygeoda, f"{rule}_weights")(opened())

    def case(work, ours, peers, target=None):
        return Case(work, Call(ours), peers if scene.units <= LARGEST_FOR_PEERS else {}, target=target)

    yield case(
        "Queen neighbours with tolerance, from a GeoDataFrame",
        lambda: vicinal.neighbours(frame),
        {"pygeoda": Call(lambda: geoda("queen", load))},
        target=2,
    )
    if scene.units <= LARGEST_FOR_PEERS:
        loaded = cache(load)
        for rule in ("queen", "rook"):
            yield case(
                f"{rule.title()} neighbours, against a peer that has the map loaded",
                lambda rule=rule: vicinal.neighbours(frame, rule),
                {"pygeoda": Call(lambda rule=rule: geoda(rule, loaded))},
            )
    yield case(
        "Nearest six neighbours",
        lambda: vicinal.neighbours(frame, "knn", k=K),
        {"libpysal": Call(lambda: Graph.build_knn(frame.set_crs(None, allow_override=True).centroid, K))},
    )
