"""Cleaned covariance matrices, beside the robust and shrunken estimators of scikit-learn and robustbase."""

from collections.abc import Iterator
from functools import partial

import vicinal
from benchmarks.harness import Call, Case, RCall
from benchmarks.scenes import Scene
from vicinal.covariance.tables import covariance_tables
from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.ground import ground_points

NARROW, WIDE = 14, 200
WIDE_UNITS = 40_000


def cases(scene: Scene) -> Iterator[Case]:
    data, geometry = scene.data(NARROW), scene.frame.geometry
    robustbase = RCall("robustbase", "covMcd(x, alpha = 0.75)", {"d": data}, "x <- as.matrix(d)")
    default = Call(partial(vicinal.clean_covariance, data, geometry))
    yield Case("Screened covariance", default, {"robustbase covMcd": robustbase}, NARROW, 2)

    dataset = Dataset.of(data)
    inputs = (
        dataset,
        joint_variables(dataset),
        ground_points(geometry),
        Adjacency.from_graph(scene.graph, data.index),
    )
    yield Case(
        "Covariance stage with innovations", Call(partial(covariance_tables, *inputs)), variables=NARROW
    )

    if scene.units <= WIDE_UNITS:
        wide = scene.data(WIDE)
        linear = Call(partial(vicinal.clean_covariance, wide, method="linear", screen=False))
        yield Case(
            "Linear shrinkage",
            linear,
            {"scikit-learn LedoitWolf": Call(partial(_ledoit_wolf, wide))},
            WIDE,
            2,
        )
        yield Case(
            "RIE", Call(partial(vicinal.clean_covariance, wide, method="rie", screen=False)), variables=WIDE
        )
        yield Case(
            "Screened covariance",
            Call(partial(vicinal.clean_covariance, wide, geometry)),
            variables=WIDE,
        )


def _ledoit_wolf(data):
    from sklearn.covariance import LedoitWolf

    return LedoitWolf().fit(data)
