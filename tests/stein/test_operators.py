"""Operators against closed forms, and the identities that tie them together."""

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from vicinal.stein import Stein

X = sympy.Symbol("x")

KERNELS = {
    "normal": (stats.norm(3, 2), lambda x: 4 + 0 * x, [-1e12, -1e3, -77, 3, 23, 83, 800, 2e30]),
    "tiny normal": (stats.norm(0, 1e-150), lambda x: 1e-300 + 0 * x, [0, 5e-150]),
    "huge normal": (stats.norm(0, 1e150), lambda x: 1e300 + 0 * x, [0, 5e150]),
    "new-style normal": (stats.Normal(mu=1, sigma=2), lambda x: 4 + 0 * x, [0, 50]),
    "gamma": (stats.gamma(3, scale=0.5), lambda x: x / 2, [1e-300, 1e-9, 1, 900, 1e20]),
    "gamma with a pole": (stats.gamma(0.05), lambda x: x, [1e-200, 1e-9, 1, 900]),
    "beta": (stats.beta(50, 60), lambda x: x * (1 - x) / 110, [1e-12, 0.3, 1 - 1e-6, 1 - 1e-11]),
    "beta with poles": (stats.beta(0.5, 0.1), lambda x: x * (1 - x) / 0.6, [1e-12, 0.3, 1 - 1e-12]),
    "uniform": (stats.uniform(), lambda x: x * (1 - x) / 2, [0, 1e-12, 0.3, 1 - 1e-15, 1]),
    "student": (stats.t(5), lambda x: (x**2 + 5) / 4, [-1e6, 0, 1e50]),
    "student with barely a mean": (stats.t(1.01), lambda x: (x**2 + 1.01) / 0.01, [-1e6, 0, 3]),
    "pareto": (stats.pareto(2.5), lambda x: x * (x - 1) / 1.5, [1.001, 5, 1e9]),
    "laplace": (stats.laplace(), lambda x: 1 + abs(x), [-600, -1e-9, 0, 2]),
    "triangle": (stats.triang(0.5, -1, 2), lambda x: (1 - abs(x)) * (1 + 2 * abs(x)) / 6, [-0.99, 0, 0.5]),
    "poisson": (stats.poisson(10), lambda x: 10 + 0 * x, [0, 9, 400]),
    "shifted poisson": (stats.poisson(3, loc=0.1), lambda x: 3 + 0 * x, [0.1, 3.1, 40.1]),
    "binomial": (stats.binom(50, 0.2), lambda x: 0.2 * (50 - x), [0, 10, 49, 50]),
    "new-style binomial": (stats.Binomial(n=10, p=0.3), lambda x: 0.3 * (10 - x), [0, 4]),
    "negative binomial": (stats.nbinom(4, 0.3), lambda x: (x + 4) * 0.7 / 0.3, [0, 10, 3000]),
    "hypergeometric": (stats.hypergeom(60, 20, 15), lambda x: (20 - x) * (15 - x) / 60, [0, 5, 15]),
}
CONTINUOUS = {
    "normal": stats.norm(),
    "kink": stats.laplace_asymmetric(2),
    "bounded with kinks": stats.trapezoid(0.2, 0.7),
    "heavy": stats.t(6),
    "skewed": stats.gumbel_r(),
}
LATTICES = {
    "binomial": stats.binom(12, 0.3),
    "shifted": stats.poisson(4, loc=-2.5),
    "two-sided": stats.dlaplace(0.8),
    "flat": stats.randint(-2, 5),
}
continuous = pytest.mark.parametrize("law", CONTINUOUS.values(), ids=CONTINUOUS)
lattices = pytest.mark.parametrize("law", LATTICES.values(), ids=LATTICES)
both_steps = pytest.mark.parametrize("step", [1, -1])


def atoms(law):
    x = law.median() + np.arange(-50.0, 51)
    x = x[law.pmf(x) > 0]
    return x, law.pmf(x)


def quadrature(law, function, low=-np.inf, high=np.inf):
    """The integral of function x density, split at the test laws' kinks."""
    low, high = max(low, law.support()[0]), min(high, law.support()[1])
    cuts = [low, *(cut for cut in (0, 0.2, 0.7) if low < cut < high), high]
    with np.errstate(all="ignore"):
        parts = integrate.tanhsinh(lambda x: function(x) * law.pdf(x), cuts[:-1], cuts[1:], atol=1e-12)
    return parts.integral.sum()


def bump(x):
    return np.exp(-((x - 0.3) ** 2))


@pytest.mark.parametrize(("law", "kernel", "x"), KERNELS.values(), ids=KERNELS)
def test_kernels_match_closed_forms_far_into_the_tails(law, kernel, x):
    stein = Stein(law, step=-1 if Stein(law).step else 0)
    np.testing.assert_allclose(stein.kernel(x), kernel(np.array(x)), rtol=1e-7)


def test_the_kernel_of_a_heavy_lattice_tail():
    x = np.array([1, 2, 50, 3000])
    expected = (special.zeta(2, x + 1) - special.zeta(2) / special.zeta(3) * special.zeta(3, x + 1)) * x**3.0
    np.testing.assert_allclose(Stein(stats.zipf(3), -1).kernel(x), expected, rtol=1e-7)


@given(st.floats(0.2, 30), st.floats(0.2, 30), st.floats(1e-6, 1 - 1e-6))
def test_any_beta_kernel(a, b, x):
    assert Stein(stats.beta(a, b)).kernel(x) == pytest.approx(x * (1 - x) / (a + b), rel=1e-7)


def test_scores():
    x = np.arange(20)
    np.testing.assert_allclose(Stein(stats.poisson(4)).score(x), 4 / (x + 1) - 1, atol=1e-13)
    np.testing.assert_allclose(Stein(stats.poisson(4), -1).score(x), 1 - x / 4, atol=1e-13)
    x = np.array([1e-30, 1e-5, 1, 1e9])
    np.testing.assert_allclose(Stein(stats.gamma(3)).score(x), 2 / x - 1, rtol=1e-9)
    np.testing.assert_allclose(Stein(stats.expon()).score([0, *x]), -1, rtol=1e-9)
    np.testing.assert_allclose(Stein(stats.laplace()).score([-1e-9, 1e-9, 5]), [1, -1, -1], rtol=1e-9)


def test_differences():
    assert Stein(stats.binom(3, 0.5)).difference(X**2)([0, 3]).tolist() == [1, 7]
    assert Stein(stats.binom(3, 0.5)).difference(X**2, step=-1)([0, 3]).tolist() == [-1, 5]
    for given_as in (sympy.sin(X), sympy.sin, np.sin, [np.sin, np.cos]):
        assert Stein(stats.norm()).difference(given_as)(1) == pytest.approx(np.cos(1), rel=1e-10)


def test_shapes_are_kept_and_operators_vanish_off_the_support():
    stein = Stein(stats.poisson(3))
    x = np.array([[-1, 0.5], [np.inf, np.nan]])
    for function in (stein.kernel, stein.score, stein.operator(X), stein.solve(X), lambda x: stein.K(x, 2)):
        np.testing.assert_array_equal(function(x), [[0, 0], [0, np.nan]])
    assert isinstance(stein.kernel(2), float)
    assert stein.kernel([]).shape == (0,)
    assert stein.K(np.arange(3)[:, None], np.arange(4)).shape == (3, 4)


@continuous
def test_operator_and_inverse_undo_each_other(law):
    stein, x = Stein(law), law.ppf([0.001, 0.3, 0.6, 0.999])
    centred = bump(x) - quadrature(law, bump)
    np.testing.assert_allclose(stein.operator(stein.inverse(bump))(x), centred, rtol=1e-7)
    np.testing.assert_allclose(stein.inverse(stein.operator(bump))(x[1:3]), bump(x[1:3]), rtol=1e-7)


@continuous
def test_covariance_identities(law):
    stein = Stein(law)
    operator, inverse = stein.operator(bump), stein.inverse(bump)
    slope = lambda x: 1 / (1 + x**2)  # noqa: E731
    first = quadrature(law, lambda x: operator(np.clip(x, -30, 30) * (law.pdf(x) > 1e-200)) * np.arctan(x))
    assert first == pytest.approx(-quadrature(law, lambda x: bump(x) * slope(x)), rel=1e-7)
    mean = quadrature(law, bump)
    covariance = quadrature(law, lambda x: (bump(x) - mean) * np.arctan(x))
    second = quadrature(law, lambda x: -inverse(x * (law.pdf(x) > 1e-200)) * slope(x))
    assert second == pytest.approx(covariance, rel=1e-7)


def test_the_double_integral_of_k_is_the_covariance():
    law = stats.beta(2, 3)
    nodes, weights = np.polynomial.legendre.leggauss(20)
    nodes, weights = (nodes + 1) / 2, weights / 2
    # K is smooth on the triangle y = t x, and the integrand is symmetrised for the other.
    x, y = nodes[:, None], nodes[:, None] * nodes
    integrand = Stein(law).K(x, y) * (np.exp(x) * 2 * y + np.exp(y) * 2 * x) * x
    covariance = law.expect(lambda x: np.exp(x) * x**2) - law.expect(np.exp) * law.moment(2)
    assert weights @ integrand @ weights == pytest.approx(covariance, rel=1e-9)


@continuous
def test_representations_of_the_inverse(law):
    stein, x = Stein(law), law.ppf(0.6)
    expected = -stein.inverse(np.arctan)(x) * law.pdf(x)
    pairs = quadrature(law, np.arctan, low=x) * law.cdf(x) - quadrature(law, np.arctan, high=x) * law.sf(x)
    assert pairs == pytest.approx(expected, rel=1e-7)
    low, high = law.support()
    cuts = np.unique(np.clip([low, 0, 0.2, 0.7, x, high], low, high))
    parts = integrate.tanhsinh(lambda u: stein.K(u, x) / (1 + u**2), cuts[:-1], cuts[1:], atol=1e-11)
    assert parts.integral.sum() == pytest.approx(expected, rel=1e-7)


@lattices
@both_steps
def test_identities_and_representations_on_lattices(law, step):
    stein, (x, p) = Stein(law, step), atoms(law)
    f, g = np.sin, np.arctan
    df, dg = (step * (function(x) - function(x - step)) for function in (f, g))
    inverse, kernel = stein.inverse(f), stein.K(x[:, None], x)
    np.testing.assert_allclose(stein.operator(inverse)(x), f(x) - p @ f(x), atol=1e-9)

    def vanishing(u):
        return np.cos(u) * (u != (x[0] if step == 1 else x[-1]))

    operator = stein.operator(vanishing)
    np.testing.assert_allclose(stein.inverse(operator)(x) * p, vanishing(x) * p, atol=1e-12)
    assert p @ (operator(x) * g(x)) == pytest.approx(-p @ (vanishing(x) * dg), abs=1e-12)

    covariance = p @ (f(x) * g(x)) - (p @ f(x)) * (p @ g(x))
    assert p @ (-inverse(x) * dg) == pytest.approx(covariance, abs=1e-12)
    assert df @ kernel @ dg == pytest.approx(covariance, abs=1e-12)

    between = (x[:, None, None] + (step == 1) <= x) & (x <= x[None, :, None] - (step == -1))
    pairs = np.einsum("i,j,ij,ijk->k", p, p, f(x) - f(x)[:, None], between)
    np.testing.assert_allclose(pairs, -inverse(x) * p, atol=1e-12)
    np.testing.assert_allclose(df @ kernel, -inverse(x) * p, atol=1e-12)


@continuous
@pytest.mark.parametrize("c", ["kernel", "score", 1 + X**2])
def test_solutions_solve_the_equation_within_their_factors(law, c):
    stein, z = Stein(law), law.ppf(0.4)
    x = law.ppf([0.001, 0.1, 0.39, 0.41, 0.75, 0.999])
    coefficient = {"kernel": stein.kernel, "score": np.ones_like}.get(c, lambda x: 1 + x**2)
    for h, metric in ((lambda x: 1.0 * (x <= z), "kolmogorov"), (lambda x: abs(x - z), "wasserstein")):
        g = stein.solve(h, c)
        slope = np.array([-1, 1]) @ g(x + np.array([[-1e-5], [1e-5]])) / 2e-5
        mean = quadrature(law, h, high=z) + quadrature(law, h, low=z)
        left = stein.operator(coefficient)(x) * g(x) + coefficient(x) * slope
        np.testing.assert_allclose(left, h(x) - mean, atol=1e-5)
        np.testing.assert_allclose(g(x, order=1), slope, atol=1e-4, rtol=1e-5)
        size, steepness = stein.factors(x, metric, c)
        assert (abs(g(x)) <= size * (1 + 1e-8)).all()
        assert (abs(g(x, order=1)) <= steepness * (1 + 1e-8)).all()


@lattices
@both_steps
@pytest.mark.parametrize("c", ["kernel", "score"])
def test_solutions_and_factors_on_lattices(law, step, c):
    stein, (x, p) = Stein(law, step), atoms(law)
    z = law.median()
    coefficient = stein.kernel if c == "kernel" else np.ones_like
    for h, metric in ((lambda x: 1.0 * (x == z), "total_variation"), (lambda x: abs(x - z), "wasserstein")):
        g = stein.solve(h, c)
        slope = step * (g(x) - g(x - step))
        left = stein.operator(coefficient)(x) * g(x) + coefficient(x) * slope
        np.testing.assert_allclose(left, h(x) - p @ h(x), atol=1e-9)
        size, steepness = stein.factors(x, metric, c)
        assert (abs(g(x)) <= size + 1e-9).all()
        assert (abs(slope) <= steepness + 1e-9).all()


def test_the_sharp_factor_is_attained():
    for law, x in ((stats.norm(), 0.0), (stats.gamma(3), 1.5), (stats.poisson(4), 6)):
        stein = Stein(law)
        g = stein.solve(lambda u, x=x: abs(u - x))
        assert abs(stein.difference(g, -stein.step)(x)) == pytest.approx(stein.factors(x, "wasserstein")[1])


def test_normal_factors_everywhere():
    x = np.array([0, 1, 40, 400, 500, 1e4, 1e9])
    size, steepness = Stein(stats.norm()).factors(x, "kolmogorov", c=1)
    np.testing.assert_allclose(size, special.ndtr(x) * special.erfcx(x / 2**0.5) * (np.pi / 2) ** 0.5, 1e-9)
    assert steepness.max() <= 2 + 1e-9


def test_discrepancies_over_solutions_are_differences_of_probabilities():
    normal = Stein(stats.norm())
    half_lines = [normal.solve(X <= z) for z in (-1, 0, 1)]  # noqa: SIM300
    sample = np.random.default_rng(1).standard_t(3, 200)
    expected = max(abs((sample <= z).mean() - stats.norm.cdf(z)) for z in (-1, 0, 1))
    assert normal.discrepancy(sample, half_lines) == pytest.approx(expected, rel=1e-7)
    assert normal.discrepancy(stats.t(10), [X]) == pytest.approx(10 / 8 - 1, rel=1e-7)
    poisson, binomial = Stein(stats.poisson(10)), stats.binom(50, 0.2)
    expected = binomial.pmf(9) - stats.poisson.pmf(9, 10)
    assert poisson.discrepancy(binomial, [poisson.solve(lambda x: x == 9)]) == pytest.approx(expected)
