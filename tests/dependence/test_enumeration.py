"""Moments and p-values against all 5,040 arrangements of seven values."""

from itertools import permutations

import numpy as np
import pytest
from scipy.stats import rankdata
from support.lattices import frame, lopsided, triangulated

import vicinal

ORDERS = np.array(list(permutations(range(7))))
SHUFFLES = 999
VALUES = {
    "plain": [3.1, 0.4, 2.2, 5.9, 1.3, 0.8, 4.4],
    "ties": [0.1, 0.1, 0.3, 0.1, 0.3, 0.7, 0.1],
    "binary": [0, 1, 0, 0, 1, 1, 0],
    "large mean": [1e5 + v for v in (3, 0, 2, 6, 1, 1, 4)],
    "wild": [3.1, 0.4, 2.2, 59_000, 1.3, 0.8, 4.4],
}


def everywhere(test, values, adjacency):
    """The textbook statistic of each arrangement, the observed one first."""
    weights = adjacency.standardised("binary" if test == "getis_ord" else "row").toarray()
    x = np.asarray(rankdata(values) if test == "rank_moran" else values, dtype=np.longdouble)[ORDERS]
    d = x - x[0].mean()
    if test == "getis_ord":
        return ((x @ weights) * x).sum(axis=1) / (x[0].sum() ** 2 - (x[0] ** 2).sum())
    if test == "geary":
        differences = (weights * (x[:, :, None] - x[:, None]) ** 2).sum(axis=(1, 2))
        return 6 * differences / (2 * weights.sum() * (d[0] ** 2).sum())
    return 7 / weights.sum() * ((d @ weights) * d).sum(axis=1) / (d[0] ** 2).sum()


@pytest.mark.parametrize("adjacency", [triangulated(7), lopsided(7)], ids=["contiguity", "lopsided"])
@pytest.mark.parametrize("kind", VALUES)
def test_against_every_arrangement(adjacency, kind):
    data, tests = frame(adjacency, VALUES[kind]), ["moran", "rank_moran", "geary", "getis_ord"]
    runs = [vicinal.autocorrelation(data, adjacency, tests, SHUFFLES, seed=seed) for seed in range(12)]
    p_greater, p_less = (np.mean([run[tail] for run in runs], axis=0) for tail in ("p_greater", "p_less"))
    for position, row in enumerate(runs[0].itertuples()):
        statistics = everywhere(row.test, VALUES[kind], adjacency)
        assert [row.statistic, row.expected] == pytest.approx([statistics[0], statistics.mean()], abs=1e-12)
        scores = (statistics - statistics.mean()) / statistics.std() * (-1 if row.test == "geary" else 1)
        assert row.z_score == pytest.approx(float(scores[0]), abs=1e-7)
        # Four standard errors of 12,000 shuffles.
        assert p_greater[position] == pytest.approx((scores >= scores[0] - 1e-9).mean(), abs=0.019)
        assert p_less[position] == pytest.approx((scores <= scores[0] + 1e-9).mean(), abs=0.019)


@pytest.mark.parametrize("style", ["binary", "row"])
@pytest.mark.parametrize("wild", [1e12, 9.97e36, 1e150, 1e308])
def test_g_with_a_fill_value_tests_the_lag_of_that_unit(wild, style):
    adjacency, rest = triangulated(7), np.array([3.1, 0.4, 2.2, 0, 1.3, 0.8, 4.4])
    weights = adjacency.standardised(style).toarray()
    lags = (rest[ORDERS] @ (weights + weights.T))[ORDERS == 3]
    data = frame(adjacency, np.where(rest > 0, rest, wild))
    runs = [vicinal.autocorrelation(data, adjacency, "getis_ord", seed=s, g_style=style) for s in range(12)]
    assert runs[0]["statistic"][0] == pytest.approx(lags[0] / (2 * rest.sum()))
    assert runs[0]["z_score"][0] == pytest.approx((lags[0] - lags.mean()) / lags.std())
    # Beyond double precision the other units no longer break ties.
    p = np.mean([run["p_greater"][0] for run in runs])
    assert (lags > lags[0] + 1e-9).mean() - 0.019 < p < (lags > lags[0] - 1e-9).mean() + 0.019


@pytest.mark.parametrize("adjacency", [triangulated(7), lopsided(7)], ids=["contiguity", "lopsided"])
@pytest.mark.parametrize("kind", VALUES)
def test_local_p_values_against_every_arrangement(adjacency, kind):
    values, data = np.array(VALUES[kind]), frame(adjacency, VALUES[kind])
    p = np.mean([vicinal.local_moran(data, adjacency, 999, seed)["p_value"] for seed in range(20)], axis=0)
    lags = values[ORDERS] @ adjacency.standardised("row").toarray().T
    for unit in range(7):
        excess = lags[ORDERS[:, unit] == unit, unit] - lags[0, unit]
        exact = min(1, 2 * (excess >= -1e-9).mean(), 2 * (excess <= 1e-9).mean())
        assert p[unit] == pytest.approx(exact, abs=0.035)
