import numpy as np
import pandas as pd
import pytest
from support.fragility import analyse, dense_test, field, scattered

from vicinal.fragility.verdicts import verdicts

INFLATION = 3698 / 24
INPUTS = ["autocorrelation", "resistance", "witnesses", "sensitivity", "extremes"]


@pytest.fixture(scope="module")
def graph():
    return scattered(300)


def test_verdicts_lead_with_strength(graph):
    rhos = {"a": 0.95, "b": 0.65, "c": 0.4, "d": 0.0, "e": -0.9}
    data = pd.concat([field(graph, rho, name=name) for name, rho in rhos.items()], axis=1)
    table = analyse(data, graph)["verdicts"]
    assert table["verdict"].tolist() == ["clustered"] * 3 + ["no_evidence", "dispersed"]
    assert table["strength"].tolist()[:4] == ["strong", "moderate", "weak", "negligible"]
    assert table["tests_agree"].iloc[:4].all()
    assert table["q_is_bound"].tolist() == [True, True, True, False, True]
    assert table["changes_to_flip"].iloc[:3].is_monotonic_decreasing
    assert not table["fragile"].iloc[0]
    # The searches were for clustering, so they say nothing of a dispersed variable.
    assert np.isnan(table["changes_to_flip"].iloc[4])


def test_one_inflated_cell_blinds_classic_moran_and_is_named(graph):
    values = field(graph, 0.7)
    place = values.index[graph.counts.argmax() - 1]
    values[place] *= INFLATION
    tables = analyse(values, graph)
    verdict, culprit = tables["verdicts"].iloc[0], tables["culprits"].squeeze()
    assert verdict.verdict == verdict.robust_verdict == "clustered" != verdict.classic_verdict
    assert (verdict.tests_agree, verdict.disagreement, verdict.culprits) == (False, "extreme_places", 1)
    assert (culprit.id, culprit.value) == (place, values[place])
    without = dense_test(values.mask(values.index == place), graph.matrix.toarray(), "moran")[0]
    assert culprit.statistic_without == pytest.approx(without)
    assert culprit.neighbours_value == values[graph.links("row").query("id == @place")["neighbour"]].median()
    hair = tables["hairs"].query("test == 'moran' and id == @place")
    assert hair["decisive"].all()
    assert hair["p_value"].min() < 1e-6


def test_two_wild_neighbours_fool_classic_moran_and_are_blamed(graph):
    values = field(graph, 0)
    pair = graph.links("row").iloc[0][["id", "neighbour"]].tolist()
    values[pair] += 20
    tables = analyse(values, graph)
    assert tables["verdicts"][["verdict", "classic_verdict"]].iloc[0].tolist() == ["no_evidence", "clustered"]
    assert set() < set(tables["culprits"]["id"]) <= set(pair)


def test_a_cell_that_only_weakens_classic_moran_is_named(graph):
    values = field(graph, 0.95)
    values.iloc[7] += 50
    tables = analyse(values, graph)
    assert tables["verdicts"][["tests_agree", "disagreement"]].iloc[0].tolist() == [True, "strength"]
    assert tables["culprits"]["id"].tolist() == [values.index[7]]


def test_a_close_call_is_fragile_and_its_tipping_places_do_tip_it(graph):
    data = pd.concat([field(graph, 0.15, seed, name=f"v{seed:02d}") for seed in range(12)], axis=1)
    tables = analyse(data, graph)
    table = tables["verdicts"]
    assert (table["tests_agree"] == (table["disagreement"] == "")).all()
    assert table.query("disagreement == 'borderline'")["fragile"].any()
    tipping = tables["culprits"].query("cause == 'tipping'")
    assert len(tipping)
    links = graph.matrix.toarray()
    for (name, test), places in tipping.groupby(["variable", "test"]):
        before = dense_test(data[name], links, test)[1]
        after = dense_test(data[name].mask(data.index.isin(places["id"])), links, test)[1]
        assert (before >= 1.6449) != (after >= 1.6449)


def test_a_p_value_that_underflows_leaves_an_honest_verdict():
    graph = scattered(5000)
    tables = analyse(field(graph, 0.95), graph, {"knn6": scattered(5000, k=6)})
    search, verdict = tables["resistance"].iloc[4], tables["verdicts"].iloc[0]
    assert (search.p_before, search.bound) == (0, "none_within")
    assert 40 < search.z_before < np.inf
    assert (verdict.q_value, verdict.q_is_bound, verdict.strength) == (1e-4, True, "strong")
    assert (verdict.no_flip_within, verdict.holds_under_rules) == (100, True)
    assert tables["worst_case"]["found"].all()


@pytest.mark.filterwarnings("ignore:With 19 permutations")
def test_too_few_permutations_are_not_taken_for_no_evidence(graph):
    data = pd.concat([field(graph, 0.9, name="a"), field(graph, 0, name="b")], axis=1)
    verdict = analyse(data, graph, permutations=19)["verdicts"].iloc[0]
    assert (verdict.verdict, verdict.reason) == ("not_tested", "too_few_permutations")


def test_other_rules_are_corrected_over_the_variables_and_outlier_rows_pass(graph):
    data = pd.concat([field(graph, 0, seed, name=f"v{seed}") for seed in range(3)], axis=1)
    tables = analyse(data, graph, {"same": graph})
    rows = (
        tables["sensitivity"]
        .query("subject == 'verdict'")
        .assign(p_value=[0.03, 0.5, 0.6], result="clustered")
    )
    outlier = pd.DataFrame(
        [{"subject": "outlier", "variable": "", "id": "a", "result": "unusual", "holds": False}]
    )
    tables["sensitivity"] = given = pd.concat([rows, outlier], ignore_index=True)
    settled = verdicts(*(tables[name] for name in INPUTS))["sensitivity"]
    assert settled["result"].tolist() == ["no_evidence"] * 3 + ["unusual"]
    assert given["result"].iloc[0] == "clustered"


def test_no_variables_give_empty_tables(graph):
    tables = analyse(field(graph, 0), graph)
    empty = verdicts(*(tables[name].iloc[:0] for name in INPUTS))
    for name, table in empty.items():
        pd.testing.assert_frame_equal(table, tables[name].iloc[:0])
