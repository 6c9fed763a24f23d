"""Hot and cold spots: Getis and Ord's (1995) Gi*, from esda."""

from functools import lru_cache

import numpy as np
import pandas as pd
from esda import G_Local
from numpy.typing import NDArray
from scipy.sparse import eye_array

from vicinal.dependence.by_unit import Kind, unit_table
from vicinal.dependence.conditional import conditional_p
from vicinal.dependence.corrections import q_values
from vicinal.dependence.layouts import Layout
from vicinal.dependence.moments import deviations
from vicinal.dependence.options import Options
from vicinal.dependence.peer_weights import FixedWeights
from vicinal.frames import Floats
from vicinal.weights.adjacency import Adjacency

SPOTS = ("not_tested", "none", "cold", "hot")
KINDS: dict[str, Kind] = {"z_score": float, "p_value": float, "q_value": float, "spot": SPOTS}


def hot_spots(
    data: pd.DataFrame,
    adjacency: Adjacency,
    alpha: float = 0.05,
    permutations: int | None = None,
    seed: int = 1,
    *,
    sizes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """One row per unit and variable: Gi* of the unit with its neighbours, under binary weights.

    The normal curve finds hot spots in almost any skewed noise, so p-values come from conditional
    permutation. A spot's neighbours are significantly high or low, and its Gi* has the same sign.
    """
    options = Options(permutations=permutations, seed=seed, alpha=alpha)

    @lru_cache(maxsize=1)
    def with_self(layout: Layout) -> FixedWeights:
        return FixedWeights(layout.weights + eye_array(layout.n, format="csr"))

    def compute(values: Floats, layout: Layout) -> dict[str, NDArray]:
        centred = deviations(values)
        # The z-score does not depend on the origin, but esda's formula needs a positive mean. A unit that
        # neighbours all others has no variance, and gets NaN.
        with np.errstate(divide="ignore", invalid="ignore"):
            z = G_Local(centred + 1, with_self(layout), transform="B", permutations=0, star=True).Zs
        z[layout.adjacency.counts == layout.n - 1] = np.nan
        p, _, is_high = conditional_p(values, np.zeros(layout.n, dtype=bool), layout.weights, options)
        q = q_values(p)
        found = (q <= alpha) & np.where(is_high, z > 0, z < 0)
        spot = np.where(found, SPOTS.index("cold") + (z > 0), SPOTS.index("none"))
        return {"z_score": z, "p_value": p, "q_value": q, "spot": spot}

    return unit_table(data, adjacency, "binary", compute, KINDS, sizes)
