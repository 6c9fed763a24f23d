"""A map on which places of like size lie together, and rare events on it."""

import numpy as np
import pandas as pd
from support.fragility import field, scattered

MAP = scattered(500, seed=3)
_level = field(MAP, 0.95, seed=3)
PEOPLE = (5000 * np.exp(1.5 * (_level - _level.median()) / _level.std())).round()


def rare_rates(median, maps, risk=1.0, seed=0):
    """Poisson counts per person, with this expected count in the median place."""
    mean = (median * risk * PEOPLE / PEOPLE.median()).to_numpy()[:, None]
    counts = np.random.default_rng(seed).poisson(mean, (len(PEOPLE), maps))
    return pd.DataFrame(counts, PEOPLE.index).div(PEOPLE, axis=0)
