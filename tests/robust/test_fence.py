import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import stattools

from vicinal.robust.fence import medcouple, upper_fence


def by_definition(values):
    centred = values - np.median(values)
    pairs = [(a + b) / (a - b) for a in centred[centred >= 0] for b in centred[centred <= 0] if a != b]
    ties = np.count_nonzero(centred == 0)
    return np.median(pairs + [np.sign(i + j + 1 - ties) for i in range(ties) for j in range(ties)])


def test_worked_example():
    values = np.array([1.0, 2, 3, 4, 7, 11, 20, 40])
    assert medcouple(values) == pytest.approx(0.548872, abs=1e-6)
    assert upper_fence(values) == pytest.approx(116.6931, abs=1e-4)
    assert upper_fence(-values) == pytest.approx(-2.5 + 1.5 * np.exp(-4 * 0.548872) * 13, abs=1e-4)


@given(st.lists(st.integers(-4, 9), min_size=1, max_size=25))
def test_medcouple_with_ties_follows_its_definition(values):
    values = np.array(values, dtype=float)
    assert medcouple(values) == pytest.approx(by_definition(values), abs=1e-12)


@pytest.mark.parametrize("n", [301, 501])
def test_medcouple_agrees_with_statsmodels(n):
    values = np.random.default_rng(n).lognormal(size=n)
    assert medcouple(values) == pytest.approx(float(stattools.medcouple(values)), abs=1e-12)


def test_equal_values_are_all_within_the_fence():
    assert upper_fence(np.full(9, 2.5)) == 2.5
