"""Local Moran (Anselin 1995), of values and of ranks, and the clusters that it finds."""

import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.dependence.by_unit import Kind, unit_table
from vicinal.dependence.conditional import conditional_p, lone_discovery_permutations
from vicinal.dependence.corrections import q_values
from vicinal.dependence.layouts import Layout
from vicinal.dependence.moments import deviations
from vicinal.dependence.options import Options
from vicinal.errors import InputError
from vicinal.frames import Floats
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency

CLUSTERS = ("not_tested", "none", "low-low", "low-high", "high-low", "high-high")
FINDINGS: dict[str, Kind] = {"statistic": float, "p_value": float, "q_value": float, "cluster": CLUSTERS}
PARTICULARS: dict[str, Kind] = {"permutations": int, "value": float, "lag": float}
# Standard deviations within which a value is the mean itself, but for rounding.
AT_MEAN = 1e-14


def cluster_table(
    data: pd.DataFrame,
    adjacency: Adjacency,
    options: Options,
    rank: bool = False,
    beside_ranks: bool = False,
    *,
    sizes: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Local Moran of the values or of their ranks; `beside_ranks` adds the ranks' as `rank_` columns."""
    if options.permutations == 0:
        raise InputError("Local Moran has no analytic test. Give `permutations` above 0, or leave it out.")
    _warn_if_too_few(int(data.count().to_numpy().max(initial=0)), options)

    def compute(values: Floats, layout: Layout) -> dict[str, NDArray]:
        columns = _local_moran(midranks(values) if rank else values, layout, options)
        if beside_ranks:
            ranked = _local_moran(midranks(values), layout, options)
            columns |= {f"rank_{name}": ranked[name] for name in FINDINGS}
        return columns

    kinds = FINDINGS | PARTICULARS | {f"rank_{name}": kind for name, kind in FINDINGS.items() if beside_ranks}
    return unit_table(data, adjacency, options.style, compute, kinds, sizes)


def _local_moran(values: Floats, layout: Layout, options: Options) -> dict[str, NDArray]:
    centred = deviations(values)
    lag = layout.weights @ centred
    p, used, is_high = conditional_p(values, np.abs(centred) <= AT_MEAN, layout.weights, options)
    q = q_values(p)
    # A wild value can lift the mean above the highest neighbourhoods, which must not then be called low.
    found = (q <= options.alpha) & (is_high == (lag > 0))
    quadrant = CLUSTERS.index("low-low") + 2 * (centred > 0) + (lag > 0)
    return {
        "statistic": centred * lag,
        "p_value": p,
        "q_value": q,
        "cluster": np.where(found, quadrant, CLUSTERS.index("none")),
        "permutations": used,
        "value": values,
        "lag": layout.lag(values),
    }


def _warn_if_too_few(n: int, options: Options) -> None:
    needed = lone_discovery_permutations(n, options.alpha)
    if options.permutations is not None and options.permutations < needed:
        warnings.warn(
            f"With {options.permutations:,} permutations, local Moran cannot discover a lone cluster among "
            f"{n:,} units; that takes {needed:,}. Leave `permutations` out to give each unit what it needs.",
            stacklevel=4,
        )
