"""A variable's verdict and local clusters under other neighbour rules, by analytic p-values."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import ndtr

from vicinal.data.codes import Cluster
from vicinal.dependence import moments
from vicinal.dependence.by_unit import code
from vicinal.dependence.clusters import quadrants
from vicinal.dependence.corrections import q_values
from vicinal.dependence.decisions import judge
from vicinal.fragility.baseline import classic_test
from vicinal.fragility.blocks import Block
from vicinal.fragility.subgraphs import TwoWaySubgraph
from vicinal.fragility.variable import Variable
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import standardise

NOT_TESTED, NONE = code(Cluster.NOT_TESTED), code(Cluster.NONE)
# The order of a rule's rows in the table.
RESULTS = (
    Cluster.NOT_TESTED,
    Cluster.NONE,
    Cluster.LOW_LOW,
    Cluster.LOW_HIGH,
    Cluster.HIGH_LOW,
    Cluster.HIGH_HIGH,
)

LEVELS = 128
WIDEST = 12.0  # robust deviations from the median
# Sums of more neighbours than this are taken to be Gaussian.
MOST_CONVOLVED = 128
# Smaller tails are lost in the rounding errors of the convolution.
SMALLEST_P = 1e-12


def verdict_blocks(
    variable: Variable, ranks: Floats, rules: Mapping[str, TwoWaySubgraph], verdict: str, alpha: float
) -> Iterator[Block]:
    """Rank Moran under each rule. `verdicts` corrects the results over all variables later."""
    for setting, subgraph in rules.items():
        # Ranks need only be taken again where the rule leaves islands.
        test = "moran" if subgraph.n == np.count_nonzero(subgraph.present) else "rank_moran"
        statistic, z = classic_test(
            test, ranks[subgraph.positions], subgraph, banded=variable.banded(subgraph)
        )
        greater, less = moments.normal_p(z, "greater"), moments.normal_p(z, "less")
        result = str(judge(greater, less, alpha))
        yield {
            "subject": "verdict",
            "setting": setting,
            "result": result,
            "holds": result == verdict,
            "statistic": statistic,
            "z_score": z,
            "p_value": greater,
        }


def cluster_blocks(
    tested: Floats, own: TwoWaySubgraph, rules: Mapping[str, TwoWaySubgraph], clusters: Integers, alpha: float
) -> Iterator[Block]:
    """The clusters found, under each rule. `clusters` gives the `code` of each unit's, or `NONE`.

    A cluster holds if it keeps its kind, and is again a discovery or has a p-value no larger than before.
    """
    found = np.flatnonzero(clusters != NONE)
    null = SumNull(
        tested, max(subgraph.adjacency.counts.max(initial=1) for subgraph in [own, *rules.values()])
    )
    before = null.p_values(own)[0][found]
    for setting, subgraph in rules.items():
        results, (p, is_high) = np.full(len(tested), NOT_TESTED), null.p_values(subgraph)
        values = tested[subgraph.positions]
        if not subgraph.obstacle(values):
            centred = moments.deviations(values)
            above = subgraph.weights @ centred > 0
            # As in the test itself, neighbours that are significantly high are never called low.
            kinds = np.where(above == is_high, quadrants(centred > 0, above), NONE)
            results[subgraph.positions] = kinds
        results = results[found]
        results[(results != NOT_TESTED) & (q_values(p)[found] > alpha) & (p[found] > before)] = NONE
        for result in RESULTS:
            if len(units := found[results == code(result)]):
                block = {"setting": setting, "result": result.value, "id": units}
                yield {**block, "holds": clusters[units] == code(result), "p_value": p[units]}


class SumNull:
    """The distribution of the sum of k values drawn from the map, by convolution on a lattice.

    The usual normal approximation misses low clusters of skewed variables and invents high ones.
    """

    def __init__(self, tested: Floats, most_neighbours: int) -> None:
        present = ~np.isnan(tested)
        scores = np.clip(standardise(tested[present]), -WIDEST, WIDEST)
        levels = np.rint((scores - scores.min()) / np.ptp(scores) * (LEVELS - 1))
        self.levels = np.zeros(len(tested))
        self.levels[present] = levels
        self.mean, self.deviation = levels.mean(), levels.std()
        most = min(most_neighbours, MOST_CONVOLVED)
        spectrum = np.fft.rfft(np.bincount(levels.astype(np.int64)) / len(levels), most * LEVELS)
        self.chances = np.fft.irfft(np.cumprod(np.tile(spectrum, (most, 1)), axis=0))
        self.at_most = self.chances.cumsum(axis=1)

    def p_values(self, subgraph: TwoWaySubgraph) -> tuple[Floats, Flags]:
        """Two-sided p-values over the whole map, NaN where not tested; and which tested sums are high."""
        counts = subgraph.adjacency.counts
        sums = subgraph.links @ self.levels[subgraph.positions]
        cells = (counts - 1) * self.chances.shape[1] + sums.astype(np.int64)
        less, equal = self.at_most.take(cells, mode="clip"), self.chances.take(cells, mode="clip")
        many = np.flatnonzero(counts > MOST_CONVOLVED)
        less[many] = ndtr((sums[many] - counts[many] * self.mean) / (self.deviation * np.sqrt(counts[many])))
        equal[many] = 0
        greater = 1 - less + equal
        p = np.full(len(self.levels), np.nan)
        p[subgraph.positions] = np.maximum(moments.tail_p(greater, less, "two-sided"), SMALLEST_P)
        return p, greater < less
