"""Local Moran (Anselin 1995), of values and of ranks, and the clusters that it finds."""

import warnings
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vicinal.data.codes import Cluster, Reason
from vicinal.dependence.by_unit import BLANK, code, unit_table
from vicinal.dependence.conditional import BandedLinks, lag_tests, lone_discovery_permutations
from vicinal.dependence.corrections import q_values
from vicinal.dependence.moments import deviations
from vicinal.dependence.options import Options
from vicinal.dependence.subgraphs import Subgraph, variables_of
from vicinal.errors import InputError
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency

FINDINGS: dict[str, type] = {"statistic": float, "p_value": float, "q_value": float, "cluster": Cluster}
PARTICULARS: dict[str, type] = {"permutations": int, "value": float, "lag": float}
MARKS: dict[str, type] = {"borderline": bool}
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
    stored: bool = False,
) -> pd.DataFrame:
    """Local Moran of the values or of their ranks; `beside_ranks` adds the ranks' as `rank_` columns.

    `sizes` is a `size_frame`, and `plain` holds the rates of which `data` has the empirical Bayes z-scores.
    `stored` is that of `unit_table`.
    """
    if options.permutations == 0:
        raise InputError("Local Moran has no analytic test. Give `permutations` above 0, or leave it out.")
    _warn_if_too_few(int(data.count().to_numpy().max(initial=0)), options)

    of_ranks = FINDINGS | MARKS if beside_ranks else {}
    rates = None if plain is None else variables_of(plain)[1]

    @lru_cache(maxsize=1)
    def links(subgraph: Subgraph) -> BandedLinks:
        return BandedLinks.of(subgraph.weights, subgraph.bands)

    def compute(values: Floats, subgraph: Subgraph, position: int) -> dict[str, NDArray]:
        def test(scores: Floats) -> dict[str, NDArray]:
            drawn = scores
            if rates is not None and subgraph.sizes is not None:
                drawn = _tied_as(rates[position, subgraph.kept], scores, subgraph.bands)
            return _local_moran(scores, drawn, subgraph, links(subgraph), options)

        columns = test(midranks(values) if rank else values)
        if of_ranks:
            ranked = test(midranks(values))
            columns |= {f"rank_{name}": ranked[name] for name in of_ranks}
            columns["reason"] = np.where(columns["reason"] == BLANK, ranked["reason"], columns["reason"])
        return columns

    kinds = FINDINGS | PARTICULARS | {f"rank_{name}": kind for name, kind in of_ranks.items()} | MARKS
    return unit_table(data, adjacency, options.style, compute, kinds, sizes, stored)


def quadrants(is_high: Flags, is_among_high: Flags) -> Integers:
    """The `code` of each unit's quadrant in the Moran scatterplot."""
    return np.where(
        is_high,
        np.where(is_among_high, code(Cluster.HIGH_HIGH), code(Cluster.HIGH_LOW)),
        np.where(is_among_high, code(Cluster.LOW_HIGH), code(Cluster.LOW_LOW)),
    )


def _tied_as(rates: Floats, scores: Floats, bands: Integers) -> Floats:
    """The scores, with one value for the equal rates of a band.

    The z-scores of zero counts are in the order of size, so the smallest places of a band would cluster.
    """
    groups = bands * len(rates) + np.unique(rates, return_inverse=True)[1]
    return pd.Series(scores).groupby(groups, sort=False).transform("median").to_numpy()


def _local_moran(
    values: Floats, drawn: Floats, subgraph: Subgraph, links: BandedLinks, options: Options
) -> dict[str, NDArray]:
    centred = deviations(values)
    lag = subgraph.weights @ centred
    tests = lag_tests(drawn, np.abs(centred) <= AT_MEAN, subgraph.weights, links, options)
    q = q_values(tests.p)
    # A wild value can lift the mean above the highest neighbourhoods, which must not then be called low.
    has_label = tests.is_high == (lag > 0)
    found, borderline = has_label & (q <= options.alpha), has_label & tests.in_doubt
    is_blind = _too_few(subgraph.n, options) and borderline.any() and not found.any()
    otherwise = code(Cluster.NOT_TESTED if is_blind else Cluster.NONE)
    return {
        "statistic": centred * lag,
        "p_value": tests.p,
        "q_value": q,
        "cluster": np.where(found, quadrants(centred > 0, lag > 0), otherwise),
        "permutations": tests.used,
        "value": values,
        "lag": subgraph.lag(values),
        "borderline": borderline & (not is_blind),
        "reason": np.full(subgraph.n, code(Reason.TOO_FEW_PERMUTATIONS) if is_blind else BLANK),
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
