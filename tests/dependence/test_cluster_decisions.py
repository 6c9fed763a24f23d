"""Local clusters are decided by the map: not by the sizes of places, the seed or one wrong cell."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from support.lattices import autoregressive, frame, from_dense, triangulated

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.conditional import BandedLinks, lag_tests
from vicinal.dependence.options import Options
from vicinal.dependence.rates import adjusted_values
from vicinal.dependence.spots import hot_spots
from vicinal.dependence.tables import dependence_tables

MAP = triangulated(400)
FIELD = autoregressive(MAP, 0.95, variables=2).apply(lambda column: (column - column.mean()) / column.std())
PEOPLE = (5000 * np.exp(1.4 * FIELD["v001"])).round()


def found(table, column="cluster"):
    return table[column].str.contains("-")


def test_draws_within_bands_agree_with_all_arrangements():
    rng = np.random.default_rng(3)
    bands, values = np.array([0, 1, 0, 1, 0, 1, 0, 2]), rng.lognormal(size=8)
    dense = rng.choice([0, 0, 1, 1, 2.5], (8, 8)) * (1 - np.eye(8))
    dense[0, 1:] = 1  # takes whole bands
    weights = from_dense(dense).standardised("row")
    orders = np.array([order for order in permutations(range(8)) if (bands[[*order]] == bands).all()])
    exact = []
    for unit, row in enumerate(weights.toarray()):
        excess = values[orders[orders[:, unit] == unit]] @ row - values @ row
        exact.append(min(1, 2 * (excess > -1e-12).mean(), 2 * (excess < 1e-12).mean()))
    links = BandedLinks.of(weights, bands)
    drawn = [
        lag_tests(values, np.zeros(8, bool), weights, links, Options(permutations=999, seed=seed)).p
        for seed in range(60)
    ]
    assert min(exact) < 0.5
    np.testing.assert_allclose(np.mean(drawn, axis=0), exact, atol=0.03)


@pytest.mark.parametrize("declared", [False, True])
def test_rare_events_at_one_rate_have_hardly_any_clusters(declared):
    medians = np.repeat([0.1, 0.3, 1, 3], 15)
    counts = frame(MAP, np.random.default_rng(0).poisson(np.outer(PEOPLE / PEOPLE.median(), medians)))
    bases = pd.DataFrame(dict.fromkeys(counts, PEOPLE))
    rates = counts / bases
    tested = adjusted_values(rates, counts, bases, dict.fromkeys(counts, "events")) if declared else rates
    sized = cluster_table(tested, MAP, Options(), rank=True, sizes=bases, plain=rates)
    blind = vicinal.local_moran(tested, MAP, rank=True)
    assert found(sized).groupby(sized["variable"]).any().mean() <= 0.07
    assert found(blind).groupby(blind["variable"]).any().mean() > 0.2


def test_a_patch_of_raised_risk_is_found_among_small_counts():
    patch = (MAP.matrix @ MAP.matrix @ MAP.matrix)[[0]].toarray()[0] > 0
    rates = np.random.default_rng(0).poisson(PEOPLE / 500 * np.where(patch, 4, 1)) / PEOPLE
    high = vicinal.local_moran(rates, MAP, rank=True, population=PEOPLE)["cluster"].to_numpy() == "high-high"
    assert high[patch].mean() > 0.4
    assert high[~patch].mean() < 0.05


def test_an_indicator_that_follows_size_keeps_its_cities():
    density = PEOPLE * np.random.default_rng(0).lognormal(0, 0.5, 400)
    table = vicinal.local_moran(density, MAP, rank=True, population=PEOPLE)
    assert table.equals(vicinal.local_moran(density, MAP, rank=True))
    assert (table["cluster"].to_numpy()[PEOPLE.quantile(0.95) < PEOPLE] == "high-high").mean() > 0.7


def test_a_run_uses_the_sizes_as_the_library_does():
    rates = (np.random.default_rng(0).poisson(PEOPLE / 5000) / PEOPLE).to_frame("rate")
    table = dependence_tables(Dataset.of(rates, PEOPLE), MAP, tests=[])["local_moran"]
    assert table["rank_p_value"].equals(
        vicinal.local_moran(rates, MAP, rank=True, population=PEOPLE)["p_value"]
    )


def test_seeds_differ_only_where_places_are_marked_borderline():
    data = autoregressive(MAP, 0.8)
    tables = [vicinal.local_moran(data, MAP, seed=seed) for seed in range(8)]
    labels, marked = (
        np.array([found(table) for table in tables]),
        np.array([table["borderline"] for table in tables]),
    )
    usual = labels.mean(axis=0) > 0.5
    assert usual.sum() > 30
    assert not ((labels != usual) & ~marked).any()
    assert 0 < marked.sum() < 0.25 * labels.sum()


def test_too_few_shuffles_are_not_taken_for_no_cluster():
    with pytest.warns(UserWarning, match="cannot discover"):
        table = cluster_table(FIELD, MAP, Options(permutations=19), beside_ranks=True)
    spots = hot_spots(table, MAP)
    assert (table[["cluster", "rank_cluster"]] == "not_tested").all(axis=None)
    assert (spots[["spot", "rank_spot"]] == "not_tested").all(axis=None)
    assert set(table["reason"]) == set(spots["reason"]) == {"too_few_permutations"}


def test_few_shuffles_keep_what_they_find_and_mark_the_rest():
    with pytest.warns(UserWarning, match="cannot discover"):
        few = vicinal.local_moran(FIELD, MAP, permutations=999)
    full = vicinal.local_moran(FIELD, MAP)
    assert few["permutations"].max() == 999
    assert (few["reason"] == "").all()
    assert few["borderline"][few["cluster"] != full["cluster"]].all()
    assert few["borderline"].sum() > 2 * full["borderline"].sum()
