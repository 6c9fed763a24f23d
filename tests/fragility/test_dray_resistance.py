from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from support.datasets import counted
from support.fragility import changed, field, scattered

import vicinal
from vicinal.analyses.autocorrelation.run import run
from vicinal.analyses.autocorrelation.settings import Autocorrelation
from vicinal.dependence.moments import weight_sums
from vicinal.dependence.options import DRAY_TESTS
from vicinal.fragility.dray import Part

RHO = {"dray_positive": 0.85, "dray_negative": -0.95}


def retested(values, graph, test, **settings):
    table = vicinal.autocorrelation(values, graph, test, other_permutations=199, **settings)
    return table["p_permutation"].to_numpy()


def check_witnesses(found, values, graph, test, **settings):
    for row in found.summary.query("found").itertuples():
        after = changed(values, found.witnesses.query("search == @row.search"))
        assert [row.p_before, row.p_after] == [retested(x, graph, test, **settings) for x in (values, after)]
        assert (row.p_after <= 0.05) == (row.goal == "reject") != (row.p_before <= 0.05)
    for row in found.worst_case.itertuples():
        start = values.copy()
        if row.start == "rearranged":
            start[found.rearrangements["id"]] = found.rearrangements["value"].to_numpy()
        after = changed(start, found.worst_case_witnesses.query("goal == @row.goal"))
        assert [row.p_before, row.p_after] == [retested(x, graph, test, **settings) for x in (start, after)]
        assert (row.p_after <= 0.05) == (row.goal == "reject") != (row.p_before <= 0.05)


@pytest.mark.parametrize("test", DRAY_TESTS)
@pytest.mark.parametrize(
    ("patterned", "k", "settings"),
    [
        (True, None, {}),
        (False, 4, {"alternative": "two-sided", "seed": 5}),
        (True, 3, {"style": "binary", "alternative": "less"}),
    ],
)
def test_witnesses_flip_the_real_test(test, patterned, k, settings, monkeypatch):
    # The other searches number a large map's units anew, which would change the shuffles.
    monkeypatch.setattr("vicinal.fragility.subgraphs.RENUMBER_FROM", 0)
    graph = scattered(80, k=k)
    values = field(graph, RHO[test] * patterned)
    values.iloc[7] = np.nan
    found = vicinal.resistance(values, graph, tests=test, permutations=199, **settings)
    assert found.summary.query("search != 'one_value'")["found"].tolist() == [True, True]
    assert sorted(found.worst_case["goal"]) == ["accept", "reject"]
    check_witnesses(found, values, graph, test, **settings)


@pytest.mark.parametrize("test", DRAY_TESTS)
def test_witnesses_hold_within_bands_of_like_size(test):
    graph = scattered(260)
    population = pd.Series(np.random.default_rng(2).lognormal(7, 1.5, 260), graph.ids)
    values = ((field(graph, RHO[test]) - 10) * population**-0.5).rename("x")
    assert vicinal.autocorrelation(values, graph, "moran", population=population)["bands"].item() > 1
    found = vicinal.resistance(values, graph, tests=test, permutations=199, population=population)
    assert found.summary.query("search != 'one_value'")["found"].all()
    check_witnesses(found, values, graph, test, population=population)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_part_matches_dense_eigenvectors(sign):
    weights = scattered(40, k=4).standardised("row")
    centre = np.eye(40) - 1 / 40
    eigenvalues, vectors = np.linalg.eigh(centre @ (weights + weights.T).toarray() @ centre)
    dense = (vectors * np.where(sign * eigenvalues > 0, eigenvalues, 0)) @ vectors.T
    dense /= 1.01 * np.abs(eigenvalues).max()
    part = Part(weight_sums(weights), sign, probes=40)
    np.testing.assert_allclose(part.times(np.eye(40)), dense, atol=0.003)
    np.testing.assert_allclose(part.diagonal, np.diag(dense), atol=0.003)


def fewest(values, graph, test, targets, most):
    """The fewest units, up to `most`, that flip the test when they take values among `targets`."""
    rejects = retested(values, graph, test) <= 0.05
    for size in range(1, most + 1):
        maps = []
        for units, new in product(combinations(range(len(values)), size), product(targets, repeat=size)):
            maps.append(values.to_numpy().copy())
            maps[-1][list(units)] = new
        p = retested(pd.DataFrame(np.transpose(maps), values.index), graph, test)
        if (p > 0.05 if rejects else p <= 0.05).any():
            return size
    return most + 1


def beside_exhaustive_search(test, seed):
    graph = scattered(12, seed)
    values = field(graph, RHO[test] * (seed % 2), seed)
    summary = vicinal.resistance(values, graph, tests=test, permutations=199).summary.set_index("search")
    for search, targets in (("plausible", values.quantile([0, 0.5, 1])), ("removal", [np.nan])):
        yield summary.loc[search], fewest(values, graph, test, targets, 2)


@pytest.mark.parametrize("test", DRAY_TESTS)
def test_counts_are_close_to_those_of_exhaustive_search(test):
    answers = [answer for seed in range(4) for answer in beside_exhaustive_search(test, seed)]
    assert any(row.bound == "exact" for row, _ in answers)
    for row, least in answers:
        assert not row.units < least
        assert row.bound != "exact" or row.units == least
        assert least > 2 or row.units <= least + 1


def test_a_study_that_runs_drays_tests_gets_their_resistance():
    graph = scattered(60)
    values = pd.concat([field(graph, 0.85), field(graph, 0, name="flat") * 0], axis=1)
    dataset = counted(values, values[[]], [], 100, None)
    settings = Autocorrelation(tests=list(DRAY_TESTS), other_permutations=199)
    tables = run(dataset, graph, {}, settings, "row", 4, ["x", "flat"])
    rows = tables["resistance"].query("test in @DRAY_TESTS")
    assert rows.query("variable == 'flat'")["reason"].tolist() == ["constant"] * 6
    assert rows.query("variable == 'x' and search != 'one_value'")["found"].tolist() == [True] * 4
    for row in rows.query("found").itertuples():
        witness = tables["witnesses"].query("test == @row.test and search == @row.search")
        assert row.p_after == retested(changed(values["x"], witness), graph, row.test, seed=4)
    assert len(tables["worst_case"].query("test in @DRAY_TESTS and found")) == 4
