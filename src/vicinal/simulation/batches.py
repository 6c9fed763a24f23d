"""Runs of replicates that give the same rows however they are split over jobs."""

import numpy as np
import pandas as pd

from vicinal.simulation.catalogue import experiment_module
from vicinal.simulation.sites import Sites


def run_batch(kind: str, sites: Sites | None, seed: int, replicates: range) -> pd.DataFrame:
    """The given replicates of an experiment: `replicate`, its design columns, `measure` and `value`.

    Without `sites` the experiment uses its own grids. Each replicate has its own random stream.
    """
    replicate = experiment_module(kind).replicate
    runs = {number: replicate(sites, np.random.default_rng([seed, number])) for number in replicates}
    return pd.concat(runs, names=["replicate"]).reset_index(level="replicate").reset_index(drop=True)
