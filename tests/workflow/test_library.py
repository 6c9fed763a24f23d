"""Given a study's Dataset, the library gives the figures of its release."""

import numpy as np
import pandas as pd
import pytest

import vicinal

SHUFFLES = {"permutations": 999, "other_permutations": 99}


@pytest.fixture(scope="module")
def dataset(published):
    return vicinal.load(published.study)


def assert_same(ours, table, keys):
    ours, table = (it.set_index(keys).sort_index() for it in (ours, table))
    assert ours.index.tolist() == table.index.tolist()
    assert len(ours)
    for name in ours:
        if pd.api.types.is_numeric_dtype(ours[name]):
            np.testing.assert_allclose(
                ours[name].astype(float), table[name].astype(float), 1e-8, 1e-12, err_msg=name
            )
        else:
            assert ours[name].fillna("").tolist() == table[name].astype("str").fillna("").tolist(), name


def test_the_dataset_is_the_runs(published, dataset):
    assert_same(dataset.table().reset_index(), published.table("units"), "id")
    assert_same(dataset.variables[["label", "unit"]].reset_index(), published.table("variables"), "variable")
    links = vicinal.neighbours(dataset, style="row").adjacency.rename_axis(["id", "neighbour"])
    assert_same(links.reset_index(), published.table("neighbours"), ["id", "neighbour"])


def test_dependence(published, dataset):
    graph = vicinal.neighbours(dataset)
    tests = vicinal.autocorrelation(dataset, graph, **SHUFFLES)
    assert_same(tests, published.table("autocorrelation"), ["variable", "test"])
    with pytest.warns(UserWarning, match="cannot discover"):
        clusters = vicinal.local_moran(dataset, graph, SHUFFLES["permutations"])
    assert_same(clusters, published.table("local_moran"), ["id", "variable"])
    found = vicinal.resistance(dataset, graph, permutations=SHUFFLES["other_permutations"])
    assert_same(found.summary, published.table("resistance"), ["variable", "test", "search"])
    assert_same(found.worst_case, published.table("worst_case"), ["variable", "test", "goal"])


@pytest.mark.parametrize("method", ["conditional", "chen"])
def test_outliers(published, dataset, method):
    table = published.table("outliers").query("method == @method")
    # A release gives the global distances once, with the default detector.
    repeated = [] if method == "conditional" else ["global_distance", "global_cutoff"]
    ours = vicinal.local_outliers(dataset, method=method).drop(columns=repeated)
    assert_same(ours.reset_index(), table, "id")


@pytest.mark.parametrize("name", ["correlation", "rank_correlation", "covariance"])
def test_covariance(published, dataset, name):
    matrix = getattr(vicinal.clean_covariance(dataset), name)
    assert_same(matrix.reset_index(names="variable"), published.table(name), "variable")


def test_transforms_and_compositions_come_from_the_study(project):
    def declare(study):
        study["variables"]["seniors"]["transform"] = "none"
        study["compositions"] = {"money": ["income", "noise"]}

    project.edit(declare)
    used = vicinal.local_outliers(vicinal.load(project.study)).attrs["variables"]
    assert [row["transform"] for row in used.values()] == ["none", "log_ratio", "log_ratio"]
