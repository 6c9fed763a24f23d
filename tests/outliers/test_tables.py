"""The outlier stage's tables."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.fields import grid_points, smooth_data

from vicinal.data.dataset import Dataset
from vicinal.data.joint import joint_variables
from vicinal.outliers.global_distances import global_distances
from vicinal.outliers.tables import METHODS, outlier_tables
from vicinal.robust.mcd import mcd


def run(values, **options):
    points = pd.DataFrame(grid_points(15)[: len(values)], values.index)
    dataset = Dataset.of(values)
    return outlier_tables(dataset, joint_variables(dataset), points, **options)


@pytest.fixture(scope="module")
def tables():
    values = smooth_data().assign(flat=1.0)
    values.loc["u00112", "v1"] *= 10
    values.loc["u00030", "v2"] = np.nan
    values.loc["u00031"] = np.nan
    return run(values)


def test_each_unit_has_one_row_per_method(tables):
    outliers = tables["outliers"]
    assert outliers["id"].is_monotonic_increasing
    assert outliers["method"].tolist() == list(METHODS) * 225
    for _, rows in outliers.groupby("method"):
        ranked = rows.dropna(subset="rank").sort_values("rank")
        assert ranked["rank"].tolist() == list(range(1, (rows["status"] != "not_tested").sum() + 1))
        assert ranked["status"].map(["outlier", "unusual", "ordinary"].index).is_monotonic_increasing


def test_columns_agree_with_each_other(tables):
    rows = tables["outliers"].query("method == 'conditional' and status != 'not_tested'")
    unexplained = rows[rows["posterior"] < 0.5]
    np.testing.assert_allclose(unexplained["q_value"], stats.false_discovery_control(unexplained["p_value"]))
    np.testing.assert_allclose(10 ** -rows["score"], rows["p_value"])
    assert (rows["local_distance"] > rows["local_cutoff"]).equals(rows["p_value"] < 0.01)
    assert (rows["global_distance"] > rows["global_cutoff"]).equals(rows["scope"].isin(["global", "both"]))
    assert (rows["kind"] == "").equals(rows["status"] == "ordinary")
    expected = tables["expected"].set_index("id").stack()
    assert expected[list(zip(rows["id"], rows["driver"], strict=True))].tolist() == list(
        rows["driver_expected"]
    )


def test_expected_values_are_near_the_truth_even_for_wrong_and_missing_cells(tables):
    errors = tables["expected"].set_index("id") - smooth_data()
    assert list(errors) == ["v0", "v1", "v2", "v3"]
    assert errors.loc["u00031"].isna().all()
    assert errors.loc[["u00030", "u00112"]].abs().to_numpy().max() < 1
    assert errors.std().max() < 0.5


def test_sensitivity_varies_k(tables):
    rows = tables["sensitivity"][["subject", "id", "setting", "result", "holds"]].to_numpy().tolist()
    assert rows == [["outlier", "u00112", setting, "outlier", True] for setting in ("k=8", "k=24")]


def test_an_outlier_that_needs_many_neighbours_does_not_hold_with_few():
    values = smooth_data(side=30, p=6, smoothness=0.5)
    points = pd.DataFrame(grid_points(30), values.index)
    values.iloc[::20] += np.random.default_rng(1).normal(0, 1.2, (45, 6))
    dataset = Dataset.of(values)
    sensitivity = outlier_tables(dataset, joint_variables(dataset), points, methods=[], k=4)["sensitivity"]
    holds = sensitivity.groupby("setting")["holds"].mean()
    assert holds["k=2"] < holds["k=6"]


@pytest.mark.parametrize("change", [lambda values: values[:3], lambda values: values * 0])
def test_tables_keep_their_columns_when_nothing_can_be_tested(tables, change):
    empty = run(change(smooth_data()))
    assert set(empty["outliers"].query("method == 'conditional'")["status"]) == {"not_tested"}
    for name in ("outliers", "sensitivity"):
        assert empty[name].dtypes.equals(tables[name].dtypes)


def test_global_distances_are_the_mcds_on_the_observed_cells():
    values = np.random.default_rng(1).normal(size=(200, 3)) @ np.triu(np.ones((3, 3)))
    values[0, 1] = np.nan
    scatter = mcd(values[1:])
    distance, cutoff = global_distances(values)
    np.testing.assert_allclose(distance[1:] ** 2, scatter.distances)
    seen = (values[0] - scatter.centre)[::2]
    assert distance[0] ** 2 == pytest.approx(seen @ np.linalg.solve(scatter.covariance[::2, ::2], seen))
    np.testing.assert_allclose(cutoff[:2] ** 2, stats.chi2.ppf(0.975, [2, 3]))


def test_a_gap_does_not_make_a_global_outlier_in_a_wide_table():
    values = np.random.default_rng(1).normal(size=(100, 80))
    values[0] += 2
    complete, _ = global_distances(values)
    values[:10, 0] = np.nan
    distance, cutoff = global_distances(values)
    np.testing.assert_allclose(distance[:10], complete[:10], rtol=0.05)
    assert distance[0] > cutoff[0] > np.median(distance[1:10])
