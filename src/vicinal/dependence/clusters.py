"""Local Moran (Anselin 1995), of values and of ranks, and the clusters that it finds."""

import warnings
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.data.codes import Reason
from vicinal.dependence.by_unit import REASONS, Kind, unit_table
from vicinal.dependence.conditional import BandedLinks, lag_tests, lone_discovery_permutations
from vicinal.dependence.corrections import q_values
from vicinal.dependence.layouts import Layout, variables_of
from vicinal.dependence.moments import deviations
from vicinal.dependence.options import Options
from vicinal.errors import InputError
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency

CLUSTERS = ("not_tested", "none", "low-low", "low-high", "high-low", "high-high")
FINDINGS: dict[str, Kind] = {"statistic": float, "p_value": float, "q_value": float, "cluster": CLUSTERS}
PARTICULARS: dict[str, Kind] = {"permutations": int, "value": float, "lag": float}
MARKS: dict[str, Kind] = {"borderline": bool}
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
    plain: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Local Moran of the values or of their ranks; `beside_ranks` adds the ranks' as `rank_` columns.

    `sizes` is a `size_frame`, and `plain` holds the rates of which `data` has the empirical Bayes z-scores.
    """
    if options.permutations == 0:
        raise InputError("Local Moran has no analytic test. Give `permutations` above 0, or leave it out.")
    _warn_if_too_few(int(data.count().to_numpy().max(initial=0)), options)

    of_ranks = FINDINGS | MARKS if beside_ranks else {}
    rates = None if plain is None else variables_of(plain)[1]

    @lru_cache(maxsize=1)
    def links(layout: Layout) -> BandedLinks:
        return BandedLinks.of(layout.weights, layout.bands)

    def compute(values: Floats, layout: Layout, position: int) -> dict[str, NDArray]:
        def test(scores: Floats) -> dict[str, NDArray]:
            drawn = scores
            if rates is not None and layout.sizes is not None:
                drawn = _tied_as(rates[position, layout.kept], scores, layout.bands)
            return _local_moran(scores, drawn, layout, links(layout), options)

        columns = test(midranks(values) if rank else values)
        if of_ranks:
            ranked = test(midranks(values))
            columns |= {f"rank_{name}": ranked[name] for name in of_ranks}
            columns["reason"] = np.maximum(columns["reason"], ranked["reason"])
        return columns

    kinds = FINDINGS | PARTICULARS | {f"rank_{name}": kind for name, kind in of_ranks.items()} | MARKS
    return unit_table(data, adjacency, options.style, compute, kinds, sizes)


def _tied_as(rates: Floats, scores: Floats, bands: Integers) -> Floats:
    """The scores, with one value for the equal rates of a band.

    The z-scores of zero counts are in the order of size, so the smallest places of a band would cluster.
    """
    groups = bands * len(rates) + np.unique(rates, return_inverse=True)[1]
    return pd.Series(scores).groupby(groups, sort=False).transform("median").to_numpy()


def _local_moran(
    values: Floats, drawn: Floats, layout: Layout, links: BandedLinks, options: Options
) -> dict[str, NDArray]:
    centred = deviations(values)
    lag = layout.weights @ centred
    tests = lag_tests(drawn, np.abs(centred) <= AT_MEAN, layout.weights, links, options)
    q = q_values(tests.p)
    # A wild value can lift the mean above the highest neighbourhoods, which must not then be called low.
    has_label = tests.is_high == (lag > 0)
    found, borderline = has_label & (q <= options.alpha), has_label & tests.in_doubt
    is_blind = _too_few(layout.n, options) and borderline.any() and not found.any()
    quadrant = CLUSTERS.index("low-low") + 2 * (centred > 0) + (lag > 0)
    return {
        "statistic": centred * lag,
        "p_value": tests.p,
        "q_value": q,
        "cluster": np.where(found, quadrant, CLUSTERS.index("not_tested" if is_blind else "none")),
        "permutations": tests.used,
        "value": values,
        "lag": layout.lag(values),
        "borderline": borderline & (not is_blind),
        "reason": np.full(layout.n, REASONS.index(Reason.TOO_FEW_PERMUTATIONS if is_blind else "")),
    }


def _too_few(n: int, options: Options) -> bool:
    return (options.permutations or np.inf) < lone_discovery_permutations(n, options.alpha)


def _warn_if_too_few(n: int, options: Options) -> None:
    if _too_few(n, options):
        warnings.warn(
            f"With {options.permutations:,} permutations, local Moran cannot discover a lone cluster among "
            f"{n:,} units; that takes {lone_discovery_permutations(n, options.alpha):,}. "
            "Leave `permutations` out to give each unit what it needs.",
            stacklevel=4,
        )
