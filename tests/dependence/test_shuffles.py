import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from vicinal.dependence.engine import checkpoints, permutation_test
from vicinal.dependence.shuffles import Links, Shuffles


@given(st.integers(4, 700), st.integers(0, 2**40))
def test_the_observed_map_is_in_the_sequence_but_in_no_window(n, seed):
    shuffles = Shuffles.draw(n, seed)
    assert (shuffles.orders(np.array([shuffles.observed])) == np.arange(n)).all()
    numbers = np.concatenate([shuffles.numbers(0, 99), shuffles.numbers(99, 299)])
    assert sorted(numbers) == list(shuffles.numbers(0, 299))
    assert (np.diff(np.sort([*numbers, shuffles.observed])) == 1).all()
    assert (np.sort(shuffles.orders(numbers)) == np.arange(n)).all()


def test_arrangements_are_uniform():
    shuffles = Shuffles.draw(5, 3)
    orders = shuffles.orders(np.arange(1, 30_001) * shuffles.turns)
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 120
    assert chisquare(counts).pvalue > 0.001


def test_the_observed_map_is_anywhere_in_its_window_and_its_block():
    draws = [Shuffles.draw(16, seed) for seed in range(2000)]
    in_window = [(shuffles.numbers(0, 9) < shuffles.observed).sum() for shuffles in draws]
    in_block = [shuffles.observed for shuffles in draws]
    assert chisquare(np.bincount(in_window, minlength=10)).pvalue > 0.001
    assert chisquare(np.bincount(in_block, minlength=draws[0].turns)).pvalue > 0.001


@pytest.mark.parametrize("n", [4, 37, 600, 9000])
def test_the_vectorised_sums_are_those_of_the_orders(n):
    rng = np.random.default_rng(n)
    links = Links(rng.integers(n, size=3 * n + 1), rng.integers(n + 1, size=3 * n + 1), rng.random(3 * n + 1))
    values, shuffles = rng.standard_normal(n + 1), Shuffles.draw(n, 1)
    numbers = shuffles.numbers(17, 400)
    exact = [links.terms(values[np.append(order, n)]).sum() for order in shuffles.orders(numbers)]
    np.testing.assert_allclose(
        shuffles.sums(shuffles.seat(links), values, numbers), exact, atol=1e-5 * n**0.5
    )


def test_turns_of_one_ring_are_as_good_as_independent_shuffles():
    n, rng = 600, np.random.default_rng(0)
    links = Links(np.arange(n), np.roll(np.arange(n), 1), np.ones(n))
    values, shares = np.append(np.sort(rng.lognormal(size=n)), 0), []
    for seed in range(400):
        shuffles = Shuffles.draw(n, seed)
        shares.append(shuffles.sums(shuffles.seat(links), values, shuffles.numbers(0, 999)))
    beyond = (shares > np.quantile(shares, 0.95)).mean(axis=1)
    assert beyond.var() / (0.05 * 0.95 / 999) < 1.25


def test_checkpoints():
    assert checkpoints(9999, 999) == [999, 2999, 9999]
    assert checkpoints(500, 99) == [99, 299, 500]
    assert checkpoints(19, 99) == [19]
    assert checkpoints(0, 99) == []


def test_each_statistic_stops_on_its_own_and_undefined_values_are_ties():
    def statistics(numbers, positions):
        return np.column_stack([(-1.0) ** numbers, 0 * numbers - 1, numbers * np.nan])[:, positions]

    tails = permutation_test(statistics, np.zeros(3), 1e-9, Shuffles.draw(10, 1), [99, 299, 999])
    assert tails.used.tolist() == [99, 999, 99]
    assert tails.p_greater[1:].tolist() == [0.001, 1]
    assert tails.p_less[1:].tolist() == [1, 1]
