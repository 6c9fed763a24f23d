"""Noise checks against scipy, the general library and published maps."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from libpysal.graph import Graph
from scipy import stats
from support.datasets import counted
from support.maps import example

from vicinal.errors import InputError
from vicinal.noise.counts import Events, Shares, link_moments
from vicinal.noise.tables import ABSENT, noise_table
from vicinal.simulation.sites import grid_sites
from vicinal.stein import Stein, count_noise, normal_gap, null_check
from vicinal.weights.adjacency import Adjacency

SHARE = ["chance_low", "chance", "chance_high"]
PAIR = Adjacency.from_pairs(pd.RangeIndex(2), np.array([0]), np.array([1]))
NO_OUTLIERS = pd.DataFrame(columns=["id", "method", "status"])
NO_CHECKS = null_check(pd.DataFrame())


@cache
def carolina():
    counties = example("sids2").set_index("NAME").sort_index()
    return counties, Graph.build_contiguity(counties, rook=False)


def shuffled_morans(values, graph, draws=99_990):
    weights = Adjacency.from_graph(graph, values.index).standardised("row")
    z = (values - values.mean()).to_numpy()
    shuffled = np.random.default_rng(1).permuted(np.tile(z, (draws, 1)), axis=1).T
    return (shuffled * (weights @ shuffled)).sum(axis=0) / (z @ z)


def far_from_neighbours(rate, graph):
    neighbours = graph.neighbors
    residual = rate - [rate[list(neighbours[place])].median() for place in rate.index]
    z = (residual - residual.median()) / stats.median_abs_deviation(residual, scale="normal")
    return rate.index[z.abs() > 2.24]


def flagged(ids, driver="y", status="outlier"):
    return pd.DataFrame({"id": ids, "method": "conditional", "status": status, "driver": driver})


def of_counts(counts, bases, model):
    """The noise checks read counts and bases, and no values."""
    return replace(counted(counts * np.nan, bases * 0, model), counts=counts, bases=bases)


def grid_table(counts, bases, model="events", outliers=NO_OUTLIERS):
    sites = grid_sites(3, "rook")
    counts, bases = (pd.DataFrame({"y": x}, sites.points.index, dtype=float) for x in (counts, bases))
    table = noise_table(of_counts(counts, bases, model), sites.adjacency, sites.points, outliers, NO_CHECKS)
    assert list(table) == list(ABSENT)
    return table.set_index(["check", "id"])


def test_carolina_place_by_place():
    counties, graph = carolina()
    noise = count_noise(counties["SID74"], counties["BIR74"], graph)
    assert noise["too_small"].sum() == 92
    assert noise[SHARE].mean().round(2).tolist() == [0.68, 0.77, 0.88]
    columns = ["count", "neighbour_expected", "p_value"]
    assert noise.loc["Anson", columns].tolist() == pytest.approx([15, 2.44, 4.9e-6], rel=0.01)
    assert noise.loc["Swain", columns].tolist() == pytest.approx([3, 0.605, 0.105], rel=0.01)


def test_carolina_in_the_table():
    counties, graph = carolina()
    adjacency = Adjacency.from_graph(graph, counties.index)
    outliers = flagged(far_from_neighbours(counties["SID74"] / counties["BIR74"], graph), driver="deaths")
    checks = null_check(pd.DataFrame({"births": shuffled_morans(counties["BIR74"], graph)}))
    counts, bases = (counties[column].to_frame("deaths") for column in ("SID74", "BIR74"))
    points = counties.centroid.get_coordinates()

    table = noise_table(of_counts(counts, bases, "events"), adjacency, points, outliers, checks)
    rows = dict(list(table.groupby("check")))
    assert rows["too_small_total"][["value", "n", "warning"]].to_numpy().tolist() == [[92, 100, True]]
    assert len(rows["too_small"]) == 92
    assert rows["chance_share"][["low", "high", "warning"]].round(2).to_numpy().tolist() == [[0.58, 1, True]]
    assert len(rows["outlier_chance"]) == 5
    assert rows["outlier_chance"].query("not warning")["id"].tolist() == ["Anson"]
    births = rows["gaussian_p"].iloc[0]
    # Both gaps are Monte Carlo estimates, each with a standard error of about 0.015.
    assert births["gap"] == pytest.approx(0.69, abs=0.05)
    assert births["value"] == pytest.approx(0.023, abs=0.0015)
    assert births["warning"]


def georgian_noise(median, maps):
    counties = example("georgia")
    people, graph = counties["TotPop90"], Graph.build_contiguity(counties, rook=False)
    counts = np.random.default_rng(1).poisson(median * people / people.median(), (maps, len(people)))
    return [count_noise(pd.Series(count, people.index), people, graph) for count in counts]


@pytest.mark.parametrize("median", [0.1, 0.3, 1, 3, 50])
def test_rare_events_on_real_populations_are_all_chance(median):
    maps = georgian_noise(median, 100)
    assert np.mean([noise["chance"].mean() for noise in maps]) == pytest.approx(1, abs=0.06)
    assert np.mean([not noise["could_be_chance"].all() for noise in maps]) <= 0.05


def test_the_share_of_widely_varying_shares_is_that_of_repeated_draws():
    sites, rng = grid_sites(30), np.random.default_rng(1)
    trials, shares = rng.integers(30, 400, 900), 1 / (1 + np.exp(rng.normal(2.5, 1, 900)))
    counts = rng.binomial(trials, shares, (200, 900))
    links = Shares(np.nan).link(counts, trials)
    count, size = (pd.Series(column, sites.points.index) for column in (counts[0], trials))
    truth = links.var(axis=0).mean() / links.var(axis=1).mean()
    assert count_noise(count, size, sites.adjacency, "share")["chance"].mean() == pytest.approx(
        truth, abs=0.03
    )


def test_a_wrong_cell_does_not_pass_for_real_variation():
    counts = [50, 43, 58, 47, 500, 55, 41, 52, 60]
    table = grid_table(counts, 1000, outliers=flagged(["4"]))
    assert table.loc["chance_share", "value"].item() > 0.9
    assert not table.loc["outlier_chance", "warning"].item()


def test_tokyo():
    areas = example("tokyo")
    graph = Graph.build_knn(areas.centroid, 6)
    noise = count_noise(areas["db2564"], areas["eb2564"], graph)
    far = far_from_neighbours(areas["db2564"] / areas["eb2564"], graph)
    assert noise["could_be_chance"][far].agg(["sum", "size"]).tolist() == [25, 28]
    assert noise["too_small"].sum() == 22
    assert noise[SHARE].mean().round(2).tolist()[::2] == [0.57, 0.62]


def test_georgias_population_needs_a_warning_and_its_ranks_do_not():
    counties = example("georgia")
    graph, population = Graph.build_contiguity(counties, rook=False), counties["TotPop90"]
    checks = null_check(
        np.column_stack([shuffled_morans(x, graph, 40_000) for x in (population, population.rank())])
    )
    assert checks["gap"].tolist() == pytest.approx([1.45, 0.17], abs=0.08)
    assert checks["real_size"].tolist() == pytest.approx([0.032, 0.013], abs=0.002)
    assert checks["warning"].tolist() == [True, False]


@pytest.mark.parametrize("rate", [0.002, 0.3, 0.97])
@pytest.mark.parametrize("exposure", [1, 7, 60, 900, 8_000, 2_000_000])
def test_the_vectorised_laws_agree_with_the_library(rate, exposure):
    size = np.array([float(exposure)])
    for model, law in (
        (Events(rate), stats.poisson(rate * exposure)),
        (Shares(rate), stats.binom(exposure, rate)),
    ):
        stein = Stein(law)

        def link(x, model=model):
            return model.link(x, size)

        lower, upper = stein.variance_bounds(link)
        exact = stein.variance_bounds(link, h=link)[0]
        assert link_moments(model, size)[1:, 0] == pytest.approx([lower, exact, upper], rel=1e-5, abs=0)
        counts = np.arange(law.ppf(1e-12), law.isf(1e-12) + 1)
        assert link_moments(model, size)[0, 0] == pytest.approx(law.pmf(counts) @ link(counts), abs=1e-7)
        assert model.gap(size)[0] == pytest.approx(normal_gap(law), rel=1e-5)


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 1), st.floats(0, 1))
def test_p_values_are_doubled_exact_tails(size, near_size, share, near_share):
    count, near = round(size * share), round(near_size * near_share)
    laws = {
        "binomial": stats.hypergeom(size + near_size, count + near, size),
        "poisson": stats.binom(count + near, size / (size + near_size)),
    }
    for model, law in laws.items():
        p_value = count_noise([count, near], [size, near_size], PAIR, model)["p_value"]
        expected = min(1, 2 * law.cdf(count), 2 * law.sf(count - 1))
        assert p_value.tolist() == pytest.approx([expected] * 2, rel=1e-8, abs=0)


@pytest.mark.parametrize("size", [3e6, 1e10, 1e18])
def test_huge_populations_reach_the_gaussian_limit(size):
    excess = round(2 * (size / 8) ** 0.5)
    noise = count_noise([size / 2 + excess, size / 2 - excess], [size, size], PAIR, "share")
    assert noise["p_value"].tolist() == pytest.approx([2 * stats.norm.sf(2)] * 2, rel=0.005)
    assert noise[SHARE].mean().tolist() == pytest.approx([1 / 4] * 3, rel=0.005)


@pytest.mark.parametrize("model", ["poisson", "binomial"])
def test_pure_noise_is_all_chance_and_rarely_significant(model):
    sites, rng = grid_sites(60), np.random.default_rng(1)
    exposure = pd.Series(rng.integers(200, 5000, 3600), sites.points.index)
    counts = rng.poisson(0.3 * exposure) if model == "poisson" else rng.binomial(exposure, 0.3)
    noise = count_noise(pd.Series(counts, exposure.index), exposure, sites.adjacency, model)
    assert noise["chance"].mean() == pytest.approx(1, abs=0.1)
    assert 0.004 < (noise["p_value"] <= 0.01).mean() < 0.015
    assert noise["could_be_chance"].all()


def test_places_are_aligned_by_index_and_gaps_are_left_out():
    counties, graph = carolina()
    deaths = counties["SID74"].mask(counties.index == "Swain")
    noise = count_noise(deaths.sample(frac=1, random_state=1), counties["BIR74"][::-1], graph)
    without = count_noise(deaths.dropna(), counties["BIR74"].drop("Swain"), graph)
    pd.testing.assert_frame_equal(noise.drop("Swain").sort_index(), without, check_exact=True)
    assert noise.loc["Swain"].dropna().to_dict() == {"too_small": False, "could_be_chance": False}


@pytest.mark.parametrize(
    ("counts", "model", "message"),
    [
        ([1, 2], "poison", "Did you mean 'poisson'"),
        ([1, -2], "poisson", "negative for '1'"),
        ([11, 2], "binomial", "exceed their trials for '0'"),
        ([1, 2, 3], "poisson", "same index"),
    ],
)
def test_bad_counts_are_named(counts, model, message):
    with pytest.raises(InputError, match=message):
        count_noise(counts, [10, 10], PAIR, model)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("counts", "model", "reasons"),
    [
        (np.nan, "events", ["missing", "missing"]),
        (0, "events", ["constant", "constant"]),
        (10, "share", ["constant", "constant"]),
        (3, "share", ["constant", ""]),
        ([1, 5] + [np.nan] * 7, "events", ["too_few_units", ""]),
        ([1] + [np.nan] * 8, "share", ["too_few_units", ""]),
    ],
)
def test_what_cannot_be_checked_has_a_reason(counts, model, reasons):
    table = grid_table(counts, 10, model, flagged(["0", "4"], status="unusual"))
    assert table.loc[["chance_share", "too_small_total"], "reason"].tolist() == reasons
    assert (table["value"].isna() == (table["reason"] != "")).all()
    assert not table["warning"][table["reason"] != ""].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", ["events", "share"])
def test_extreme_magnitudes(model):
    table = grid_table(np.arange(1, 10) * 1e149, 1e150, model, flagged(["0"]))
    assert table["value"].tolist() == pytest.approx([0, 0, 0], abs=1e-100)


def test_only_flags_that_the_variable_drives_are_annotated_and_islands_use_their_nearest():
    outliers = pd.concat([flagged(["0"]), flagged(["4"], status="unusual"), flagged(["5"], driver="other")])
    outliers = pd.concat([outliers, flagged(["6"], status="ordinary")])
    rows = grid_table([30, np.nan, 2, np.nan, 2, 2, 2, 2, 2], 100, outliers=outliers).loc["outlier_chance"]
    assert rows[["n", "expected", "warning"]].T.to_dict("list") == {"0": [6, 2, False], "4": [2, 2, True]}


@pytest.mark.parametrize(("alternative", "sides"), [("greater", [1]), ("less", [-1]), ("two-sided", [1, -1])])
def test_the_null_check_against_scipy(alternative, sides):
    draws = 5 + 1e-3 * np.random.default_rng(1).gamma(30, size=9999)
    z = stats.zscore(draws)
    rejected = sum((side * z >= stats.norm.isf(0.05 / len(sides))).sum() for side in sides)
    row = null_check(draws, 0.05, alternative).iloc[0]
    assert row["real_size"] == rejected / 9999
    assert [row["low"], row["high"]] == pytest.approx(stats.binomtest(rejected, 9999).proportion_ci())
    assert row["kolmogorov"] == pytest.approx(stats.kstest(z, "norm").statistic)
    assert row["gap"] == pytest.approx(normal_gap(draws))


def test_draws_that_say_nothing_have_a_reason():
    draws = pd.DataFrame({"a": np.nan, "b": 0.1, "c": pd.Series(np.arange(99.0))}, range(1000))
    checks = null_check(draws)
    assert checks["reason"].tolist() == ["missing", "constant", "too_few_draws"]
    assert not checks["warning"].any()


def test_the_pipeline_imports_no_heavy_library():
    imported = "vicinal.analyses.noise.run, vicinal.noise.null, vicinal.fragility.verdicts"
    code = f"import sys, {imported}; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"sympy", "scipy.stats", "libpysal", "numba"} & set(modules.stdout.split())
