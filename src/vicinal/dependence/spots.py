"""Hot and cold spots: Getis and Ord's (1995) Gi*, of values and of ranks.

Given a unit's own value, Gi* and local Moran both move only with the sum of its neighbours. Under binary
links they share one conditional permutation test, so the spots take theirs from the table of clusters.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, eye_array

from vicinal.data.codes import Cluster, Spot
from vicinal.data.dataset import Dataset
from vicinal.dependence.by_unit import code, words
from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.moments import deviations
from vicinal.dependence.options import Options
from vicinal.dependence.rates import tested_values
from vicinal.dependence.sizes import size_frame
from vicinal.dependence.subgraphs import subgraphs
from vicinal.frames import Floats
from vicinal.robust.scale import midranks
from vicinal.weights.adjacency import Adjacency


def hot_spots(clusters: pd.DataFrame, adjacency: Adjacency) -> pd.DataFrame:
    """A row for each of `clusters`, a `cluster_table` with ranks beside it, on the same `adjacency`."""
    variables, names = pd.factorize(clusters["variable"])
    cells = variables, adjacency.ids.get_indexer(clusters["id"])
    columns = np.full((len(names), len(adjacency.ids)), np.nan)
    columns[cells] = clusters["value"]
    scores = np.full((2, *columns.shape), np.nan)
    for subgraph, positions in subgraphs(columns, adjacency, "binary"):
        if subgraph.n:
            with_self = subgraph.weights + eye_array(subgraph.n, format="csr")
            for position in positions:
                values = columns[position, subgraph.kept]
                scores[0, position, subgraph.kept] = gi_star(values, with_self)
                scores[1, position, subgraph.kept] = gi_star(midranks(values), with_self)
    classic, ranked = (
        {
            f"{prefix}z_score": z[cells],
            **{prefix + name: clusters[prefix + name] for name in ("p_value", "q_value")},
            f"{prefix}spot": _spots(z[cells], clusters[f"{prefix}cluster"]),
        }
        for prefix, z in zip(("", "rank_"), scores, strict=True)
    )
    marks = {name: clusters[name] for name in ("borderline", "rank_borderline")}
    return clusters[["id", "variable"]].assign(**classic, reason=clusters["reason"], **ranked, **marks)


def rank_spots(dataset: Dataset, adjacency: Adjacency, options: Options) -> pd.DataFrame:
    """id, variable and the `rank_spot` of `hot_spots`, without the cost of testing the values too."""
    sizes = size_frame(dataset)
    clusters = cluster_table(
        tested_values(dataset), adjacency, options, True, sizes=sizes, plain=dataset.values
    )
    ranked = {f"rank_{name}": clusters[name] for name in ("p_value", "q_value", "cluster", "borderline")}
    return hot_spots(clusters.assign(**ranked), adjacency)[["id", "variable", "rank_spot"]]


def gi_star(values: Floats, with_self: csr_array) -> Floats:
    """The z-scores, shape (n,). A unit that neighbours all others has no variance, and gets NaN."""
    # The z-score does not depend on the origin, but Gi* is a share of the total, which must be positive.
    y, n, links = deviations(values) + 1, len(values), with_self.sum(axis=1)
    mean = y.sum() / n
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = links * (n - links) / (n - 1) * (1 / n**2) * (((y**2).sum() / n - mean**2) / mean**2)
        return np.where(links == n, np.nan, (with_self @ y / y.sum() - links / n) / np.sqrt(variance))


def _spots(z: Floats, clusters: pd.Series) -> pd.api.extensions.ExtensionArray:
    """A spot's neighbours are significantly high or low, and its Gi* has the same sign."""
    cases = {
        Spot.NOT_TESTED: clusters == Cluster.NOT_TESTED,
        Spot.COLD: clusters.isin([Cluster.LOW_LOW, Cluster.HIGH_LOW]) & (z < 0),
        Spot.HOT: clusters.isin([Cluster.HIGH_HIGH, Cluster.LOW_HIGH]) & (z > 0),
    }
    codes = np.select(list(cases.values()), [*map(code, cases)], code(Spot.NONE))
    return pd.array(words(Spot), dtype="str").take(codes)
