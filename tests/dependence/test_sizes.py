from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare
from support.datasets import counted
from support.fragility import field, scattered
from support.towns import MAP, PEOPLE, rare_rates

import vicinal
from vicinal.analyses.crosscheck.run import crosscheck
from vicinal.data.dataset import Dataset
from vicinal.dependence.banded_moments import BandedMoments
from vicinal.dependence.moments import weight_sums
from vicinal.dependence.options import TESTS
from vicinal.dependence.rates import adjusted_values
from vicinal.dependence.shuffles import Links, Shuffles
from vicinal.dependence.sizes import narrow_bands, size_bands, size_frame


@pytest.mark.parametrize("median", [0.1, 1, 10])
@pytest.mark.parametrize("declared", [False, True])
def test_rare_events_get_no_more_false_verdicts_than_promised(median, declared):
    rates = data = rare_rates(median, 300)
    if declared:
        bases = rates * 0 + PEOPLE.to_numpy()[:, None]
        data = adjusted_values(rates, rates * bases, bases, dict.fromkeys(rates, "events"))
    table = vicinal.autocorrelation(data, MAP, "rank_moran", 99, plain=rates, population=PEOPLE)
    false = (table["p_greater"] <= 0.05) | (table["p_less"] <= 0.01)
    assert false.mean() < 0.06 + 2.5 * (0.06 * 0.94 / 300) ** 0.5
    assert abs(table["z_score"].mean()) < 0.15


def test_without_sizes_such_noise_looks_clustered():
    assert (vicinal.autocorrelation(rare_rates(0.3, 20), MAP, "rank_moran", 99)["p_greater"] <= 0.05).all()


def test_every_test_holds_its_level_where_sizes_are_partly_unknown():
    people = PEOPLE.mask(np.random.default_rng(0).random(len(PEOPLE)) < 0.3)
    table = vicinal.autocorrelation(rare_rates(2, 60), MAP, TESTS, 19, population=people)
    assert table["p_permutation"].notna().all()
    assert (table["p_permutation"] <= 0.05).groupby(table["test"]).mean().max() < 0.14


def test_a_pattern_in_rare_events_is_found():
    rates = rare_rates(3, 40, risk=np.exp(0.3 * (field(MAP, 0.9, 5) - 10)))
    table = vicinal.autocorrelation(rates, MAP, "rank_moran", 99, population=PEOPLE)
    assert (table["p_greater"] <= 0.05).mean() > 0.9


@pytest.mark.parametrize("power", [1, 0.3, -0.3])
def test_a_variable_that_follows_size_keeps_its_result_despite_a_wrong_cell(power):
    values = PEOPLE**power * np.exp(0.1 * field(MAP, 0))
    values.iloc[PEOPLE.argmin() if power > 0 else PEOPLE.argmax()] = 1e12
    table = vicinal.autocorrelation(values, MAP, "rank_moran", population=PEOPLE)
    assert table.equals(vicinal.autocorrelation(values, MAP, "rank_moran"))
    assert table["p_permutation"].item() < 0.001


def test_a_count_is_sized_by_its_base_and_mostly_unknown_sizes_are_not_used():
    rates = rare_rates(1, 2)
    sizes = size_frame(
        counted(rates, PEOPLE.to_frame(0), "events", 1, PEOPLE.where(np.arange(len(PEOPLE)) < 100))
    )
    assert sizes[0].equals(PEOPLE)
    assert sizes[1].isna().all()


@pytest.mark.parametrize(
    ("people", "message"),
    [(-PEOPLE, "is negative"), (PEOPLE[1:], "not in `population`"), ([1], "must be a Series")],
)
def test_a_wrong_population_is_named(people, message):
    with pytest.raises(vicinal.InputError, match=message):
        vicinal.autocorrelation(rare_rates(1, 1), MAP, population=people)


def test_the_peers_still_check_the_statistics():
    rates = rare_rates(1, 1)
    table = vicinal.autocorrelation(rates, MAP, ["moran", "geary"], 0, population=PEOPLE)
    assert set(crosscheck(Dataset.of(rates), MAP, table, "row")["quantity"]) == {"statistic", "p_normal"}


@pytest.mark.parametrize("banding", [size_bands, narrow_bands])
@given(sizes=st.lists(st.integers(0, 30) | st.just(np.nan), min_size=1, max_size=80))
def test_bands_rise_with_size_and_leave_unknown_sizes_alone(banding, sizes):
    sizes = np.array(sizes, dtype=float)
    bands, known = banding(sizes), ~np.isnan(sizes)
    assert np.bincount(bands).all()
    assert (np.bincount(bands)[bands[~known]] == 1).all()
    assert (np.diff(bands[known][sizes[known].argsort()]) >= 0).all()
    assert (banding(sizes[::-1])[::-1] == bands)[known].all()


def arrangements(bands):
    members = [np.flatnonzero(bands == band) for band in range(bands.max() + 1)]
    orders = np.array([np.concatenate(parts) for parts in product(*map(permutations, members))])
    return orders[:, np.concatenate(members).argsort()]


@pytest.mark.parametrize("lengths", [(7,), (5, 4), (4, 3, 2, 1)])
@pytest.mark.parametrize("test", ["moran", "geary", "getis_ord"])
def test_moments_are_those_of_all_arrangements(lengths, test):
    rng, n = np.random.default_rng(1), sum(lengths)
    bands, values = rng.permutation(np.repeat(range(len(lengths)), lengths)), rng.lognormal(size=n)
    weights = scattered(n, k=3).standardised("row")
    x, w = values[arrangements(bands)], weights.toarray()
    d = x - values.mean()
    statistics = {
        "moran": (d @ w * d).sum(1) / (d * d).sum(1),
        "geary": (n - 1) * (w * (x[:, None] - x[..., None]) ** 2).sum((1, 2)) / (2 * n * (d * d).sum(1)),
        "getis_ord": (x @ w * x).sum(1) / (values.sum() ** 2 - values @ values),
    }[test]
    ours = BandedMoments(weight_sums(weights), bands).null(test, values)
    assert ours == pytest.approx((statistics.mean(), statistics.std()), rel=1e-9)


def test_arrangements_within_bands_are_uniform():
    bands = np.array([0, 1, 0, 2, 1, 0, 1, 0])
    shuffles = Shuffles.draw(8, 3, bands)
    orders = shuffles.orders(np.arange(1, 20_001) * shuffles.turns + 1)
    seen, counts = np.unique(orders, axis=0, return_counts=True)
    assert seen.tolist() == sorted(arrangements(bands).tolist())
    assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("n", [9, 600, 9000])
def test_the_vectorised_sums_keep_to_the_bands(n):
    rng = np.random.default_rng(n)
    bands = size_bands(pd.Series(rng.random(n)).mask(rng.random(n) < 0.05).to_numpy())
    links = Links(rng.integers(n, size=3 * n), rng.integers(n + 1, size=3 * n), rng.random(3 * n))
    values, shuffles = rng.standard_normal(n + 1), Shuffles.draw(n, 1, bands)
    numbers = np.append(shuffles.observed, shuffles.numbers(17, 200))
    orders = shuffles.orders(numbers)
    assert (orders[0] == np.arange(n)).all()
    assert (bands[orders] == bands).all()
    exact = [links.terms(values[np.append(order, n)]).sum() for order in orders]
    assert shuffles.sums(shuffles.seat(links), values, numbers) == pytest.approx(exact, abs=1e-5 * n**0.5)
