"""One classic test of one variable, ready to be asked what other data would have given."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vicinal.dependence import moments
from vicinal.dependence.banded_moments import NO_VARIANCE, BandedMoments
from vicinal.dependence.rates import RateFit
from vicinal.fragility.search.goal import Goal
from vicinal.fragility.search.rank_scan import estimated_ranks, scan_rank_changes
from vicinal.fragility.search.scans import Form, scan_changes, scan_removals
from vicinal.fragility.subgraphs import Subgraphs, TwoWaySubgraph
from vicinal.fragility.variable import Variable
from vicinal.frames import Flags, Floats, Integers
from vicinal.robust.scale import median, midranks

# Up to this many units, the searches weigh their steps exactly. Beyond, estimates are as good.
SMALL_MAP = 200
# An estimated z-score may be this far out, so near misses are recomputed too.
SLACK = 0.5


@dataclass(frozen=True)
class Change:
    """New values, in the user's units, for some of a baseline's units. NaN removes the unit."""

    units: Integers
    values: Floats

    def __len__(self) -> int:
        return len(self.units)


@dataclass(frozen=True)
class Witness:
    """A change that reaches a goal, and the result of the test that was run on the changed data."""

    change: Change
    p: float
    z: float = np.nan
    minimal: bool = False
    """Whether no smaller change of its kind can do it."""
    permutations: int = 0
    """The shuffles behind `p`; none if the test is analytic."""


@dataclass(frozen=True)
class Baseline:
    """Arrays over units cover only those that are tested, in the order of `subgraph`."""

    variable: Variable
    subgraphs: Subgraphs
    test: str
    style: str = "row"
    gaussian: bool = False

    @cached_property
    def subgraph(self) -> TwoWaySubgraph:
        return self.subgraphs.shared(~np.isnan(self.variable.values), self._style)

    @cached_property
    def banded(self) -> BandedMoments | None:
        """The null moments, if values are shuffled only within bands. The scans then only estimate."""
        return self.variable.banded(self.subgraph)

    @cached_property
    def values(self) -> Floats:
        """The data, in the user's units."""
        return self.variable.values[self.subgraph.positions]

    @cached_property
    def deviation(self) -> float:
        """The standard deviation of `values`, whatever their magnitude."""
        size = np.abs(self.values).max()
        return float(size * (self.values / size).std())

    @cached_property
    def median(self) -> float:
        return float(median(self.values))

    @cached_property
    def z(self) -> float:
        """The z-score of the data as they are."""
        return self._as_it_is[1]

    def p(self, goal: Goal) -> float:
        """The p-value of the data as they are."""
        return goal.p(self.z)

    @property
    def slack(self) -> float:
        """How far out `outcomes` may be: adjusting counts again, or bands, move a z-score a little."""
        return SLACK if self.variable.counted or self.banded else 0.0

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.variable.limits
        return max(low, 0.0) if self.test == "getis_ord" else low, high

    @property
    def form(self) -> Form:
        return float(self.test == "geary"), float(self.test == "getis_ord"), float(self.gaussian)

    def applied(self, change: Change) -> Floats:
        """The whole map's values after a change."""
        values = self.variable.values.copy()
        values[self.subgraph.positions[change.units]] = change.values
        return values

    def tested(self, values: Floats) -> Floats:
        """The whole map's values as the test gets them, before any ranking."""
        fit = self._fit(values)
        return values if fit is None else fit.adjusted(values)

    def recompute(self, values: Floats) -> tuple[float, float]:
        """The statistic and its z-score from scratch: adjustment, islands, weights, ranks and moments."""
        # A search asks again for the data as they are, and for the change that it ends with.
        if np.array_equal(values, self.variable.values, equal_nan=True):
            return self._as_it_is
        key = values.tobytes()
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = self._from_scratch(values)
        return self._latest[key]

    @cached_property
    def _as_it_is(self) -> tuple[float, float]:
        return self._from_scratch(self.variable.values)

    @cached_property
    def _latest(self) -> dict[bytes, tuple[float, float]]:
        return {}

    def _from_scratch(self, values: Floats) -> tuple[float, float]:
        removed = np.isnan(values[self.subgraph.positions]).any()
        subgraph = self.subgraphs.build(~np.isnan(values), self._style) if removed else self.subgraph
        banded = self.variable.banded(subgraph) if removed else self.banded
        return classic_test(
            self.test, self.tested(values)[subgraph.positions], subgraph, self.gaussian, banded
        )

    def in_bands(
        self, values: Floats, z: float, after: Floats, kept: Floats | float = 1.0
    ) -> tuple[float, Floats]:
        """Carry a scan's z-scores, of `values` and after each further step, over to the test within bands.

        The first becomes exact. The others get its correction, times the share `kept` of the sum of squares
        that is not the step's own: what the bands explain counts for nothing beside a wild value.
        """
        if not self.banded:
            return z, after
        exact = self.recompute(values)[1]
        return exact, (after - (z - self._widening * exact) * kept) / (1 + (self._widening - 1) * kept)

    def confirm(self, change: Change, goal: Goal) -> Witness | None:
        """The witness, if the test recomputed on the changed data reaches the goal."""
        z = self.recompute(self.applied(change))[1]
        return Witness(change, goal.p(z), z, len(change) <= 1) if goal.reached(z) else None

    def outcomes(self, new: Floats) -> tuple[Floats, Floats]:
        """The z-score, and the statistic less its null mean, if unit i alone had the value `new[k, i]`.

        They are exact, except that the adjustment of counts keeps its two parameters, and that the z-scores
        of a test within bands are estimates.
        """
        tested, new = self._as_tested(self.variable.values, new)
        ranked = self.test == "rank_moran"
        z, departure = scan_rank_changes(self.subgraph, tested, new) if ranked else self.scan(tested, new)[1:]
        if self.banded:
            kept = 1.0 if ranked else _squares_kept(tested, new)
            z = self.in_bands(self.variable.values, self._unbanded_z, z, kept)[1]
        return z, departure

    def change_options(self, values: Floats, new: Floats) -> tuple[float, Floats]:
        """The z-score of the whole map's `values`, and roughly that after each further change in `new`."""
        tested, new = self._as_tested(values, new)
        if self.test == "rank_moran" and self.subgraph.n <= SMALL_MAP:
            z = scan_rank_changes(
                self.subgraph, tested, np.vstack([tested, new + np.zeros(self.subgraph.n)])
            )[0]
            return self.in_bands(values, z[0, 0], z[1:])
        if self.test == "rank_moran":
            # The other units keep their ranks.
            tested, new = estimated_ranks(tested, self._sorting, new)
        return self.in_bands(values, *self.scan(tested, new)[:2])

    def scan(self, scores: Floats, new: Floats) -> tuple[float, Floats, Floats]:
        """`scan_changes` of values that are already adjusted and ranked. `new` is (m, n) or (m, 1)."""
        subgraph, sums = self.subgraph, self.subgraph.sums
        targets = np.ascontiguousarray(new) if new.shape[1] > 1 else new.repeat(subgraph.n, axis=1)
        links = (subgraph.indptr, subgraph.indices, subgraph.both_ways, sums.totals)
        frame = (float(sums.n), sums.s0, sums.s1, sums.s2)
        return scan_changes(*links, frame, self.form, scores, targets)

    def scores(self, values: Floats) -> Floats:
        """The whole map's values, adjusted and ranked as the test needs, on the baseline's units."""
        tested = self.tested(values)[self.subgraph.positions]
        return midranks(tested) if self.test == "rank_moran" else tested

    def without(self, scores: Floats, alive: Flags, options: Floats) -> tuple[float, float, int]:
        """`scan_removals` on the baseline's weights."""
        subgraph = self.subgraph
        links = (subgraph.indptr, subgraph.indices, *subgraph.directed, subgraph.style == "row")
        return scan_removals(*links, self.form, scores, alive, options)

    @cached_property
    def _unbanded_z(self) -> float:
        return classic_test(self.test, self.scores(self.variable.values), self.subgraph)[1]

    @cached_property
    def _widening(self) -> float:
        """The statistic's null standard deviation within bands, over that on the whole map."""
        scores, free = self.scores(self.variable.values), self.subgraph.free_moments
        return (self.banded or free).null(self.test, scores)[1] / free.null(self.test, scores)[1]

    @cached_property
    def _sorting(self) -> Integers:
        return self.tested(self.variable.values)[self.subgraph.positions].argsort()

    @property
    def _style(self) -> str:
        return "binary" if self.test == "getis_ord" else self.style

    def _fit(self, values: Floats) -> RateFit | None:
        return None if self.test == "getis_ord" else self.variable.fit(values)

    def _as_tested(self, values: Floats, new: Floats) -> tuple[Floats, Floats]:
        positions, fit = self.subgraph.positions, self._fit(values)
        if fit is None:
            return values[positions], new
        own = RateFit(fit.mean, fit.spread[positions])
        return own.adjusted(values[positions]), own.adjusted(new)


def _squares_kept(values: Floats, new: Floats) -> Floats:
    """The values' sum of squares over that after each change in `new`, where the change raises it."""
    size = np.abs(values).max()
    mean = (values / size).mean()
    squares = (values / size - mean) ** 2
    return squares.sum() / (squares.sum() + np.maximum((new / size - mean) ** 2 - squares, 0))


def classic_test(
    test: str,
    values: Floats,
    subgraph: TwoWaySubgraph,
    gaussian: bool = False,
    banded: BandedMoments | None = None,
) -> tuple[float, float]:
    """The statistic and a z-score that is positive under clustering; NaN where they are not defined."""
    if subgraph.obstacle(values) or (test == "getis_ord" and np.count_nonzero(values) < 2):
        return np.nan, np.nan
    weights, sums = subgraph.weights, subgraph.sums
    scores = midranks(values) if test == "rank_moran" else values
    if test == "getis_ord":
        statistic = moments.getis_ord(values, weights)
    else:
        centred = moments.deviations(scores)
        statistic = (moments.geary if test == "geary" else moments.moran)(centred, weights, sums)
    if banded:
        expected, spread = banded.null(test, scores)
        return statistic, (statistic - expected) / (-spread if test == "geary" else spread)
    if test == "getis_ord":
        variance = moments.getis_ord_variance(values, sums)
        excess = statistic - moments.getis_ord_expectation(sums)
        return statistic, excess / np.sqrt(variance) if variance > 0 else np.nan
    b2 = moments.kurtosis(centred)
    if test == "geary":
        excess, normal = 1 - statistic, moments.geary_variance_normal(sums)
        variance = normal if gaussian else moments.geary_variance(sums, b2)
    else:
        excess, normal = statistic - moments.moran_expectation(sums.n), moments.moran_variance_normal(sums)
        variance = normal if gaussian else moments.moran_variance(sums, b2)
    return statistic, excess / np.sqrt(variance) if variance > NO_VARIANCE * (normal + sums.n**-2) else np.nan
