"""Distances against brute force, and bounds against distances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vicinal.stein import distance, distance_bound, normal_gap

METRICS = ["kolmogorov", "total_variation", "wasserstein"]
NORMAL = stats.norm()


@pytest.mark.parametrize(
    ("law", "target"),
    [
        (stats.laplace(0.3), NORMAL),
        (stats.triang(0.2, -1, 3), stats.uniform(-0.5, 1)),
        (stats.dweibull(3), stats.logistic(0, 0.5)),
        (stats.poisson(3, loc=-2.5), stats.laplace()),
        (stats.binom(6, 0.5, loc=-3), stats.uniform(-1.5, 2)),
        (stats.poisson(3, loc=0.5), stats.binom(8, 0.4)),
        (stats.skellam(2, 1), stats.randint(-2, 5)),
    ],
)
def test_distances_match_a_fine_sum(law, target):
    width = 2.0**-11
    x = np.arange(-24, 24, width) + width / 2
    excess = law.cdf(x) - target.cdf(x)
    assert distance(law, target, "wasserstein") == pytest.approx(abs(excess).sum() * width, rel=1e-6)
    assert distance(law, target, "kolmogorov") == pytest.approx(abs(excess).max(), abs=width)
    variation = abs(np.diff(excess)).sum() / 2
    assert distance(law, target, "total_variation") == pytest.approx(variation, abs=4 * width)


@pytest.mark.parametrize(
    ("law", "target", "metric", "expected"),
    [
        (NORMAL, stats.norm(100), "wasserstein", 100),
        (NORMAL, stats.norm(0, 3), "wasserstein", 2 * (2 / np.pi) ** 0.5),
        (stats.uniform(), stats.uniform(5), "kolmogorov", 1),
        (stats.cauchy(), stats.cauchy(1), "total_variation", 2 / np.pi * np.arctan(0.5)),
        (stats.pareto(1.1), stats.pareto(3), "wasserstein", 11 - 1.5),
        (stats.zipf(4), stats.zipf(5), "wasserstein", stats.zipf.mean(4) - stats.zipf.mean(5)),
        (stats.poisson(3, loc=0.1), stats.poisson(3), "wasserstein", 0.1),
        (stats.poisson(3, loc=0.1), stats.poisson(3), "total_variation", 1),
        (stats.poisson(3), NORMAL, "total_variation", 1),
        (stats.binom(5, 0), NORMAL, "wasserstein", (2 / np.pi) ** 0.5),
        (stats.rv_histogram(([1, 0, 1], [0, 1, 2, 3])), stats.uniform(0, 3), "total_variation", 1 / 3),
    ],
)
def test_closed_forms(law, target, metric, expected):
    assert distance(law, target, metric) == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("law", [stats.gamma(2), stats.poisson(2)])
@pytest.mark.parametrize("metric", METRICS)
def test_a_law_is_at_no_distance_from_itself(law, metric):
    bounds = [distance_bound(law, law, metric, via) for via in ("score", "kernel")]
    assert [distance(law, law, metric), *bounds] == pytest.approx([0, 0, 0], abs=1e-10)


@pytest.mark.parametrize(
    ("law", "target"),
    [
        (stats.laplace(0.1, 0.7), NORMAL),
        (stats.uniform(-0.1, 0.2), NORMAL),
        (stats.truncnorm(-2, 2), NORMAL),
        (stats.beta(0.5, 3), stats.gamma(0.5, scale=1 / 3.5)),
        (NORMAL, stats.t(5)),
        (stats.nbinom(20, 0.8), stats.poisson(5)),
        (stats.poisson(3, loc=2), stats.poisson(5)),
        (stats.hypergeom(60, 20, 15), stats.binom(15, 1 / 3)),
    ],
)
@pytest.mark.parametrize("metric", METRICS[1:])
def test_bounds_hold(law, target, metric):
    exact = distance(law, target, metric)
    assert 0 < exact <= min(distance_bound(law, target, metric, via) for via in ("score", "kernel")) + 1e-9


@given(st.integers(1, 30), st.floats(0.05, 0.95), st.floats(0.1, 20), st.integers(-3, 3))
def test_the_score_bound_holds_on_any_overlap(n, share, mean, shift):
    binomial, poisson = stats.binom(n, share), stats.poisson(mean, loc=shift)
    exact = distance(binomial, poisson, "total_variation")
    assert exact <= distance_bound(binomial, poisson, "total_variation") + 1e-9
    assert exact <= distance_bound(poisson, binomial, "total_variation") + 1e-9


@pytest.mark.parametrize("n", [1.01, 1.5, 2, 7, 1000, 1e5])
def test_student_against_the_normal(n):
    exact, bound = (
        function(stats.t(n), NORMAL, "total_variation") for function in (distance, distance_bound)
    )
    assert exact < bound < (2 / np.e**0.5 - 0.5) / (n - 1)
    if n >= 1000:
        assert (n * exact, n * bound) == pytest.approx((0.316, 0.489), abs=1e-3)


@pytest.mark.parametrize(("n", "share"), [(1, 0.5), (20, 0.001), (100, 0.999), (5000, 0.3)])
def test_binomial_against_the_normal(n, share):
    law = stats.binom(n, share)
    normal, deviation = stats.norm(law.mean(), law.std()), law.std()
    long = 2 * ((1 / share - 1) / n) ** 0.5 + 2 / deviation + (1 - share) ** n
    gap = (share**2 + (1 - share) ** 2) / deviation
    assert distance_bound(law, normal, "wasserstein", "kernel") == pytest.approx(long * deviation, rel=1e-7)
    assert distance_bound(law, normal, "wasserstein", "gap") == pytest.approx(gap * deviation, rel=1e-7)
    assert distance(law, normal, "wasserstein") < gap * deviation < long * deviation


def test_the_gap_bound_allows_for_other_moments():
    law, target = stats.gamma(50), stats.norm(40, 2)
    assert distance(law, target, "wasserstein") < distance_bound(law, target, "wasserstein", "gap")


@given(st.lists(st.integers(0, 9), min_size=2, max_size=30).filter(lambda sample: len(set(sample)) > 1))
def test_a_sample_has_the_gap_of_its_empirical_law(sample):
    values, counts = np.unique(sample, return_counts=True)
    law = stats.rv_discrete(values=(values, counts / counts.sum()))
    assert normal_gap(sample) == pytest.approx(normal_gap(law), rel=1e-9)
    assert normal_gap(np.array(sample) * -1e200) == pytest.approx(normal_gap(sample), rel=1e-9)
