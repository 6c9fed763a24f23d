"""The draws of a block are not independent, yet p-values and their bounds treat the counts as binomial."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import binom, hypergeom

from vicinal.dependence.conditional import BandedLinks, lag_tests
from vicinal.dependence.options import Options

DRAWS, SEEDS = 999, 600


@pytest.mark.parametrize(
    ("n", "ones", "neighbours", "hits"),
    [(8, 2, 2, 2), (16, 3, 3, 2), (64, 4, 6, 2), (64, 4, 6, 3), (256, 3, 12, 2), (600, 150, 4, 4)],
)
def test_counts_are_unbiased_and_vary_no_more_than_binomial_ones(n, ones, neighbours, hits):
    # Unit 0 is a one too, so drawing itself would show.
    values = np.zeros(n)
    values[: hits + 1] = values[n - ones + hits : n] = 1
    matrix = np.roll(np.eye(n), 1, axis=1)
    matrix[0, 1 : neighbours + 1] = 1
    weights = csr_array(matrix)
    links = BandedLinks.of(weights, np.zeros(n, dtype=np.intp))
    tests = (
        lag_tests(values, np.zeros(n, bool), weights, links, Options(permutations=DRAWS, seed=seed))
        for seed in range(SEEDS)
    )
    counts = np.array([round(test.p[0] / 2 * (DRAWS + 1)) - 1 for test in tests])
    independent = binom(DRAWS, hypergeom.sf(hits - 1, n - 1, ones, neighbours))
    assert counts.mean() == pytest.approx(independent.mean(), abs=4 * independent.std() / SEEDS**0.5)
    assert counts.var() < independent.var() * (1 + 4 * (2 / SEEDS) ** 0.5)
