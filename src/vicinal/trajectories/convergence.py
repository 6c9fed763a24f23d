"""Whether the gap between places, and their clustering, grew from the first period to the last.

Each is a mean over places. Its change is tested across blocks of adjoining places, which are the replicates:
neither serial correlation nor a shock that neighbours share then counts as evidence.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import triu
from scipy.sparse.csgraph import dijkstra, reverse_cuthill_mckee
from scipy.special import stdtr

from vicinal.data.codes import Growth, Reason, Scale
from vicinal.data.panel import Panel
from vicinal.dependence.corrections import q_values
from vicinal.dependence.options import Options
from vicinal.dependence.rates import tested_values
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import median, midranks
from vicinal.trajectories.changes import ROUNDING, why_no_change
from vicinal.trajectories.drift import LEAST_PLACES
from vicinal.trajectories.series import Series
from vicinal.weights.adjacency import Adjacency

DECILES = (0.1, 0.9)
# The gap is tested on values clipped at these quantiles.
CLIPPED = (0.05, 0.95)
LEAST_BLOCKS = 5
MEASURES = ("gap", "clustering")
NUMBERS = [f"{measure}_{part}" for measure in MEASURES for part in ("start", "end", "p_value")]


def convergence_table(
    panel: Panel, variables: Sequence[Series], adjacency: Adjacency, options: Options
) -> pd.DataFrame:
    """A row per variable. Both ends are taken on the same places."""
    blocks = blocks_of(adjacency)
    table = pd.DataFrame(_row(panel, series, adjacency, blocks) for series in variables)
    for measure in MEASURES:
        q = q_values(table[f"{measure}_p_value"], options.correction)
        rose = table[f"{measure}_end"] > table[f"{measure}_start"]
        table[f"{measure}_q_value"] = q
        table[measure] = np.select(
            [np.isnan(q), q > options.alpha, rose],
            [Growth.NOT_TESTED, Growth.NONE, Growth.GREW],
            Growth.SHRANK,
        )
    return table.assign(reason=table.pop("reason"))


def blocks_of(adjacency: Adjacency) -> Integers:
    """Each place's block: those nearest, in links, to one of some places spread over the map."""
    n = len(adjacency.ids)
    count = min(n, max(LEAST_BLOCKS, round(n**0.5 / 2)))
    order = reverse_cuthill_mckee(adjacency.matrix)
    seeds = order[((np.arange(count) + 0.5) * n / count).astype(int)]
    nearest = dijkstra(
        adjacency.matrix, False, seeds, return_predecessors=True, unweighted=True, min_only=True
    )[2]
    # Parts of the map without a seed join the blocks in turn.
    turn = np.argsort(order) * count // n
    return np.where(nearest < 0, turn, pd.Index(seeds).get_indexer(nearest))


def _row(panel: Panel, series: Series, adjacency: Adjacency, blocks: Integers) -> dict[str, Any]:
    datasets = [panel.datasets[series.periods[end]] for end in (series.first, -1)]
    both, reason = ~np.isnan(series.change(series.first, series.values)), why_no_change(series, series.first)
    row = {
        "variable": series.name,
        "start": datasets[0].period,
        "end": datasets[1].period,
        "n": 0 if reason else int(both.sum()),
        "scale": str(series.scale),
        "median_slope": float(median(series.slopes(series.values))),
        **dict.fromkeys(NUMBERS, np.nan),
        "reason": reason or (Reason.TOO_FEW_UNITS.value if both.sum() < LEAST_PLACES else ""),
    }
    if row["reason"]:
        return row
    gaps, parts = _gaps(series.scaled[[series.first, -1]][:, both])
    shown = np.exp(gaps) if series.scale == Scale.RATIO else gaps
    row |= zip(NUMBERS[:3], (*shown, _p_value(parts, blocks[both], gaps)), strict=True)
    tested = np.array([tested_values(it.select([series.name])).to_numpy(float)[:, 0] for it in datasets])
    linked, kept = adjacency.restrict(both & ~np.isnan(tested).any(axis=0))
    if kept.sum() < LEAST_PLACES:
        return row | {"reason": Reason.ISLAND.value}
    ranks = midranks(tested[:, kept], axis=1) - (kept.sum() + 1) / 2
    if not ranks.any(axis=1).all():
        return row | {"reason": Reason.CONSTANT.value}
    ranks /= ranks.std(axis=1, keepdims=True)
    # Each pair of neighbours counts for one of the two, so that no product lies in two blocks.
    weights = linked.standardised("row")
    parts = ranks * (triu(weights + weights.T) @ ranks.T).T
    morans = parts.mean(axis=1)
    return row | dict(zip(NUMBERS[3:], (*morans, _p_value(parts, blocks[kept], morans)), strict=True))


def _gaps(ends: Floats) -> tuple[Floats, Floats]:
    """At both ends, the range between the deciles, and each place's part in Gini's mean difference."""
    low, high = np.quantile(ends, DECILES, axis=1)
    centred, n = ends - median(ends, axis=1)[:, None], ends.shape[1]
    # Bounds of its own for each end would add a variance that no block shows.
    clipped = centred.clip(*np.quantile(centred, CLIPPED))
    order = clipped.argsort(axis=1)
    ordered = np.take_along_axis(clipped, order, axis=1)
    below, distances = ordered.cumsum(axis=1), np.empty(ends.shape)
    np.put_along_axis(
        distances, order, (ordered * (2 * np.arange(1, n + 1) - n) + below[:, -1:] - 2 * below) / n, 1
    )
    # Hoeffding's projection: each pair moves with both of its places.
    return high - low, 2 * distances - distances.mean(axis=1, keepdims=True)


def _p_value(parts: Floats, blocks: Integers, shown: Floats) -> float:
    """Of the change in the mean of `parts`, (2, places); 1 if the figures `shown` move the other way."""
    changes = parts[1] - parts[0]
    mean = changes.mean()
    if mean * (shown[1] - shown[0]) <= 0 or abs(mean) <= 1e3 * ROUNDING * np.abs(parts).max():
        return 1.0
    shares = np.bincount(blocks) / len(blocks)
    if shares.max() == 1:
        return np.nan
    # Bell and McCaffrey's variance, with as many degrees of freedom as the blocks are worth in equal ones.
    variance = (np.bincount(blocks, changes - mean) ** 2 / (1 - shares)).sum() / len(blocks) ** 2
    with np.errstate(divide="ignore"):
        return float(2 * stdtr(max(1, 1 / (shares**2).sum() - 1), -abs(mean) / np.sqrt(variance)))
