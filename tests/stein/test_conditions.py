"""A failed condition raises an error that names it."""

import math

import numpy as np
import pytest
import sympy
from scipy import stats

from vicinal.stein import ConditionError, Stein, distance, distance_bound, normal_gap

X, Y = sympy.symbols("x y")
NORMAL, POISSON = stats.norm(), stats.poisson(3)
HISTOGRAM = stats.rv_histogram(([1, 3, 2], [0, 1, 2, 3]))

FAILURES = [
    (lambda: Stein([1, 2]), "Expected a univariate scipy.stats law"),
    (lambda: Stein(stats.multivariate_normal([0, 0])), "Expected a univariate"),
    (lambda: Stein(stats.gamma), r"stats.gamma\(a\)"),
    (lambda: Stein(stats.gamma(-1)), "outside their range"),
    (lambda: Stein(stats.norm([0, 1])), "one law at a time"),
    (lambda: Stein(NORMAL, step=1), "must be 0 for a continuous"),
    (lambda: Stein(POISSON, step=0), r"must be \+1 or -1"),
    (lambda: Stein(stats.rv_discrete(values=([0, 2], [0.5, 0.5]))), "without gaps"),
    (lambda: Stein(stats.rv_discrete(values=([0, 0.5], [0.5, 0.5]))), "consecutive integers"),
    (lambda: Stein(stats.cauchy()).kernel(0), "mean to be finite"),
    (lambda: Stein(stats.zipf(2)).kernel(1), "mean to be finite"),
    (lambda: Stein(stats.t(2)).variance_bounds(X), "variance of X to be finite"),
    (lambda: Stein(stats.t(5)).variance_bounds(sympy.exp(X)), "upper bound .* infinite"),
    (lambda: Stein(stats.gamma(1)).variance_bounds(sympy.log(X)), "upper bound .* infinite"),
    (lambda: Stein(stats.t(3)).weight(1, 3), "moment of order 3"),
    (lambda: Stein(stats.gamma(3)).expand(sympy.log(X), order=3), "term 3 .* infinite"),
    (lambda: Stein(stats.t(3)).variance_bounds(sympy.sin(X)), "does not converge"),
    (lambda: Stein(stats.laplace()).kernel(800), "underflows"),
    (lambda: Stein(POISSON).kernel(1e9), "Sums stop"),
    (lambda: Stein(NORMAL).weight(1e4, 2), "Weights need a density above"),
    (lambda: Stein(NORMAL).variance_bounds(X, h=X**2), "h to be strictly monotone"),
    (lambda: Stein(NORMAL).expand(X, h=sympy.Max(X, 0)), "strictly monotone|continuous"),
    (lambda: Stein(POISSON).variance_bounds(X, h=lambda x: x // 2), "strictly monotone"),
    (lambda: Stein(stats.t(5)).variance_bounds(X, h="score"), "log-concave"),
    (lambda: Stein(NORMAL).variance_bounds(sympy.log(X)), "g is undefined"),
    (lambda: Stein(NORMAL).variance_bounds(math.log), "g is undefined"),
    (lambda: Stein(NORMAL).inverse(np.log)(1), "undefined at x"),
    (lambda: Stein(NORMAL).variance_bounds(X > 1), "g to be continuous, and it jumps at x = 1"),
    (lambda: Stein(NORMAL).expand(abs(X)), "derivative 1 of f to be continuous"),
    (lambda: Stein(NORMAL).variance_bounds(sympy.floor(X)), "differentiable"),
    (lambda: Stein(NORMAL).variance_bounds([np.sin, np.sin]), "integral of its derivative"),
    (lambda: Stein(NORMAL).expand(np.sin), "derivative 2 of f"),
    (lambda: Stein(NORMAL).expand(X * Y), "one variable"),
    (lambda: Stein(NORMAL).expand("sin(x)"), "SymPy expression"),
    (lambda: Stein(NORMAL).expand(X, order=0), "whole number"),
    (lambda: Stein(POISSON).expand(X, steps=[1]), "one per order"),
    (lambda: Stein(stats.poisson(1e6)).expand(lambda x: np.sqrt(x) + 1e6, order=4), "lost to rounding"),
    (lambda: Stein(NORMAL).solve(X, c=X)(-1), "c to be positive"),
    (lambda: Stein(NORMAL).factors(0, "wasserstien"), "Did you mean 'wasserstein'"),
    (lambda: Stein(POISSON).discrepancy([1, 2.5], [X]), "has '2.5'"),
    (lambda: Stein(POISSON).discrepancy(NORMAL, [X]), "stays in the target's support"),
    (lambda: distance(stats.cauchy(), NORMAL, "wasserstein"), "mean to be finite"),
    (lambda: distance_bound(NORMAL, stats.gamma(2), "wasserstein"), "stay in the target's support"),
    (lambda: distance_bound(POISSON, NORMAL, "total_variation"), "two laws of one kind"),
    (lambda: distance_bound(POISSON, stats.logistic(), "wasserstein", "gap"), "normal target"),
    (lambda: distance_bound(HISTOGRAM, NORMAL, "total_variation"), "density .* jumps at x = 1"),
    (lambda: distance_bound(stats.t(2), NORMAL, "total_variation", "kernel"), "kernel bound .* infinite"),
    (lambda: normal_gap(stats.t(3)), "third absolute moment"),
    (lambda: normal_gap([1, 1]), "positive variance"),
    (lambda: normal_gap([1, np.nan]), "without NaN"),
]


@pytest.mark.parametrize(("call", "message"), FAILURES, ids=[message for _, message in FAILURES])
def test_the_error_names_the_condition(call, message):
    with pytest.raises(ConditionError, match=message):
        call()
