"""Variance bounds and covariance expansions."""

from itertools import product
from math import exp, factorial, prod, sin

import numpy as np
import pytest
import sympy
from scipy import stats

from vicinal.stein import Stein

X = sympy.Symbol("x")


def variance(law, g):
    function = sympy.lambdify(X, g)
    mean = law.expect(function)
    return law.expect(lambda x: (function(x) - mean) ** 2)


@pytest.mark.parametrize(
    ("law", "delta", "x"),
    [
        (stats.norm(1, 2), 0, [-79, 1, 8]),
        (stats.gamma(3, scale=2), 0, [1e-8, 4, 900]),
        (stats.beta(2, 3), -1 / 5, [1e-6, 0.5, 0.9999]),
        (stats.t(7), 1 / 6, [-1e6, 0, 3]),
    ],
)
@pytest.mark.parametrize("k", [1, 2, 5])
def test_continuous_weights_are_powers_of_the_kernel(law, delta, x, k):
    stein = Stein(law)
    constant = factorial(k) * prod(1 - m * delta for m in range(k))
    np.testing.assert_allclose(stein.weight(x, k), stein.kernel(x) ** k / constant, rtol=1e-7)


@pytest.mark.parametrize(
    ("law", "delta"),
    [(stats.poisson(5), 0), (stats.nbinom(3, 0.4), 0), (stats.hypergeom(60, 20, 15), 1 / 60)],
)
@pytest.mark.parametrize("steps", [(1, 1, 1), (-1, 1, -1), (-1, -1, -1)])
def test_lattice_weights_are_products_of_kernels(law, delta, steps):
    x, plus, minus = np.arange(16), Stein(law, 1), Stein(law, -1)
    factors = [plus.kernel(x - m) for m in range(steps.count(1))]
    factors += [minus.kernel(x + m) for m in range(steps.count(-1))]
    expected = np.prod(factors, axis=0) / (6 * (1 - delta) * (1 - 2 * delta))
    np.testing.assert_allclose(plus.weight(x, 3, steps), expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("law", "g", "h"),
    [
        (stats.laplace(), sympy.atan(X), None),
        (stats.triang(0.3), sympy.exp(X), None),
        (stats.truncnorm(-1, 2), sympy.sin(X), X + X**3),
        (stats.pearson3(-2), sympy.sin(X), None),
        (stats.gamma(3), X**2, sympy.log(X)),
        (stats.gamma(3), X**2, -sympy.log(X)),
        (stats.cauchy(), sympy.exp(sympy.atan(X)), sympy.atan(X)),
        (stats.betabinom(12, 2, 3), sympy.sqrt(X), None),
        (stats.poisson(4, loc=0.5), sympy.log(X), sympy.sqrt(X)),
    ],
)
def test_bounds_alternate_around_the_variance(law, g, h):
    stein, exact = Stein(law), variance(law, g)
    lower, upper = stein.variance_bounds(g, h)
    sums = stein.expand(g, order=3, h=h)
    assert 0 < lower < exact < upper
    assert sums[0] == pytest.approx(upper, rel=1e-9)
    assert sums[1] < exact < sums[2]


@pytest.mark.parametrize(
    "law",
    [
        stats.t(2.01),
        stats.lognorm(4),
        stats.arcsine(),
        stats.dgamma(0.5),
        stats.dweibull(2),
        stats.rv_histogram(([1, 3, 2], [0, 1, 2, 3])),
        stats.zipf(4),
        stats.skellam(3, 5),
        stats.bernoulli(0.01),
    ],
)
def test_bounds_meet_for_an_affine_function(law):
    assert Stein(law).variance_bounds(3 * X + 1) == pytest.approx([9 * law.var()] * 2, rel=1e-7)


def test_brascamp_lieb():
    assert Stein(stats.norm()).variance_bounds(X**2, h="score") == pytest.approx((0, 4), abs=1e-8)
    gamma = Stein(stats.gamma(5))
    assert gamma.variance_bounds(sympy.log(X), h=gamma.score) == pytest.approx((3 / 16, 1 / 4), rel=1e-7)
    score = sympy.tanh(X / 2)
    assert Stein(stats.logistic()).variance_bounds(score**2, h=score) == pytest.approx((0, 4 / 15), abs=1e-9)
    assert Stein(stats.poisson(5), -1).variance_bounds(X**2, h="score") == pytest.approx((605, 705))


def test_functions_with_kinks_steep_steps_and_fast_growth():
    normal = Stein(stats.norm())
    for positive_part in (sympy.Max(X, 0), lambda x: np.maximum(x, 0)):
        assert normal.variance_bounds(positive_part) == pytest.approx((1 / 4, 1 / 2), rel=1e-9)
    assert normal.variance_bounds(sympy.tanh(1000 * X))[0] == pytest.approx(2 / np.pi, rel=1e-5)
    assert normal.variance_bounds(sympy.exp(10 * X)) == pytest.approx(100 * np.exp([100, 200]), rel=1e-9)
    assert normal.expand(abs(X) ** 3, order=3) == pytest.approx([27, 9, 15])
    assert normal.variance_bounds(3) == (0, 0)


def test_a_covariance_expansion_converges():
    sums = Stein(stats.norm()).expand(sympy.sin(X), [np.exp] * 15, order=14)
    assert sums[-1] == pytest.approx(np.sin(1), rel=1e-9)


def test_directions_do_not_change_the_sums_for_the_identity():
    stein, g = Stein(stats.binom(9, 0.3)), lambda x: np.log(x + 0.5)
    sums = [stein.expand(g, order=3, steps=steps) for steps in product([1, -1], repeat=3)]
    np.testing.assert_allclose(sums, [sums[0]] * 8, rtol=1e-11)


@pytest.mark.parametrize("steps", [(1, 1, 1, 1), (-1, 1, 1, -1)])
def test_on_five_points_four_terms_are_exact_for_any_functions(steps):
    law, x = stats.binom(4, 0.3), np.arange(5)
    covariance = np.cov(np.sin(x), np.exp(x), aweights=law.pmf(x), ddof=0)[0, 1]
    sums = Stein(law).expand(np.sin, np.exp, steps=steps, h=[np.sqrt, X, np.exp, X + X**3])
    assert sums[-1] == pytest.approx(covariance, rel=1e-10)


def test_each_order_may_have_its_own_function():
    # f_1 = 2 x^2 is affine in h_2, so the second remainder vanishes.
    sums = Stein(stats.gamma(3)).expand(X**2, order=2, h=[sympy.log(X), X**2])
    assert sums[-1] == pytest.approx(variance(stats.gamma(3), X**2), rel=1e-9)


def test_a_polynomial_needs_no_weight_beyond_its_degree():
    assert Stein(stats.t(3)).expand(X, order=5) == pytest.approx([3] * 5)


def test_the_bracket_keeps_the_tightest_bounds_and_stops_at_an_infinite_term():
    poisson, g = Stein(stats.poisson(10)), sympy.log(X + 0.5)
    sums = poisson.expand(g, order=6)
    assert sums[4] > sums[2]
    assert poisson.variance_bracket(g, order=6) == (sums[3], sums[2])
    assert Stein(stats.gamma(3)).variance_bracket(sympy.log(X), order=6) == pytest.approx((1 / 4, 1 / 2))


def test_functions_of_one_number_are_accepted():
    normal = Stein(stats.norm())
    assert normal.variance_bounds(sin) == pytest.approx((exp(-1), (1 + exp(-2)) / 2))
    assert normal.variance_bounds(lambda x: x if x > 0 else 0) == pytest.approx((1 / 4, 1 / 2))
    assert Stein(stats.poisson(4)).expand(float, order=1) == pytest.approx([4])
