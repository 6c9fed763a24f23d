import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from vicinal.dependence.options import TESTS
from vicinal.simulation import power
from vicinal.simulation.batches import run_batch
from vicinal.simulation.page import render_page
from vicinal.simulation.sites import Sites, grid_sites
from vicinal.simulation.summary import summarise
from vicinal.weights.adjacency import Adjacency

DRAWS = 20


def rejections(adjacency, design, rounds):
    """Per kind of data and test, the share of `rounds` x `DRAWS` maps rejected, and their number."""
    rng = np.random.default_rng(1)
    rows = pd.concat([power.trial(adjacency, design * DRAWS, rng) for _ in range(rounds)])
    return rows.groupby(["data", "test"])["value"].agg(["mean", "count"])


def test_permutation_tests_keep_their_level_also_with_ties():
    table = rejections(power.irregular_map(100), [("skewed", 0.0), ("rounded", 0.0), ("zeros", 0.0)], 4)
    table = table[table.index.isin(TESTS, level="test") & (table["count"] > 0)]
    assert len(table) == 3 * len(TESTS) - 4
    assert (table["mean"] * table["count"] <= binom.ppf(0.9995, table["count"], 0.05)).all()
    assert table["mean"].mean() == pytest.approx(0.05, abs=0.02)


def test_wild_values_fool_or_blind_classic_moran_but_not_ranks():
    rate = rejections(power.irregular_map(589), [("pair", 0.0), ("scattered", 0.2)], 2)["mean"]
    assert rate["pair", "moran"] > 0.9
    assert rate["pair", "rank_moran"] < 0.2
    assert rate["scattered", "moran"] < 0.4
    assert rate["scattered", "rank_moran"] > 0.65
    assert rate["scattered", "mm"] > rate["scattered", "mm_untrimmed"] + 0.2


def test_the_built_in_maps_fill_every_chart():
    summary = summarise(run_batch("power", None, 1, range(1)))
    assert set(zip(summary["map"], summary["n"], strict=True)) == {
        ("grid", 144),
        *(("irregular", n) for n in (100, 589, 3000)),
    }
    page = render_page("power", summary, seed=1)
    assert all(chart.title in page for chart in power.EXPERIMENT.charts)


def test_batches_on_a_users_map_give_the_same_rows():
    sites = grid_sites(5)
    parts = [run_batch("power", sites, 1, range(start, start + 1)) for start in (0, 1)]
    pd.testing.assert_frame_equal(run_batch("power", sites, 1, range(2)), pd.concat(parts, ignore_index=True))


def test_a_map_without_links_tests_nothing():
    points, none = grid_sites(3).points, np.empty(0, dtype=int)
    rows = power.replicate(
        Sites(points, Adjacency.from_pairs(points.index, none, none)), np.random.default_rng(1)
    )
    assert len(rows)
    assert rows["value"].isna().all()
