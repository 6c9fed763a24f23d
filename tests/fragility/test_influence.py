import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.fragility import dense_p, dense_test, field, scattered

import vicinal
from vicinal.dependence.options import CLASSIC_TESTS
from vicinal.weights.adjacency import Adjacency


def assert_matches_recomputation(values, graph, test, shifts, style="row", gaussian=False):
    assumption = "normality" if gaussian else "randomisation"
    table = vicinal.influence(values, graph, test, shifts, style=style, assumption=assumption)
    links, expected = graph.matrix.toarray(), []
    for row in table.itertuples():
        other = values.to_numpy(copy=True)
        other[values.index.get_loc(row.id)] = row.value
        expected.append(dense_test(other, links, test, style, gaussian))
    np.testing.assert_allclose(table[["statistic", "z_score"]], expected, rtol=1e-6, atol=1e-7)


@pytest.mark.parametrize("test", CLASSIC_TESTS)
@pytest.mark.parametrize(("k", "style"), [(None, "row"), (3, "row"), (3, "binary"), (None, "global")])
def test_updates_match_recomputation(test, k, style):
    graph = scattered(24, k=k)
    values = field(graph, 0.5)
    values.iloc[3] = np.nan
    assert_matches_recomputation(values, graph, test, [-2.5, 0, 0.3, 40], style)


@pytest.mark.parametrize("test", ["moran", "geary"])
def test_updates_under_normality(test):
    graph = scattered(20)
    assert_matches_recomputation(field(graph, 0.5), graph, test, [-2.5, 40], gaussian=True)


@given(st.lists(st.integers(0, 4), min_size=12, max_size=12), st.sampled_from([None, 2]))
def test_rank_updates_are_exact_with_ties(levels, k):
    graph = scattered(14, k=k)
    values = pd.Series([1.0, 2.0, *levels], graph.ids)
    values.iloc[-1] = 3.0
    assert_matches_recomputation(values, graph, "rank_moran", [-5, -1, -0.5, 0, 1, 2, 2.5])


@pytest.mark.parametrize("test", ["moran", "geary", "rank_moran"])
def test_correcting_a_value_that_dwarfs_the_rest_keeps_its_digits(test):
    graph = scattered(30)
    values = field(graph, 0.6).round(2) * 100
    wrong = values.copy()
    wrong.iloc[4] -= 666_666_666_666
    row = vicinal.influence(wrong, graph, test, [666_666_666_666], units=[values.index[4]]).iloc[0]
    assert row.z_score == pytest.approx(dense_test(values, graph.matrix.toarray(), test)[1], rel=1e-6)


def test_influence_is_n_times_the_change_in_p():
    graph = scattered(30)
    values, links = field(graph, 0.2), graph.matrix.toarray()
    row = vicinal.influence(values, graph, shifts=3, units="u00007", alternative="two-sided").iloc[0]
    after = dense_p(values.mask(values.index == "u00007", row.value), links, "moran", "two-sided")
    assert row.influence == pytest.approx(30 * (after - dense_p(values, links, "moran", "two-sided")))


@pytest.mark.parametrize("k", [None, 4])
def test_limits_have_their_closed_form(k):
    graph, n = scattered(40, k=k), 40
    weights = graph.standardised("row").toarray()
    totals = weights.sum(axis=0) + weights.sum(axis=1)
    for limit in (np.inf, -np.inf):
        table = vicinal.influence(field(graph, 0.5), graph, shifts=[limit])
        np.testing.assert_allclose(table["statistic"], (1 - totals) / (n - 1), atol=1e-12)
        np.testing.assert_allclose(table["z_score"], (totals.mean() - totals) / totals.std(), atol=1e-9)


def test_the_limit_on_a_ring_depends_on_the_data():
    units = np.arange(30)
    ring = Adjacency.from_pairs(pd.Index(units), units, np.roll(units, 1))
    values = field(ring, 0.5)
    limit = vicinal.influence(values, ring, shifts=[np.inf], units=[3])["z_score"].item()
    far = dense_test(values.mask(units == 3, 1e4), ring.matrix.toarray(), "moran")[1]
    assert limit == pytest.approx(far, abs=2e-3)


def test_g_is_undefined_for_negative_values():
    graph = scattered(20)
    table = vicinal.influence(field(graph, 0.5), graph, "getis_ord")
    assert (table["p_value"].isna() == (table["value"] < 0)).all()


@pytest.mark.parametrize("test", ["mm", "dray_positive"])
def test_other_tests_are_run_again(test):
    graph = scattered(60)
    values = field(graph, 0.3)
    table = vicinal.influence(values, graph, test, shifts=[0, 25], permutations=49)
    assert table["id"].nunique() == 10
    assert (table.loc[table["shift"] == 0, "influence"] == 0).all()
    row = table.iloc[-1]
    again = vicinal.autocorrelation(values.mask(values.index == row.id, row.value), graph, test, 49).iloc[0]
    assert (row.statistic, row.p_value) == (again.statistic, again.p_permutation)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "moron"}, "Did you mean 'moran'"),
        ({"units": ["nowhere"]}, "'nowhere'"),
        ({"units": []}, "`units` is empty"),
        ({"shifts": ["far"]}, "`shifts` must be"),
        ({"assumption": "normal"}, "'normality'"),
        ({"test": "mm", "permutations": 0}, "`permutations` above 0"),
    ],
)
def test_bad_options_are_named(options, message):
    graph = scattered(10)
    with pytest.raises(vicinal.InputError, match=message):
        vicinal.influence(field(graph, 0), graph, **options)


def test_a_constant_has_no_influence():
    graph = scattered(10)
    with pytest.raises(vicinal.InputError, match="constant"):
        vicinal.influence(pd.Series(1.0, graph.ids), graph)
