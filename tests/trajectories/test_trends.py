"""Slopes, spots through time, changes and gaps: against peers, planted truths and noise."""

import esda
import numpy as np
import pandas as pd
import pymannkendall
import pytest
from libpysal.weights import W, lat2W
from scipy import stats

import vicinal
from vicinal.analyses.hot_spots.run import run as hot_spots
from vicinal.data.dataset import Dataset
from vicinal.dependence.tables import dependence_tables
from vicinal.trajectories.spots import spot_scores
from vicinal.weights.adjacency import Adjacency

SIDE, N = 20, 400
YEARS = np.arange(2011, 2021)
AGE = (YEARS - YEARS[0])[:, None]
ROOK = lat2W(SIDE, SIDE)
QUEEN = Adjacency.from_graph(lat2W(SIDE, SIDE, rook=False), pd.RangeIndex(N))
ROW, COLUMN = np.divmod(np.arange(N), SIDE)
SIZES = pd.Series(100 * np.exp(COLUMN / 4))
PATCH, CORE = (np.maximum(abs(ROW - 9), abs(COLUMN - 12)) <= reach for reach in (2, 1))
PATTERN = 0.3 * np.sin(ROW / 3) * np.cos(COLUMN / 3)
MOVING = ["pulling_away", "falling_behind"]
MOVED = ["new_hot", "new_cold", "fading_hot", "fading_cold"]


def noise(seed, memory=0.0):
    walk = np.random.default_rng(seed).normal(0, 0.02, (len(YEARS), N))
    walk[0] /= np.sqrt(1 - memory**2) if memory < 1 else 1
    for year in range(1, len(YEARS)):
        walk[year] += memory * walk[year - 1]
    return walk * np.sqrt(0.5 + 300 / SIZES.to_numpy())


def panel(values, years=YEARS):
    return pd.DataFrame(values, years).stack()


def inflated(logs):
    return 100 * np.exp(logs + 0.05 * AGE)


def trends(values, years=YEARS):
    return vicinal.trends(panel(values, years), QUEEN, SIZES)


def with_breaks(values, year, broken):
    flags = pd.DataFrame({"value": np.where(broken, "break", "")})
    datasets = [
        {**vars(Dataset.of(pd.Series(row), SIZES)), "period": str(own)}
        | ({"flags": flags} if own == year else {})
        for own, row in zip(YEARS, values, strict=True)
    ]
    return Dataset(**datasets[-1] | {"earlier": tuple(Dataset(**it) for it in datasets[:-1])})


def test_slopes_are_sens_and_the_neighbours_their_median():
    values = inflated(noise(1))
    values[3, ::7] = np.nan
    table = vicinal.trends(panel(values), ROOK)
    theirs = np.array([pymannkendall.sens_slope(series).slope for series in values.T])
    np.testing.assert_allclose(table["slope"], theirs)
    np.testing.assert_allclose(
        table["neighbours_slope"], [np.median(theirs[ROOK.neighbors[i]]) for i in range(N)]
    )


def test_uneven_quarters_give_slopes_per_year():
    values, times = inflated(noise(2))[:5], [2019, 2019.25, 2020.5, 2020.75, 2024]
    table = trends(values, ["2019-Q1", "2019-Q2", "2020-Q3", "2020-Q4", "2024-Q1"])
    np.testing.assert_allclose(
        table["slope"][:20], [stats.theilslopes(it, times).slope for it in values.T[:20]]
    )


def test_a_periods_scores_are_esdas_gi_star_of_the_ranks():
    values = PATTERN + noise(3)[0]
    rook = Adjacency.from_graph(ROOK, pd.RangeIndex(N))
    theirs = esda.G_Local(stats.rankdata(values), lat2W(SIDE, SIDE), "B", 0, star=True).Zs
    np.testing.assert_allclose(spot_scores(values[None], rook, np.zeros(N, int))[0], theirs, atol=1e-9)


def test_todays_spots_are_those_of_hot_spots_csv():
    values = inflated(PATTERN + noise(4))
    clusters = dependence_tables(Dataset.of(pd.Series(values[-1]), SIZES), QUEEN, tests=[])["local_moran"]
    spots = hot_spots(clusters, QUEEN)["hot_spots"]["rank_spot"]
    classes = trends(values)["hot_spot_trend"].replace("fading.*", "none", regex=True)
    assert classes.str.split("_").str[-1].tolist() == spots.tolist()
    assert set(spots) == {"hot", "cold", "none"}


@pytest.mark.parametrize("memory", [0, 0.7, 1])
def test_noise_on_a_fixed_pattern_seldom_shows_a_trend_or_a_new_spot(memory):
    tables = [trends(inflated(PATTERN + noise(seed, memory))) for seed in range(20)]
    assert sum(it["trend"].isin(MOVING).any() for it in tables) <= 3
    assert sum(it["hot_spot_trend"].isin(MOVED).any() for it in tables) <= 3
    assert all((it["hot_spot_trend"] == "lasting_hot").any() for it in tables)


@pytest.mark.parametrize("scale", ["ratio", "difference"])
def test_planted_places_are_found_under_either_kind_of_shared_shift(scale):
    logs = PATTERN + noise(5, 0.5)
    logs[:, [15, 215]] += AGE * [0.04, -0.04]
    values = inflated(logs) if scale == "ratio" else 100 * np.exp(PATTERN) + 100 * (logs - PATTERN) + 20 * AGE
    table = trends(values)
    assert table["trend"][table["trend"] != "none"].to_dict() == {15: "pulling_away", 215: "falling_behind"}
    assert table["relative_slope"][15] == pytest.approx(4, abs=0.7)
    assert vicinal.convergence(panel(values), QUEEN)["scale"].item() == scale


@pytest.mark.parametrize("year", [0, 4, -1])
def test_a_wrong_cell_makes_no_trend_and_no_new_spot(year):
    values = inflated(PATTERN + noise(6))
    values[year, 105] *= 1000
    table = trends(values)
    assert set(table["trend"]) == {"none"}
    assert not table["hot_spot_trend"].isin(MOVED).any()


@pytest.mark.parametrize(("side", "sign"), [("hot", 1), ("cold", -1)])
@pytest.mark.parametrize(("age", "when"), [("new", AGE == 9), ("lasting", AGE >= 0), ("fading", AGE < 6)])
def test_a_planted_spot_gets_its_class(side, sign, age, when):
    table = trends(inflated(noise(7) + sign * PATCH * when))
    assert set(table["hot_spot_trend"][CORE]) == {f"{age}_{side}"}


def test_a_new_spot_is_found_among_shocks_that_neighbours_share():
    weights, shocks = QUEEN.standardised("row"), noise(14).T
    table = trends(inflated(5 * (weights @ (weights @ shocks)).T + PATCH * (AGE == 9)))
    assert set(table["hot_spot_trend"][CORE]) == {"new_hot"}


def test_nothing_is_compared_across_a_break():
    values = 100 + 2.0 * AGE + noise(8)
    values[5:, PATCH] += 50
    dataset = with_breaks(values, YEARS[5], PATCH)
    table = vicinal.trends(dataset, QUEEN)
    np.testing.assert_allclose(table["slope"], 2, atol=0.1)
    assert table["has_break"].tolist() == PATCH.tolist()
    assert set(table["trend"][PATCH]) == {"none"}
    assert set(table["hot_spot_trend"][CORE]) == {"hot"}
    assert vicinal.change_clusters(dataset, QUEEN).groupby("span")["n"].max().tolist() == [N, N - PATCH.sum()]
    assert vicinal.convergence(dataset, QUEEN)["n"].item() == N - PATCH.sum()


@pytest.mark.parametrize(("year", "reason"), [(2016, ""), (2020, "break")])
def test_the_span_starts_at_a_break_that_most_places_have(year, reason):
    row = vicinal.convergence(with_breaks(inflated(noise(9)), year, ROW > 3), QUEEN).iloc[0]
    assert (row["start"], row["reason"]) == (str(year), reason)


def test_gaps_and_islands_get_a_result_or_a_reason():
    values = inflated(noise(10))
    values[:, 30], values[1:, 31], values[3:, 32], values[4, 33] = np.nan, np.nan, np.nan, np.nan
    graph = W(
        {i: [j for j in near if 34 not in (i, j)] for i, near in ROOK.neighbors.items()},
        silence_warnings=True,
    )
    table = vicinal.trends(panel(values), graph).iloc[30:35]
    assert table["reason"].tolist() == ["missing", "too_few_periods", "too_few_periods", "", "island"]
    assert table["slope"].notna().tolist() == [False, False, True, True, True]
    assert table["trend"].tolist() == ["not_tested"] * 3 + ["none"] * 2
    assert table["hot_spot_trend"].tolist() == ["not_tested"] * 3 + ["none", "not_tested"]


@pytest.mark.parametrize(
    "values",
    [
        noise(11)[:1],
        noise(11)[:2],
        np.full((10, N), np.nan),
        np.zeros((10, N)),
        np.ones((10, N)),
        inflated(PATTERN),
        PATTERN + 0.1 * AGE,
        np.where(np.arange(N) < 5, noise(11), np.nan),
        np.random.default_rng(11).poisson(0.02, (10, N)),
    ],
)
def test_bare_or_exact_panels_yield_no_finding(values):
    data = panel(values, YEARS[: len(values)])
    table = vicinal.trends(data, QUEEN, SIZES)
    assert not table["trend"].isin(MOVING).any()
    assert not table["hot_spot_trend"].isin(MOVED).any()
    assert (table["reason"][table["trend"] == "not_tested"] != "").all()
    changes, whole = vicinal.change_clusters(data, QUEEN), vicinal.convergence(data, QUEEN).iloc[0]
    assert "clustered" not in set(changes["verdict"])
    assert (changes["reason"][changes["verdict"] == "not_tested"] != "").all()
    assert {whole["gap"], whole["clustering"]} <= {"none", "not_tested"}
    assert whole["reason"] or "not_tested" not in (whole["gap"], whole["clustering"])


def test_the_moran_of_changes_is_esdas():
    values = inflated(noise(12) + PATTERN * np.minimum(AGE, 8) / 8)
    table = vicinal.change_clusters(panel(values), ROOK).set_index(["span", "test"])
    for span, start in (("last", -2), ("whole", 0)):
        change = np.log(values[-1] / values[start])
        for test, tested in (("moran", change), ("rank_moran", stats.rankdata(change))):
            theirs = esda.Moran(tested, lat2W(SIDE, SIDE), permutations=0).I
            assert table["statistic"][span, test] == pytest.approx(theirs)
    assert table["verdict"].tolist() == ["no_evidence"] * 3 + ["clustered"] * 3


@pytest.mark.parametrize(("order", "growth"), [(1, "grew"), (-1, "shrank")])
def test_a_pattern_that_deepens_widens_the_gap_and_the_clustering(order, growth):
    values = inflated(noise(13) + PATTERN * AGE[::order] / 9)
    row = vicinal.convergence(panel(values), ROOK).iloc[0]
    low, high = np.quantile(values[-1], [0.1, 0.9])
    assert (row["gap"], row["clustering"]) == (growth, growth)
    assert row["gap_end"] == pytest.approx(high / low if row["scale"] == "ratio" else high - low, rel=1e-4)
    theirs = esda.Moran(stats.rankdata(values[0]), lat2W(SIDE, SIDE), permutations=0).I
    assert row["clustering_start"] == pytest.approx(theirs)


def test_steady_noise_seldom_changes_the_gap_or_the_clustering():
    rows = pd.concat(
        vicinal.convergence(panel(inflated(PATTERN + noise(seed, 0.7))), QUEEN) for seed in range(60)
    )
    assert ((rows[["gap", "clustering"]] != "none").sum() <= 7).all()
