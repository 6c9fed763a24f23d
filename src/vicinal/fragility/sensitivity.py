"""A variable's verdict and local clusters under other neighbour rules, by analytic p-values."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import ndtr

from vicinal.dependence import moments
from vicinal.dependence.clusters import CLUSTERS
from vicinal.dependence.corrections import q_values
from vicinal.fragility.blocks import Block
from vicinal.fragility.judgement import judge
from vicinal.fragility.layout import LinkedLayout
from vicinal.fragility.probe import classic_test
from vicinal.fragility.variable import Variable
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import standardise

NOT_TESTED, NONE, FIRST_KIND = map(CLUSTERS.index, ("not_tested", "none", "low-low"))

LEVELS = 128
WIDEST = 12.0  # robust deviations from the median
# Sums of more neighbours than this are taken to be Gaussian.
MOST_CONVOLVED = 128
# Smaller tails are lost in the rounding errors of the convolution.
SMALLEST_P = 1e-12


def verdict_blocks(
    variable: Variable, ranks: Floats, rules: Mapping[str, LinkedLayout], verdict: str, alpha: float
) -> Iterator[Block]:
    """Rank Moran under each rule. `verdicts` corrects the results over all variables later."""
    for setting, layout in rules.items():
        # Ranks need only be taken again where the rule leaves islands.
        test = "moran" if layout.n == np.count_nonzero(layout.present) else "rank_moran"
        statistic, z = classic_test(test, ranks[layout.positions], layout, banded=variable.banded(layout))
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
    tested: Floats, own: LinkedLayout, rules: Mapping[str, LinkedLayout], clusters: Integers, alpha: float
) -> Iterator[Block]:
    """The clusters found, under each rule. `clusters` gives each unit's place in `CLUSTERS`.

    A cluster holds if it keeps its kind, and is again a discovery or has a p-value no larger than before.
    """
    found = np.flatnonzero(clusters >= FIRST_KIND)
    null = SumNull(tested, max(layout.adjacency.counts.max(initial=1) for layout in [own, *rules.values()]))
    before = null.p_values(own)[0][found]
    for setting, layout in rules.items():
        results, (p, is_high) = np.full(len(tested), NOT_TESTED), null.p_values(layout)
        values = tested[layout.positions]
        if not layout.obstacle(values):
            centred = moments.deviations(values)
            above = layout.weights @ centred > 0
            # As in the test itself, neighbours that are significantly high are never called low.
            kinds = np.where(above == is_high, FIRST_KIND + 2 * (centred > 0) + above, NONE)
            results[layout.positions] = kinds
        results = results[found]
        results[(results != NOT_TESTED) & (q_values(p)[found] > alpha) & (p[found] > before)] = NONE
        for result in np.unique(results):
            units = found[results == result]
            block = {"setting": setting, "result": CLUSTERS[result], "id": units}
            yield {**block, "holds": clusters[units] == result, "p_value": p[units]}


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

    def p_values(self, layout: LinkedLayout) -> tuple[Floats, Flags]:
        """Two-sided p-values over the whole map, NaN where not tested; and which tested sums are high."""
        counts = layout.adjacency.counts
        starts, neighbours = layout.adjacency.matrix.indptr[:-1], layout.adjacency.matrix.indices
        sums = np.add.reduceat(self.levels[layout.positions][neighbours], starts)
        less = ndtr((sums - counts * self.mean) / (self.deviation * np.sqrt(counts)))
        greater = 1 - less
        few = counts <= MOST_CONVOLVED
        cell = counts[few] - 1, sums[few].astype(np.int64)
        less[few] = self.at_most[cell]
        greater[few] = 1 - less[few] + self.chances[cell]
        p = np.full(len(self.levels), np.nan)
        p[layout.positions] = np.maximum(moments.tail_p(greater, less, "two-sided"), SMALLEST_P)
        return p, greater < less
