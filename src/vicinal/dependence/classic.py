"""Moran's I of values and of ranks, Geary's c and Getis-Ord G: the statistics that are sums of products."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from vicinal.data.codes import Reason
from vicinal.dependence import moments
from vicinal.dependence.banded_moments import NO_VARIANCE
from vicinal.dependence.engine import FIRST_CHEAP, Tails, checkpoints, permutation_test
from vicinal.dependence.options import PERMUTATIONS, Options
from vicinal.dependence.results import Result
from vicinal.dependence.shuffles import Links, SeatedLinks, Shuffles
from vicinal.dependence.subgraphs import Subgraph
from vicinal.frames import Floats, Integers
from vicinal.robust.scale import midranks

# A shuffle this near the observed sum is redone in double precision: a share of the null standard deviation,
# plus a share of the summands' total size that exceeds single precision's error.
NEAR_SPREAD, NEAR_SIZE = 1e-4, 1e-5
# The share of that distance within which two sums are tied.
TIE = 1e-6


@dataclass(frozen=True)
class Form:
    """A sum of products, ready to be taken exactly on one arrangement or quickly on many."""

    links: Links
    seated: SeatedLinks


class Forms:
    """The sums of products on one subgraph."""

    def __init__(self, subgraph: Subgraph, shuffles: Shuffles, g_style: str) -> None:
        self.subgraph, self.shuffles = subgraph, shuffles
        self.g_subgraph = subgraph.restyled(g_style)

    @cached_property
    def pairs(self) -> Form:
        """x'Wx, with each pair of neighbours taken once."""
        return self._form(_pairs(self.subgraph))

    @cached_property
    def squares(self) -> Form:
        """What Geary's squared differences add to x'Wx, up to a factor and a constant."""
        units, totals = np.arange(self.subgraph.n), self.subgraph.sums.totals
        return self._form(Links(units, units, (totals.mean() - totals) / 2))

    @cached_property
    def shifted(self) -> Form:
        """G's x'Wx of the values plus the constant, less the part that no arrangement changes."""
        n, pairs, totals = self.subgraph.n, _pairs(self.g_subgraph), self.g_subgraph.sums.totals
        excess = totals - moments.middle(totals)
        units = np.flatnonzero(excess)
        first, second = np.append(pairs.first, units), np.append(pairs.second, np.full(len(units), n))
        return self._form(Links(first, second, np.append(pairs.weight, excess[units])))

    def _form(self, links: Links) -> Form:
        return Form(links, self.shuffles.seat(links))


def _pairs(subgraph: Subgraph) -> Links:
    both_ways = subgraph.sums.both_ways
    rows = np.repeat(np.arange(subgraph.n), np.diff(both_ways.indptr))
    once = np.flatnonzero(rows < both_ways.indices)
    return Links(rows[once], both_ways.indices[once].astype(np.intp), both_ways.data[once])


class Sums:
    """One form on one variable. Shuffled sums are kept, since Moran, Geary and the null draws share them."""

    def __init__(self, form: Form, values: Floats, shuffles: Shuffles, constant: float = 0.0) -> None:
        self._form, self._shuffles = form, shuffles
        self._values = np.concatenate([values, (constant,)])
        self._kept: dict[bytes, Floats] = {}
        terms = form.links.terms(self._values)
        self.observed, self.size = float(terms.sum()), float(np.abs(terms).sum())

    def shuffled(self, numbers: Integers) -> Floats:
        key = numbers.tobytes()
        if key not in self._kept:
            self._kept[key] = self._shuffles.sums(self._form.seated, self._values, numbers)
        return self._kept[key]

    def exact(self, order: Integers) -> float:
        return float(self._form.links.terms(self._values[np.append(order, len(order))]).sum())


def _tails(parts: list[Sums], spread: float, shuffles: Shuffles, stops: list[int]) -> Tails:
    """Test the total of some sums, whose null standard deviation is `spread`."""
    observed = sum(part.observed for part in parts)
    near = NEAR_SPREAD * spread + NEAR_SIZE * sum(part.size for part in parts)

    def statistics(numbers: Integers, _: Integers) -> Floats:
        totals = sum((part.shuffled(numbers) for part in parts), np.zeros(len(numbers)))
        for row in np.flatnonzero(np.abs(totals - observed) <= near):
            order = shuffles.orders(numbers[row : row + 1])[0]
            totals[row] = sum(part.exact(order) for part in parts)
        return totals[:, None]

    return permutation_test(statistics, np.array([observed]), TIE * near, shuffles, stops)


class ClassicTests:
    """The tests of one variable, given for the units of a subgraph and not constant."""

    def __init__(self, values: Floats, forms: Forms, options: Options) -> None:
        self.values, self.forms, self.options = values, forms, options
        self.subgraph, self.shuffles = forms.subgraph, forms.shuffles

    @cached_property
    def _centred(self) -> Floats:
        return moments.deviations(self.values)

    @cached_property
    def _products(self) -> Sums:
        return Sums(self.forms.pairs, self._centred, self.shuffles)

    def moran(self, test: str = "moran") -> Result:
        sums = self.subgraph.sums
        expected, normal = moments.moran_expectation(sums.n), moments.moran_variance_normal(sums)
        variance = moments.moran_variance(sums, moments.kurtosis(self._centred))
        if variance <= NO_VARIANCE * (normal + expected**2):
            return Result(reason=Reason.NO_VARIANCE)
        statistic = self._products.observed / sums.s0
        result = Result(statistic, expected, intercept=self.subgraph.intercept(self.values, statistic))
        result = self._with_normal_tests(result, test, self.values, normal, variance)
        return self._with_shuffles(result, test, [self._products], sums.s0 * math.sqrt(variance))

    def rank_moran(self) -> Result:
        return ClassicTests(midranks(self.values), self.forms, self.options).moran("rank_moran")

    def geary(self) -> Result:
        sums = self.subgraph.sums
        normal = moments.geary_variance_normal(sums)
        variance = moments.geary_variance(sums, moments.kurtosis(self._centred))
        if variance <= NO_VARIANCE * (normal + 1 / sums.n):
            return Result(reason=Reason.NO_VARIANCE)
        statistic = moments.geary(self._centred, self.subgraph.weights, sums)
        result = self._with_normal_tests(Result(statistic, 1.0), "geary", self.values, normal, variance)
        # These two add up to a constant less c times a factor, so the upper tail means clustering.
        parts = [self._products, Sums(self.forms.squares, self._centred, self.shuffles)]
        return self._with_shuffles(result, "geary", parts, sums.s0 * math.sqrt(variance))

    def getis_ord(self) -> Result:
        if self.values.min() < 0:
            return Result(reason=Reason.NEGATIVE_VALUES)
        if np.count_nonzero(self.values) < 2:
            return Result(reason=Reason.TOO_FEW_POSITIVE)
        subgraph, values = self.forms.g_subgraph, moments.capped(self.values)
        middle, divisor = moments.middle(values), moments.all_products(values)
        expected = moments.getis_ord_expectation(subgraph.sums)
        spread = math.sqrt(max(0.0, moments.product_variance(values, middle, subgraph.sums)))
        if spread <= moments.ROUNDING * expected * divisor:
            return Result(reason=Reason.NO_VARIANCE)
        statistic = moments.dot(values, subgraph.weights @ values) / divisor
        result = Result(statistic, expected)
        result = self._with_normal_tests(result, "getis_ord", values, math.nan, (spread / divisor) ** 2)
        # Around the median, neither a large mean nor a wild value drowns the rest in single precision.
        scale = math.sqrt(spread)
        products = Sums(self.forms.shifted, (values - middle) / scale, self.shuffles, middle / scale)
        return self._with_shuffles(result, "getis_ord", [products], 1.0)

    def null_draws(self) -> Floats:
        """9,999 shuffled values of I, as z-scores of the test that assumes Gaussian data."""
        sums, stops = self.subgraph.sums, checkpoints(PERMUTATIONS, FIRST_CHEAP)
        windows = pairwise([0, *stops])
        shuffled = np.concatenate([self._products.shuffled(self.shuffles.numbers(*w)) for w in windows])
        excess = shuffled / sums.s0 - moments.moran_expectation(sums.n)
        return excess / math.sqrt(moments.moran_variance_normal(sums))

    def _with_normal_tests(
        self, result: Result, test: str, values: Floats, normal: float, variance: float
    ) -> Result:
        """`result` and the two variances are those of the whole map. Only `p_normal` knows of no bands."""
        banded = (self.forms.g_subgraph if test == "getis_ord" else self.subgraph).banded
        expected, spread = banded.null(test, values) if banded else (result.expected, math.sqrt(variance))
        excess = (result.statistic - np.array([result.expected, expected])) * (-1 if test == "geary" else 1)
        z_normal, z = excess / [math.sqrt(normal), spread]
        p_normal, p = moments.normal_p(np.array([z_normal, z]), self.options.alternative)
        return result._replace(
            expected=expected, p_normal=float(p_normal), p_randomisation=float(p), z_score=float(z)
        )

    def _with_shuffles(self, result: Result, test: str, parts: list[Sums], spread: float) -> Result:
        tails = _tails(parts, spread, self.shuffles, self.options.stops(test))
        return result.with_tails(tails, 0, self.options.alternative)
