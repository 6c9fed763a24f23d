"""Robust slopes of the Moran scatterplot. Peers are handed the lag; our times include computing it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import vicinal
from benchmarks.harness import Call, Case, RCall
from benchmarks.scenes import Scene
from vicinal.robust.slopes import moran_slopes
from vicinal.weights.adjacency import Adjacency

PERMUTATIONS = 999
LARGEST_FOR_SLOW_PEERS = 40_000


def cases(scene: Scene) -> Iterator[Case]:
    data = scene.data(1)
    adjacency, kept = Adjacency.from_graph(scene.graph, data.index).restrict(np.ones(scene.units, dtype=bool))
    weights = adjacency.standardised("row")
    x = data.to_numpy()[kept, 0] - data.iloc[:, 0].median()
    x /= 1.4826 * np.median(np.abs(x))
    frames = {"plot": pd.DataFrame({"x": x, "y": weights @ x})}
    in_place = np.arange(len(x), dtype=np.int32)[None]

    def statsmodels():
        from statsmodels.robust.resistant_linear_model import RLMDetSMM

        return RLMDetSMM(frames["plot"]["y"].to_numpy(), np.column_stack([np.ones(len(x)), x])).fit()

    def per_permutation(*tests):
        def run():
            return vicinal.autocorrelation(
                data, scene.graph, tests=tests, permutations=PERMUTATIONS, trim=False
            )

        return Call(run, times=1 / run()["permutations"].min())

    robustbase = {
        "robustbase lmrob.S": RCall(
            "robustbase", "lmrob.S(cbind(1, plot$x), plot$y, lmrob.control())", frames
        )
    }
    lm_rob = {"robust lmRob": RCall("robust", "lmRob(y ~ x, plot)", frames)}
    is_small = scene.units <= LARGEST_FOR_SLOW_PEERS
    yield Case(
        "One robust slope, from arrays (ours: all four)",
        Call(lambda: moran_slopes(x, weights, in_place, trim=False)),
        robustbase | ({"statsmodels": Call(statsmodels)} if is_small else {}),
        variables=1,
        target=20 if is_small else None,
    )
    yield Case(
        "One robust slope, from a DataFrame and a Graph",
        Call(lambda: vicinal.autocorrelation(data, scene.graph, tests="mm", permutations=0, trim=False)),
        robustbase,
        variables=1,
        target=20 if is_small else None,
    )
    yield Case(
        "S, MM and REWLSE slopes, per permutation",
        per_permutation("s", "mm", "rewlse"),
        robustbase | lm_rob,
        variables=1,
        target=30,
    )
    yield Case(
        "LTS slope, per permutation",
        per_permutation("lts"),
        {"robustbase ltsReg": RCall("robustbase", "ltsReg(plot$x, plot$y, mcd = FALSE)", frames)}
        if is_small
        else {},
        variables=1,
        target=30,
    )
