"""Survey estimates: nothing is found that their margins of error explain, and the rest still is."""

from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from libpysal.weights import lat2W
from scipy.sparse import csr_array
from scipy.stats import norm, spearmanr, t

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.dependence.estimates import Estimates, estimates_in
from vicinal.dependence.sizes import implied_sizes, size_frame
from vicinal.errors import InputError
from vicinal.noise.null import null_check
from vicinal.noise.tables import noise_table
from vicinal.weights.adjacency import Adjacency

SIDE = 20
N, PLACE = SIDE**2, 210
X, Y = np.divmod(np.arange(N), SIDE)
PLACES, GRAPH = gpd.GeoSeries.from_xy(1000 * X, 1000 * Y), lat2W(SIDE, SIDE)
POPULATION = pd.Series(np.geomspace(100, 100_000, N))


def estimates(seed, errors):
    return pd.Series(50 + errors * np.random.default_rng(seed).standard_normal(N), name="v")


def uneven(seed):
    """A few places, whatever their size, have ten times the usual error."""
    return pd.Series(np.where(np.random.default_rng(seed + 100).random(N) < 0.03, 5.0, 0.5))


def checks(dataset, flagged=()):
    outliers = pd.DataFrame(
        {"id": list(flagged), "method": "conditional", "status": "outlier", "driver": "v"}
    )
    points, adjacency = pd.DataFrame({"x": X, "y": Y}, dtype=float), Adjacency.from_graph(GRAPH, dataset.ids)
    return noise_table(dataset, adjacency, points, outliers, null_check(pd.DataFrame()))


def test_noise_within_the_margins_is_no_outlier():
    def alarms(with_errors):
        tables = (
            vicinal.local_outliers(estimates(seed, uneven(seed)), PLACES, errors=with_errors(seed))
            for seed in range(10)
        )
        return sum((table["status"] == "outlier").any() for table in tables)

    assert alarms(lambda seed: None) >= 8
    assert alarms(uneven) == 0


@pytest.mark.parametrize("method", ["conditional", "chen", "harris", "filzmoser", "ssmrcd"])
def test_a_gap_is_flagged_only_beyond_its_margin(method):
    values = pd.DataFrame({"v": estimates(1, 0.5) + X, "w": estimates(2, 0.5) + Y})
    values.loc[[PLACE, 50], "v"] += 12
    errors = pd.DataFrame({"v": np.where(np.arange(N) == PLACE, 10, 0.5)})
    plain, aware = (vicinal.local_outliers(values, PLACES, method, errors=it) for it in (None, errors))
    assert plain["status"][[PLACE, 50]].tolist() == ["outlier", "outlier"]
    assert aware["status"][[PLACE, 50]].tolist() == ["ordinary", "outlier"]


def test_a_slipped_decimal_point_is_still_a_likely_error():
    values = estimates(1, uneven(1))
    values[PLACE] *= 10
    table = vicinal.local_outliers(values, PLACES, errors=uneven(1))
    assert table.index[table["likely_error"]].tolist() == [PLACE]


@pytest.mark.parametrize(("published", "times"), [(0.0, 1), (0.01, 1), (np.nan, 2)])
def test_a_tiny_or_unknown_margin_comes_from_places_of_like_size(published, times):
    errors = 30 / POPULATION**0.5
    dataset = Dataset.of(
        estimates(1, errors), POPULATION, errors=errors.mask(errors.index == PLACE, published)
    )
    assert estimates_in(dataset)["v"].variances[PLACE] == pytest.approx(
        (times * errors[PLACE]) ** 2, rel=0.05
    )


def test_exact_values_are_treated_as_without_margins():
    values = estimates(1, uneven(1))
    exact = vicinal.local_outliers(values, PLACES, errors=0 * values)
    pd.testing.assert_frame_equal(exact, vicinal.local_outliers(values, PLACES))


@pytest.mark.parametrize("method", ["conditional", "chen"])
def test_a_censored_value_is_no_outlier_and_keeps_its_rank(method):
    values = estimates(1, 0.5).mask(np.arange(N) == PLACE, 500)
    plain = Dataset.of(values)
    censored = replace(plain, flags=pd.DataFrame({"v": np.where(values == 500, "censored", "")}))
    assert vicinal.local_outliers(plain, PLACES, method).loc[PLACE, "status"] == "outlier"
    row = vicinal.local_outliers(censored, PLACES, method).loc[PLACE]
    assert (row["status"], row["reason"]) == ("not_tested", "only_a_bound")
    assert vicinal.autocorrelation(censored, GRAPH, "rank_moran", 0)["n"].item() == N


def test_without_a_population_the_margins_give_the_bands():
    """Skewed noise makes most small places low, and they lie together."""

    def verdicts(with_errors):
        found = 0
        for seed in range(20):
            sample = POPULATION / 1000
            values = pd.Series(np.random.default_rng(seed).gamma(sample) / sample)
            errors = sample**-0.5 if with_errors else None
            table = vicinal.autocorrelation(values, GRAPH, "rank_moran", 199, errors=errors)
            found += table["p_permutation"].item() <= 0.05
        return found

    assert verdicts(False) >= 10
    assert verdicts(True) <= 2
    assert (
        vicinal.autocorrelation(estimates(1, uneven(1)) + X, GRAPH, "moran", errors=uneven(1))["q_value"][0]
        < 0.01
    )


def rare_share(seed, sample):
    """Small samples often hold no case, and so show no error. Some margins are unknown."""
    rng = np.random.default_rng(seed)
    values = pd.Series(rng.gamma(rng.poisson(2 * sample)) / (2 * sample), name="v")
    return Dataset.of(values, errors=((values / sample) ** 0.5).mask(rng.random(len(sample)) < 0.02))


def test_without_a_population_a_sample_with_no_case_is_not_exact():
    for seed in range(5):
        dataset = rare_share(seed, np.geomspace(0.2, 50, N))
        variances = estimates_in(dataset)["v"].variances
        assert variances[~(dataset.errors["v"] > 0)].min() > np.median(variances)
        assert "outlier" not in set(vicinal.local_outliers(dataset, PLACES)["status"])


def test_a_rare_share_implies_its_samples_and_an_unknown_margin_none():
    sample = np.geomspace(0.5, 20, 5000)
    dataset = rare_share(1, sample)
    sizes, errors = size_frame(dataset)["v"], dataset.errors["v"]
    assert sizes.isna().equals(errors.isna())
    assert np.log(sizes / sample)[errors > 0].std() < 0.1


def test_margins_come_before_population_unless_most_are_unknown():
    values, errors = estimates(1, uneven(1)), uneven(1)
    sizes = size_frame(Dataset.of(values, POPULATION, errors=errors))["v"]
    assert sizes[errors == 5].max() < sizes[errors < 5].min()
    sizes = size_frame(Dataset.of(values, POPULATION, errors=errors.where(X < 5)))["v"]
    assert sizes.tolist() == POPULATION.tolist()


def test_implied_sizes_follow_the_sample_and_not_the_value():
    values = np.random.default_rng(1).lognormal(size=N)
    sizes = implied_sizes(values, np.sqrt(values / POPULATION.to_numpy()), 0)
    assert spearmanr(sizes, POPULATION).statistic > 0.99


def test_the_gap_in_standard_errors_is_the_textbook_one():
    one = Estimates(np.array([10.0, 2, 4, np.nan]), np.array([4.0, 1, 9, 1]), np.ones(4))
    expected, deviation = one.against(csr_array(1 - np.eye(4)))
    assert (expected[0], deviation[0]) == pytest.approx((3, norm.isf(t.sf(7 / np.sqrt(4 + (1 + 9) / 4), 20))))


@pytest.mark.parametrize("real", [0, 1, 3])
def test_the_share_that_is_chance_is_the_sampling_variance_over_the_whole(real):
    errors = pd.Series(np.linspace(0.5, 1.5, N))
    values = estimates(1, errors) + real * np.random.default_rng(2).standard_normal(N)
    # One margin is wrong, and some are unknown.
    published = errors.mask(errors.index % 50 == 1).mask(errors.index == 0, 1000)
    [row] = checks(Dataset.of(values, POPULATION, errors=published)).itertuples()
    truth = (errors**2).mean() / ((errors**2).mean() + real**2)
    assert row.check == "margin_share"
    assert row.low <= truth <= row.high
    assert row.value == pytest.approx(truth, rel=0.2)
    assert row.warning == (real == 0)


def test_a_flagged_estimate_is_tested_against_its_neighbours():
    values = pd.Series(50.0, range(N), name="v")
    values[[PLACE, 50]] += [3, 8]
    table = checks(Dataset.of(values, errors=pd.Series(1.0, range(N))), [PLACE, 50])
    rows = table[table["check"] == "outlier_margin"].set_index("id").loc[[str(PLACE), "50"]]
    assert rows["p_adjusted"].iloc[1] == pytest.approx(N * 2 * t.sf(8 / np.sqrt(1.25), 20))
    assert rows["warning"].tolist() == [True, False]


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        (pd.Series(-1.0, range(N)), "negative"),
        (pd.DataFrame({"other": np.ones(N)}), "which the data lack"),
        (pd.Series(1.0, range(5)), "not in `errors`"),
        ([1.0] * N, "indexed like the data"),
    ],
)
def test_bad_errors_are_refused(errors, message):
    with pytest.raises(InputError, match=message):
        vicinal.autocorrelation(estimates(1, 1), GRAPH, errors=errors)
