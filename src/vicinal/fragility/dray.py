"""One of Dray's tests of one variable, for the same searches as the classic tests.

Each part of I is a quadratic form, so a z-score after any one step is cheap, and the searches steer by it.
The test has only a permutation p-value, which alone decides what is a witness.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.moments import MIN_UNITS, WeightSums
from vicinal.dependence.options import Options
from vicinal.dependence.refits import TESTED_TERMS
from vicinal.dependence.spectrum import MARGIN, Spectrum
from vicinal.fragility.baseline import SLACK, SMALL_MAP, Baseline, Change, Witness
from vicinal.fragility.search.goal import Goal
from vicinal.frames import Flags, Floats, Integers

# The diagonal is exact with a probe per unit. Removals need a new one each round, but only its mean matters.
FEWEST_PROBES = 8
CELLS_PER_BATCH = 500_000


class Part:
    """The matrix P = (Omega + sign |Omega|) / 2 of a part of I, known by its products with vectors."""

    def __init__(self, sums: WeightSums, sign: int, probes: int) -> None:
        spectrum, n = Spectrum.of(sums), sums.n
        bound = MARGIN * max(-spectrum.minimum, spectrum.maximum)
        self.sign, self.matrix = sign, sums.both_ways * (n / (2 * sums.s0 * bound))
        # Units that share a probe disturb each other's entries, but few of them are close enough to matter.
        rng, probes = np.random.default_rng(0), min(n, probes)
        probe_of, signs = rng.permutation(n) % probes, rng.choice([-1.0, 1.0], (n, 1))
        absolute, squares = np.zeros(n), 0.0
        for batch in np.array_split(np.arange(probes), min(probes, 1 + n * probes // CELLS_PER_BATCH)):
            vectors = signs * (probe_of[:, None] == batch)
            plain, rectified = self._products(vectors)
            absolute += (vectors * rectified).sum(axis=1)
            squares += np.square(plain + sign * rectified).sum() / 4
        rows = self.matrix.sum(axis=1)
        self.diagonal = ((rows.mean() - 2 * rows) / n + sign * absolute) / 2
        self.off_diagonal = max(0.0, squares - np.square(self.diagonal).sum())

    def times(self, vectors: Floats) -> Floats:
        """P @ vectors, in a scale of its own."""
        plain, rectified = self._products(vectors)
        return (plain + self.sign * rectified) / 2

    def _products(self, vectors: Floats) -> tuple[Floats, Floats]:
        """With Omega, and with the series for |Omega| that the test uses."""

        def lag(centred: Floats) -> Floats:
            product = self.matrix @ centred
            return product - product.mean(axis=0)

        even = vectors - vectors.mean(axis=0)
        plain = odd = lag(even)
        rectified = 2 / np.pi * even
        for term in range(1, TESTED_TERMS + 1):
            even = 2 * lag(odd) - even
            odd = 2 * lag(even) - odd
            rectified -= 4 / np.pi * (-1) ** term / (4 * term**2 - 1) * even
        return plain, rectified

    def scan(self, values: Floats, bands: Integers, new: Floats) -> tuple[float, Floats]:
        """Roughly, the z-score under shuffles within `bands`, and that if `values[i]` became `new[k, i]`."""
        n, counts, scale = len(values), np.bincount(bands), np.ptp(values) or 1.0
        x = (values - values[0]) / scale
        level = (np.bincount(bands, x) / counts)[bands]
        free, (lags, level_lags) = x - level, self.times(np.column_stack([x, level])).T
        excess = ((x - x.mean()) * lags - (level - x.mean()) * level_lags).sum()
        uneven_lags = (level_lags - (np.bincount(bands, level_lags) / counts)[bands]).var()
        second, fourth = (free**2).sum(), (free**4).sum()

        def z_score(shift: Floats) -> Floats:
            m2 = second + shift * (2 * free + shift * (1 - 1 / counts[bands]))
            m4 = np.clip(fourth - free**4 + np.square(np.square(free + shift)), m2 * m2 / n, m2 * m2)
            variance = (
                2 * self.off_diagonal * (m2 * m2 - m4) / (n * (n - 1))
                + self.diagonal.var() * (m4 - m2 * m2 / n)
                + 4 * uneven_lags * m2
            )
            moved = excess + shift * (2 * lags + shift * self.diagonal) - self.diagonal.sum() / (n - 1) * m2
            return moved / np.sqrt(np.where(variance > 0, variance, np.nan))

        return float(z_score(np.zeros(1))[0]), np.array([z_score((row - values) / scale) for row in new])


@dataclass(frozen=True)
class DrayBaseline(Baseline):
    """`subgraphs` must keep the map's order of units, on which the test's shuffles depend."""

    options: Options = field(kw_only=True)

    @cached_property
    def z(self) -> float:
        return self.change_options(self.variable.values, self.values[None])[0]

    @property
    def slack(self) -> float:
        return SLACK

    def goal(self, p: float) -> Goal:
        """The opposite of what the test says. Each part has one tail, whatever the alternative."""
        tail, doubled = self.test == "dray_positive", self.options.alternative == "two-sided"
        return Goal(bool(p > self.options.alpha), "greater" if tail else "less", self.options.alpha, doubled)

    def p(self, goal: Goal) -> float:
        return self._p

    def confirm(self, change: Change, goal: Goal) -> Witness | None:
        p, used = self._retested(self.applied(change))
        return Witness(change, p, minimal=len(change) <= 1, permutations=used) if goal.met_by(p) else None

    def trimmed(self, witness: Witness | None, goal: Goal) -> Witness | None:
        """The witness without the last steps that only the estimates needed."""
        while witness and len(witness.change) > 1:
            shorter = self.confirm(Change(witness.change.units[:-1], witness.change.values[:-1]), goal)
            if not shorter:
                break
            witness = shorter
        return witness

    def outcomes(self, new: Floats) -> tuple[Floats, Floats]:
        return self.change_options(self.variable.values, new)[1], np.empty(0)

    def change_options(self, values: Floats, new: Floats) -> tuple[float, Floats]:
        tested, new = self._as_tested(values, new)
        return self._part.scan(tested, self.variable.bands(self.subgraph), new)

    def without(self, scores: Floats, alive: Flags, options: Floats) -> tuple[float, float, int]:
        """A removal is taken for a move to the mean, where a value adds nothing to either part."""
        present = np.zeros(len(self.variable.values), bool)
        present[self.subgraph.positions] = alive
        rest = self.subgraphs.build(present, self.style)
        alive[:], options[:] = rest.kept[self.subgraph.positions], np.nan
        if rest.n < MIN_UNITS:
            return np.nan, np.nan, -1
        part = Part(rest.sums, self._sign, max(FEWEST_PROBES, SMALL_MAP**2 // rest.n))
        values = scores[alive]
        z, after = part.scan(values, self.variable.bands(rest), np.array([[values.mean()]]))
        if len(options):
            options[alive] = after[0]
        return z, np.nan, -1

    def in_bands(
        self, values: Floats, z: float, after: Floats, kept: Floats | float = 1.0
    ) -> tuple[float, Floats]:
        """These scans already allow for the bands."""
        return z, after

    @property
    def _sign(self) -> int:
        return 1 if self.test == "dray_positive" else -1

    @cached_property
    def _part(self) -> Part:
        return Part(self.subgraph.sums, self._sign, SMALL_MAP)

    @cached_property
    def _p(self) -> float:
        return self._retested(self.variable.values)[0]

    def _retested(self, values: Floats) -> tuple[float, int]:
        """The p-value and its number of shuffles, from scratch."""
        own, subgraph = self.variable.sizes, self.subgraph
        data = pd.DataFrame(self.scores(values))
        sizes = None if own is None else pd.DataFrame(own[subgraph.positions])
        options = replace(self.options, tests=(self.test,))
        result = global_tests(data, data, subgraph.adjacency, options, sizes=sizes)[0].iloc[0]
        return float(result["p_permutation"]), int(result["permutations"])
