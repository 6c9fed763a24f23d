"""Matrix bounds and expansions for vector-valued functions."""

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose
from scipy import stats
from sympy import Matrix

from vicinal.errors import InputError
from vicinal.stein import Stein

X, Y = sympy.symbols("x y")
NORMAL = Stein(stats.norm())


def covariance(law, g):
    """By brute force, on the lattice or on Gauss-Legendre nodes."""
    low, high = law.ppf([1e-15, 1 - 1e-15])
    if hasattr(law.dist, "pmf"):
        x = np.arange(low, high + 1)
        weights = law.pmf(x)
    else:
        nodes, weights = np.polynomial.legendre.leggauss(100)
        x = low + (high - low) * (nodes + 1) / 2
        weights = weights * law.pdf(x)
    return np.cov([sympy.lambdify(X, each)(x) for each in g], aweights=weights, ddof=0)


def precedes(smaller, larger):
    return np.linalg.eigvalsh(larger - smaller).min() > -1e-9 * np.abs(larger).max()


def test_normal_closed_forms():
    g = Matrix([X, X**2, X**3])
    lower, upper = NORMAL.variance_bounds(g)
    assert_allclose(lower, np.outer([1, 0, 3], [1, 0, 3]), atol=1e-8)
    assert_allclose(upper, [[1, 0, 3], [0, 4, 0], [3, 0, 27]], atol=1e-8)
    expected = [upper, [[1, 0, 3], [0, 2, 0], [3, 0, 9]], [[1, 0, 3], [0, 2, 0], [3, 0, 15]]]
    assert_allclose(NORMAL.expand(g, order=3), expected, atol=1e-8)


def test_poisson_closed_forms():
    poisson, g = Stein(stats.poisson(5), -1), Matrix([X, X**2])
    assert_allclose(poisson.variance_bounds(g), [[[5, 55], [55, 605]], [[5, 55], [55, 705]]])
    assert_allclose(poisson.expand(g, order=2)[-1], [[5, 55], [55, 655]])


@pytest.mark.parametrize(
    ("law", "step", "g", "h"),
    [
        (stats.norm(), 0, [sympy.sin(X), sympy.cos(X), sympy.exp(-X / 2)], None),
        (stats.beta(2, 3), 0, [sympy.exp(-3 * X), sympy.sin(4 * X)], -X - X**3),
        (stats.poisson(4), 1, [sympy.sqrt(X), -sympy.log(X + 1), X**2 / 10], None),
        (stats.binom(9, 0.3), -1, [sympy.sin(X), sympy.exp(-X)], sympy.sqrt(X + 1)),
    ],
)
def test_bounds_surround_the_covariance_matrix(law, step, g, h):
    stein, exact = Stein(law, step), covariance(law, g)
    sums = stein.expand(Matrix(g), order=4, h=h)
    bounds, bracket = stein.variance_bounds(Matrix(g), h), stein.variance_bracket(Matrix(g), h=h)
    for lower, upper in [bounds, bracket, (sums[1], sums[0]), (sums[3], sums[2])]:
        assert precedes(lower, exact) and precedes(exact, upper)
        assert not precedes(upper, lower)
        assert (lower == lower.T).all() and (upper == upper.T).all()
    assert_allclose(sums[0], bounds[1], atol=1e-9)
    a = np.array([2, -3, 1])[: len(g)]
    assert_allclose(a @ sums @ a, stein.expand(a @ g, order=4, h=h), rtol=1e-7)
    assert_allclose(a @ np.array(bounds) @ a, stein.variance_bounds(a @ g, h), rtol=1e-7)


def test_cross_covariances_are_exact_on_five_points():
    law, f, g = stats.binom(4, 0.3), [sympy.sin(X), X**2], [sympy.exp(X), sympy.sqrt(X), X]
    stein, exact = Stein(law), covariance(law, f + g)[:2, 2:]
    assert_allclose(stein.expand(Matrix(f), Matrix(g), steps=[1, -1, -1, 1])[-1], exact, strict=True)
    assert_allclose(stein.expand(f[0], Matrix(g))[-1], exact[0], strict=True)
    assert_allclose(stein.expand(Matrix(f), g[0])[-1], exact[:, 0], strict=True)


def test_the_bracket_takes_whole_sums_and_stops_at_an_infinite_term():
    poisson, g = Stein(stats.poisson(10)), Matrix([sympy.log(X + 0.5), sympy.exp(X / 10) / 100])
    sums = poisson.expand(g, order=6)
    assert sums[4, 1, 1] < sums[2, 1, 1] and sums[4, 0, 0] > sums[2, 0, 0]
    assert np.array_equal(poisson.variance_bracket(g, order=6), [sums[3], sums[2]])
    bracket = Stein(stats.gamma(3)).variance_bracket(Matrix([sympy.log(X), X]), order=3)
    assert_allclose(bracket, [[[1 / 4, 1], [1, 3]], [[1 / 2, 1], [1, 3]]], rtol=1e-7)
    assert_allclose(poisson.variance_bracket(g, order=1), [np.zeros((2, 2)), sums[0]])


def test_components_that_never_vary_together():
    parts = np.array([lambda x: np.maximum(x, 0), lambda x: np.minimum(x, 0), 7])
    lower, upper = NORMAL.variance_bounds(parts)
    assert_allclose(lower, np.outer([1, 1, 0], [1, 1, 0]) / 4, atol=1e-9)
    assert_allclose(upper, np.diag([1, 1, 0]) / 2, atol=1e-9)
    law, g = stats.binom(8, 0.5), [sympy.Min(X, 2), sympy.Max(X, 6)]
    assert_allclose(Stein(law).expand(Matrix(g), order=8)[-1], covariance(law, g))


@pytest.mark.parametrize(
    "g", [Matrix([[X, sympy.sin(X)]]), sympy.Array([X, sympy.sin(X)]), np.array([X, np.sin])]
)
def test_forms_of_a_vector(g):
    mean = np.exp(-0.5)
    assert_allclose(NORMAL.variance_bounds(g)[1], [[1, mean], [mean, (1 + np.exp(-2)) / 2]])


def test_one_component_is_a_matrix_and_one_value_a_float():
    for method in (NORMAL.variance_bounds, NORMAL.variance_bracket):
        lower, upper = method(X**3)
        assert type(lower) is type(upper) is float
        assert np.array_equal(method(Matrix([X**3])), [[[lower]], [[upper]]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NORMAL.variance_bounds(Matrix([[X, 1], [1, X]])), r"g must be a vector .* \(2, 2\)"),
        (lambda: NORMAL.expand(X, Matrix([])), "g must be a vector with at least one"),
        (lambda: NORMAL.expand(np.array([[np.sin, np.cos]])), r"f must be a vector .* \(1, 2\)"),
        (lambda: NORMAL.variance_bounds(np.ones(3)), "g must be a SymPy expression"),
        (lambda: NORMAL.variance_bounds(Matrix([X, Y])), "one variable, but has x, y"),
        (lambda: NORMAL.variance_bounds(Matrix([X, sympy.log(X)])), r"g\[1\] is undefined"),
        (lambda: NORMAL.variance_bounds(X, h=Matrix([X, X**3])), "h must have one value"),
        (lambda: NORMAL.solve(Matrix([X, X**3])), "h must have one value"),
        (lambda: NORMAL.variance_bounds([Matrix([X, X**2])]), "g must have one value"),
        (lambda: NORMAL.variance_bounds(sympy.Lambda(X, (X, X**2))), "g must have one value"),
        (lambda: NORMAL.variance_bounds(lambda x: np.array([x, x**2])), "g must have one value"),
        (lambda: NORMAL.variance_bounds(lambda x: [1, x]), "g must have one value"),
    ],
)
def test_bad_shapes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
