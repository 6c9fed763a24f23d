"""The MCD and the published detectors, beside robustbase, scikit-learn and mvoutlier."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from benchmarks.harness import Call, Case, RCall
from benchmarks.scenes import Scene
from vicinal.outliers.published.catalogue import PUBLISHED
from vicinal.robust.mcd import mcd
from vicinal.weights.ground import ground_points

VARIABLES = 14
# mvoutlier's arrays are n x n: it needs 2 GB at 3,100 units.
MVOUTLIER_UNITS = 3500
SKLEARN_UNITS = 3500
TARGET_UNITS = 40_000


def cases(scene: Scene) -> Iterator[Case]:
    data = scene.data(VARIABLES)
    values, points = data.to_numpy(), ground_points(scene.frame.geometry).to_numpy()

    peers: dict[str, Call | RCall] = {
        "robustbase covMcd": RCall("robustbase", "covMcd(x, alpha = 0.75)", {"d": data}, "x <- as.matrix(d)")
    }
    if scene.units <= SKLEARN_UNITS:
        peers["scikit-learn MinCovDet"] = Call(partial(_min_cov_det, values))
    yield Case(
        "MCD", Call(partial(mcd, values)), peers, VARIABLES, 3 if scene.units <= TARGET_UNITS else None
    )

    for name, detector in PUBLISHED.items():
        ours = Call(partial(detector, values, points))
        if name == "filzmoser" and scene.units <= MVOUTLIER_UNITS:
            yield Case(f"Detector {name}", ours, {"mvoutlier": _mvoutlier(data, points)}, VARIABLES, 100)
        else:
            yield Case(f"Detector {name}", ours, variables=VARIABLES)


def _min_cov_det(values):
    from sklearn.covariance import MinCovDet

    return MinCovDet(support_fraction=0.75, random_state=1).fit(values)


def _mvoutlier(data: pd.DataFrame, points) -> RCall:
    """Its quickest route to the isolation among ten neighbours; it always draws, here to no device."""
    return RCall(
        "mvoutlier",
        'locoutNeighbor(x, xy$x, xy$y, variant = "knn", usemax = 11.5 / nrow(x), npoints = 10)',
        {"d": data, "xy": pd.DataFrame(points[:, :2], columns=["x", "y"])},
        "x <- as.matrix(d)",
    )
