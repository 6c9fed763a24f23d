"""On noise, every permutation test rejects 5% of the time."""

import numpy as np
import pandas as pd
import pytest
from support.lattices import frame, triangulated

import vicinal
from vicinal.dependence.options import CLASSIC_TESTS, DRAY_TESTS, SLOPE_TESTS

NOISE = {
    "skewed": lambda rng, shape: rng.lognormal(0, 1.5, shape),
    "five values": lambda rng, shape: rng.integers(1, 6, shape) / 10,
    "90% ties": lambda rng, shape: rng.lognormal(size=shape) * (rng.random(shape) < 0.1),
}


def noise_p_values(kind, n, tests, permutations, seeds, variables):
    adjacency = triangulated(n)
    runs = []
    for seed in range(seeds):
        data = frame(adjacency, NOISE[kind](np.random.default_rng([seed, n]), (n, variables)))
        runs.append(vicinal.autocorrelation(data, adjacency, tests, permutations, seed=seed))
    return pd.concat(runs).groupby("test")


def assert_level(p, level=0.05):
    assert p.notna().all()
    assert (p <= level).mean() == pytest.approx(level, abs=3.3 * np.sqrt(level * (1 - level) / len(p)))


@pytest.mark.parametrize("kind", NOISE)
def test_classic_tests_with_early_stopping(kind):
    for _, rows in noise_p_values(kind, 200, CLASSIC_TESTS, 2999, seeds=20, variables=50):
        assert_level(rows["p_greater"])
        assert_level(rows["p_less"])
        assert_level(rows["p_greater"], level=0.3)
        assert rows["permutations"].median() == 999


@pytest.mark.parametrize("kind", ["skewed", "five values"])
def test_dray_and_slopes(kind):
    for _, rows in noise_p_values(kind, 60, DRAY_TESTS + SLOPE_TESTS, 19, seeds=30, variables=20):
        assert_level(rows["p_permutation"])
        assert_level(rows["p_permutation"], level=0.3)


def test_local_p_values_and_false_discoveries():
    adjacency = triangulated(300)
    tables = [
        vicinal.local_moran(
            frame(adjacency, np.random.default_rng(seed).lognormal(size=(300, 5))), adjacency, seed=seed
        )
        for seed in range(40)
    ]
    table = pd.concat(tables, keys=range(40), names=["seed", "row"])
    assert (table["p_value"] <= 0.05).mean() == pytest.approx(0.05, abs=0.005)
    assert (table["cluster"] != "none").groupby(["seed", table["variable"]]).any().mean() <= 0.09
