"""Trends over ten years, beside esda and pymannkendall in a loop."""

import warnings
from collections.abc import Iterator
from functools import cache, partial

import esda
import numpy as np
import pandas as pd

import vicinal
from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene

YEARS = range(2011, 2021)
LARGEST_TARGET = 35_000


def cases(scene: Scene) -> Iterator[Case]:
    steps = np.random.default_rng(1).normal(0, 0.2, (len(YEARS), scene.units))
    values = scene.data(1).iloc[:, 0].to_numpy() + steps.cumsum(axis=0)
    panel, weights = pd.DataFrame(values, YEARS, scene.frame.index).stack(), cache(scene.graph.to_W)

    def theirs() -> None:
        import pymannkendall

        with warnings.catch_warnings(action="ignore"):
            spots = [
                esda.G_Local(row, weights(), "B", 999, star=True, keep_simulations=False, n_jobs=1)
                for row in values
            ]
        for scores in np.array([it.Zs for it in spots]).T:
            pymannkendall.original_test(scores)

    work, ours = "Slopes and hot-spot trend, 10 periods", Call(partial(vicinal.trends, panel, scene.graph))
    if scene.units > LARGEST_TARGET:
        yield Case(work, ours, variables=1)
    else:
        yield Case(work, ours, {"esda and pymannkendall": Call(theirs)}, 1, 30)
