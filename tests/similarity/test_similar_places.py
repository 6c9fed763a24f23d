import numpy as np
import pandas as pd
import pytest
from scipy.linalg import fractional_matrix_power
from scipy.spatial.distance import cdist, pdist

import vicinal
from vicinal.analyses.similar.run import run
from vicinal.data.joint import joint_variables
from vicinal.similarity.metric import coordinates
from vicinal.similarity.search import nearest


def correlated(n, p, seed=0):
    rng = np.random.default_rng(seed)
    values = 20 + rng.normal(size=(n, 1)) + rng.normal(size=(n, p))
    return pd.DataFrame(values, [f"u{at:04d}" for at in range(n)]).add_prefix("v")


def lists(data):
    return vicinal.similar_places(data)["similar_id"].to_numpy().reshape(-1, 5)


@pytest.mark.parametrize(("n", "p", "levels"), [(1500, 1, 9), (1500, 3, 4), (1500, 14, 99), (129, 250, 2)])
def test_the_search_is_brute_force_with_ties_to_the_earliest(n, p, levels):
    rng = np.random.default_rng(p)
    points = rng.integers(levels, size=(n, p)).astype(float)
    asking, offered = rng.random((2, n)) < [[0.95], [0.8]]
    distances = np.where(offered & ~np.eye(n, dtype=bool), cdist(points, points), np.inf)
    found = nearest(points, 5, asking, offered)
    np.testing.assert_array_equal(found.rows[asking], distances.argsort(kind="stable")[asking, :5])
    np.testing.assert_allclose(found.distances[asking], np.sort(distances)[asking, :5])
    assert found.exact.all()
    assert (found.rows[~asking] == -1).all()


@pytest.mark.parametrize(("limit", "value"), [("MOST_LEAVES", 2), ("MOST_BOXES", 16), ("PROOF_SCANS", 0)])
def test_a_search_that_is_cut_short_says_where(limit, value, monkeypatch):
    monkeypatch.setattr(f"vicinal.similarity.search.{limit}", value)
    points, everyone = np.random.default_rng(0).normal(size=(3000, 4)), np.ones(3000, bool)
    found = nearest(points, 5, everyone, everyone)
    right = (found.rows == cdist(points, points).argsort()[:, 1:6]).all(axis=1)
    assert right[found.exact].all()
    assert found.exact.any()
    assert not right.all()


def test_the_metric_is_a_power_of_the_cleaned_correlations():
    data = correlated(200, 4)
    cleaned = vicinal.clean_covariance(data)
    kept = data.drop(cleaned.left_out["id"])
    tamed = 2 * np.arcsinh((data - kept.mean()) / kept.std() / 2)
    weights = fractional_matrix_power(cleaned.correlation, -0.5)
    expected = pdist(tamed, "mahalanobis", VI=weights / np.trace(weights @ cleaned.correlation))
    np.testing.assert_allclose(pdist(coordinates(data)), expected, rtol=0.01)


def test_row_order_changes_nothing_and_duplicates_come_first():
    data = correlated(300, 3).round(1)
    data.iloc[200] = data.iloc[7]
    table = vicinal.similar_places(data)
    pd.testing.assert_frame_equal(table, vicinal.similar_places(data.sample(frac=1, random_state=0)))
    assert table.iloc[35].tolist() == ["u0007", "u0200", 1, 0, "", ""]


@pytest.mark.parametrize("factor", [10, 1e200])
def test_one_wrong_cell_leaves_other_lists_alone_and_is_the_difference(factor):
    data = correlated(500, 6)
    before = lists(data)
    data.iloc[3, 2] *= factor
    assert np.mean([len({*a} & {*b}) for a, b in zip(before, lists(data), strict=True)]) > 4.9
    pairs = vicinal.similar_places(data).query("id == 'u0003'")
    row = vicinal.similar_places(data, differences=True).query("id == 'u0003'").iloc[0]
    assert set(pairs["differs_most"]) == {"v2"}
    assert row[["variable", "value"]].tolist() == ["v2", data.iloc[3, 2]]
    assert row["similar_value"] == data.loc[pairs["similar_id"], "v2"].median()


def test_a_place_with_gaps_is_matched_on_the_rest_or_gets_a_reason():
    data = correlated(200, 12)
    data.iloc[0] = data.iloc[50]
    data.iloc[0, 0] = data.iloc[1, :7] = np.nan
    table = vicinal.similar_places(data)
    assert table.iloc[0][["similar_id", "differs_most", "reason"]].tolist() == ["u0050", "", "incomplete"]
    assert table.query("id == 'u0001'")["reason"].tolist() == ["missing"]
    assert not table["similar_id"].isin(["u0000", "u0001"]).any()


@pytest.mark.parametrize(("n", "p"), [(50, 1), (100, 250), (4, 1)])
def test_any_shape_gives_lists(n, p):
    table = vicinal.similar_places(correlated(n, p))
    assert len(table) == n * min(5, n - 1)
    assert np.isfinite(table["distance"]).all()


def test_chance_in_small_counts_or_within_margins_is_no_difference():
    rng, data = np.random.default_rng(0), correlated(1000, 12)
    bases = pd.DataFrame({"v0": rng.lognormal(5, 1, 1000).round() + 5}, data.index)
    data["v0"] = 100 * rng.binomial(bases["v0"].astype(int), 0.03) / bases["v0"]
    share = pd.DataFrame({"model": "share", "scale": 100}, index=["v0"])
    known = vicinal.Dataset.of(data, bases=bases, variables=share, errors=data[["v1"]] * 0 + 1)
    plain, allowed = (
        vicinal.similar_places(it, differences=True)["variable"].isin(["v0", "v1"]).sum()
        for it in (data, known)
    )
    assert plain > 100
    assert allowed <= 5


@pytest.mark.parametrize(
    ("data", "reason"), [(correlated(20, 2) * 0, "constant"), (correlated(2, 1), "too_few_units")]
)
def test_unusable_data_are_an_error_in_the_library_and_a_reason_in_a_run(data, reason):
    with pytest.raises(vicinal.InputError):
        vicinal.similar_places(data)
    dataset = vicinal.Dataset.of(data)
    assert run(dataset, joint_variables(dataset))["similar"]["reason"].tolist() == [reason] * len(data)


@pytest.mark.parametrize("k", [0, 101, 2.5, True])
def test_a_wrong_k_is_refused(k):
    with pytest.raises(vicinal.InputError, match="from 1 to 100"):
        vicinal.similar_places(correlated(20, 2), k)
