"""The search for wrong figures. suspect_accuracy.py times its peers, which need another Python."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import vicinal
from benchmarks.harness import Call, Case
from benchmarks.scenes import Scene

YEARS = range(2021, 2025)


def cases(scene: Scene) -> Iterator[Case]:
    geometry, data, rng = scene.frame.geometry, scene.data(14), np.random.default_rng(1)
    panel = pd.concat({year: data + rng.normal(0, 0.2, data.shape) for year in YEARS})
    for work, table in (("Suspects", data), ("Suspects, with three earlier periods", panel)):
        yield Case(work, Call(lambda table=table: vicinal.suspects(table, geometry)), variables=14)
