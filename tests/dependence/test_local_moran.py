import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control
from support.lattices import autoregressive, frame, from_dense, triangulated

import vicinal
from vicinal.data.dataset import Dataset
from vicinal.dependence.clusters import cluster_table
from vicinal.dependence.options import Options
from vicinal.dependence.spots import hot_spots
from vicinal.dependence.tables import dependence_tables
from vicinal.weights.adjacency import Adjacency

MAP = triangulated(400)


def spots_of(data, adjacency):
    return hot_spots(cluster_table(data, adjacency, Options(), beside_ranks=True), adjacency)


def neighbours_of(adjacency, unit):
    return adjacency.matrix[[unit]].indices


@pytest.mark.parametrize(
    ("own", "around", "label"),
    [(2, 5, "high-high"), (-2, -5, "low-low"), (2, -5, "high-low"), (-2, 5, "low-high")],
)
def test_a_planted_neighbourhood_gets_its_label(own, around, label):
    unit, values = np.argmax(MAP.counts == 6), np.random.default_rng(1).standard_normal(400)
    values[unit], values[neighbours_of(MAP, unit)] = own, around
    for rank in (False, True):
        table = vicinal.local_moran(frame(MAP, values), MAP, rank=rank)
        assert table["cluster"][unit] == label
        np.testing.assert_allclose(table["q_value"], false_discovery_control(table["p_value"]))


def test_a_lone_discovery_on_a_large_map_is_paid_for_by_few_units():
    adjacency = triangulated(20_000)
    unit, values = np.argmax(adjacency.counts == 7), np.random.default_rng(2).standard_normal(20_000)
    values[neighbours_of(adjacency, unit)] = 2.3
    table = vicinal.local_moran(frame(adjacency, values), adjacency)
    assert np.flatnonzero(table["cluster"] != "none").tolist() == [unit]
    assert table["permutations"][unit] >= 2 * 20_000 / 0.05
    assert table["permutations"].mean() < 2000
    with pytest.warns(UserWarning, match="cannot discover a lone cluster"):
        few = vicinal.local_moran(frame(adjacency, values), adjacency, permutations=999)
    assert set(zip(few["cluster"], few["reason"], strict=True)) == {("not_tested", "too_few_permutations")}
    assert few["p_value"].min() == 0.002


def test_only_units_near_the_threshold_draw_on():
    adjacency = triangulated(5000)
    table = vicinal.local_moran(autoregressive(adjacency, 0.95), adjacency)
    assert (table["cluster"] != "none").mean() > 0.25
    assert table["q_value"][table["permutations"] > 29_999].between(0.025, 0.1).all()
    assert 0 < (table["permutations"] > 29_999).mean() < 0.1


def test_noise_stops_once_no_unit_can_become_a_discovery():
    adjacency = triangulated(5000)
    table = vicinal.local_moran(autoregressive(adjacency, 0, variables=5), adjacency)
    assert table.groupby("variable")["permutations"].max().median() < 2 * 5000 / 0.05


def test_local_statistics_add_up_to_the_global_one():
    data = autoregressive(MAP, 0.4)
    tables = dependence_tables(Dataset.of(data), MAP, tests=[])
    means = tables["local_moran"][["statistic", "rank_statistic"]].mean()
    assert means.tolist() == pytest.approx(tables["autocorrelation"]["statistic"].tolist())
    assert tables["local_moran"]["rank_p_value"].equals(vicinal.local_moran(data, MAP, rank=True)["p_value"])


def test_missing_units_and_islands_are_listed_and_not_tested():
    data = autoregressive(MAP, 0.4, variables=2)
    gone = neighbours_of(MAP, 0)
    data.iloc[gone, 1] = np.nan
    table = vicinal.local_moran(data, MAP)
    assert table[["id", "variable"]].equals(table[["id", "variable"]].sort_values(["id", "variable"]))
    left_out = table[table["cluster"] == "not_tested"]
    assert (left_out["variable"] == "v001").all()
    assert left_out.set_index("id")["reason"].to_dict() == {"u000000": "island"} | dict.fromkeys(
        MAP.ids[gone], "missing"
    )
    assert left_out[["statistic", "p_value", "q_value"]].isna().all(axis=None)


def test_a_unit_at_the_mean_or_next_to_everyone_is_never_a_cluster():
    star = np.roll(np.eye(9), 1, axis=1)
    star[0, 1:] = 1
    adjacency = from_dense(star)
    p = vicinal.local_moran(frame(adjacency, [1, 2, 3, 5, 9, 4, 6, 7, 8]), adjacency)["p_value"]
    assert p[0] == p[3] == 1


def test_a_wild_cell_does_not_turn_a_high_cluster_into_a_low_one():
    adjacency = triangulated(5000)
    data = autoregressive(adjacency, 0.95)
    clean = vicinal.local_moran(data, adjacency)["cluster"]
    data.iloc[0] = 1e9
    clusters, spots = vicinal.local_moran(data, adjacency)["cluster"], spots_of(data, adjacency)["spot"]
    assert (clean == "high-high").sum() > 300
    assert "low-low" not in set(clusters[clean == "high-high"])
    assert "cold" not in set(spots[clean == "high-high"])
    assert (clusters[clean == "low-low"] == "low-low").mean() > 0.8


def test_a_hub_does_not_multiply_memory_by_the_draws():
    ids, spokes = pd.RangeIndex(10_000), np.arange(1, 10_000)
    hub = Adjacency.from_pairs(ids, np.zeros_like(spokes), spokes)
    values = pd.Series(np.random.default_rng(0).random(10_000))
    vicinal.local_moran(values[:10], hub)  # loads the kernels
    tracemalloc.start()
    with pytest.warns(UserWarning, match="cannot discover"):
        vicinal.local_moran(values, hub, permutations=999)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 999 * len(ids)


def test_local_moran_needs_permutations():
    with pytest.raises(vicinal.InputError, match="above 0"):
        vicinal.local_moran(autoregressive(MAP, 0), MAP, permutations=0)
