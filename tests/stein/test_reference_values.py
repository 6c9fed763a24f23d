"""Values computed with mpmath, each to a relative 1e-7."""

import numpy as np
import pytest
import sympy
from scipy import stats

from vicinal.stein import Stein, distance, distance_bound, normal_gap

X = sympy.Symbol("x")
HALF = sympy.Rational(1, 2)
NORMAL, STUDENT = stats.norm(), stats.t(10)
BINOMIAL, ITS_NORMAL = stats.binom(50, 0.2), stats.norm(10, 8**0.5)
BETA, GAMMA = stats.beta(2, 3), stats.gamma(2, scale=1 / 5)


def close(expected):
    return pytest.approx(expected, rel=1e-7, abs=0)


def test_pointwise_values():
    assert Stein(NORMAL).factors([0, 40], "kolmogorov", c=1)[0] == close([0.6266570687, 0.02498440421])
    assert Stein(NORMAL).solve(X <= 1, c=1)(0.5) == close(0.3116016945)
    assert Stein(stats.poisson(10)).solve(lambda x: x == 8)(9) == close(0.0487863257)
    assert Stein(BINOMIAL).K(8, 12) == close(0.05509172682)
    assert Stein(stats.logistic()).kernel(1) == close(2.961178903)
    assert Stein(stats.logistic()).weight(1, 2) == close(5.139940619)


@pytest.mark.parametrize(
    ("law", "g", "lower", "sums", "variance"),
    [
        (NORMAL, sympy.sin(X), 0.3678794412, [0.5676676416, 0.3515014624], 0.4323323584),
        (BETA, sympy.exp(X), None, [0.1003009781, 0.09847473018, 0.09849428772], 0.09849414841),
        (stats.gamma(3), sympy.log(X), 1 / 3, [1 / 2], 0.3949340668),
        (stats.poisson(5), sympy.log(X + HALF), 0.2007627517, [0.2666302411, 0.2078575727], 0.2277010483),
        (
            stats.binom(50, 0.1),
            sympy.log((X + HALF) / (50.5 - X)),
            0.2233904328,
            [0.2760776539],
            0.2451311713,
        ),
    ],
)
def test_variance_bounds(law, g, lower, sums, variance):
    stein = Stein(law)
    bounds = stein.variance_bounds(g)
    assert lower is None or bounds[0] == close(lower)
    assert bounds[1] == close(sums[0])
    assert stein.expand(g, order=len(sums)) == close(sums)
    assert stein.variance_bounds(g, h=g if law is not NORMAL else None) == close(
        (variance, variance) if law is not NORMAL else bounds
    )
    if law is NORMAL:
        assert stein.expand(g, order=14)[-1] == close(variance)


@pytest.mark.parametrize(
    ("law", "target", "metric", "expected"),
    [
        (STUDENT, NORMAL, "kolmogorov", 0.01554215122),
        (STUDENT, NORMAL, "total_variation", 0.03108430244),
        (STUDENT, NORMAL, "wasserstein", 0.0668007369),
        (BINOMIAL, ITS_NORMAL, "kolmogorov", 0.08355941847),
        (BINOMIAL, ITS_NORMAL, "wasserstein", 0.0955196205 * 8**0.5),
        (stats.poisson(16), stats.norm(16, 4), "kolmogorov", 0.06596242301),
        (stats.poisson(16), stats.norm(16, 4), "wasserstein", 0.0746593402 * 4),
        (BINOMIAL, stats.poisson(10), "total_variation", 0.05475990469),
        (BETA, GAMMA, "kolmogorov", 0.09497530691),
        (BETA, GAMMA, "total_variation", 0.1594328731),
        (BETA, GAMMA, "wasserstein", 0.06160053262),
    ],
)
def test_distances(law, target, metric, expected):
    assert distance(law, target, metric) == close(expected)
    assert distance(target, law, metric) == close(expected)


@pytest.mark.parametrize(
    ("law", "target", "metric", "via", "expected"),
    [
        (STUDENT, NORMAL, "total_variation", "score", 0.04723703733),
        (STUDENT, NORMAL, "wasserstein", "score", 0.1182976829),
        (STUDENT, NORMAL, "wasserstein", "kernel", 0.1713458776),
        (BINOMIAL, ITS_NORMAL, "wasserstein", "kernel", 1.272806479 * 8**0.5),
        (BINOMIAL, stats.poisson(10), "total_variation", "score", 0.09316532214),
        (BETA, GAMMA, "total_variation", "score", 0.3107204812),
        (BETA, GAMMA, "total_variation", "kernel", 0.5281716795),
        (BETA, GAMMA, "wasserstein", "score", 0.165888),
        (BETA, GAMMA, "wasserstein", "kernel", 0.09540400576),
        (GAMMA, BETA, "total_variation", "score", 0.2419198583),
    ],
)
def test_distance_bounds(law, target, metric, via, expected):
    assert distance_bound(law, target, metric, via) == close(expected)


def test_normal_gaps():
    assert normal_gap([0, 1, 2, 3, 10]) == close(1.418371561)
    assert normal_gap(stats.poisson(16)) == close(0.25)
    assert normal_gap(BINOMIAL) == close(0.68 / np.sqrt(8))
    assert normal_gap(stats.gamma(4)) == close(1.0)
    assert normal_gap(stats.norm(3, 2)) == pytest.approx(0, abs=1e-10)
