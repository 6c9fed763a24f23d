import numpy as np
import pandas as pd
import pytest
from support.fragility import analyse, changed, dense_p, dense_test, field, scattered

import vicinal
from vicinal.data.codes import Cluster
from vicinal.dependence.by_unit import code
from vicinal.dependence.global_tests import global_tests
from vicinal.dependence.options import Options
from vicinal.dependence.rates import adjusted_values
from vicinal.fragility import curves
from vicinal.fragility import subgraphs as subgraph
from vicinal.fragility.blocks import COLUMNS
from vicinal.fragility.sensitivity import SumNull, cluster_blocks
from vicinal.fragility.subgraphs import Subgraphs
from vicinal.fragility.tables import TABLES
from vicinal.weights.adjacency import Adjacency


@pytest.mark.parametrize("banded", [False, True])
@pytest.mark.parametrize(
    ("model", "rate", "rho"), [("events", 0.004, 0.8), ("share", 0.3, 0.8), ("events", 0.004, 0)]
)
def test_witnesses_of_counts_hold_when_the_adjustment_is_redone(model, rate, rho, banded, monkeypatch):
    graph, rng = scattered(150), np.random.default_rng(1)
    bases = pd.DataFrame({"x": rng.lognormal(8, 1, 150).round()}, graph.ids)
    risk = rate * np.exp(0.2 * (field(graph, rho) - 10))
    values = 100 * rng.binomial(bases["x"].astype(int), risk) / bases["x"]
    sizes = bases if banded else None
    monkeypatch.setattr("vicinal.dependence.sizes.follows_size", lambda *_: not banded)
    tables = analyse(values, graph, bases=bases, models={"x": model})
    links = graph.matrix.toarray()
    for name, witnesses, key in (
        ("resistance", "witnesses", "search"),
        ("worst_case", "worst_case_witnesses", "goal"),
    ):
        assert tables[witnesses]["new_value"].dropna().between(0, 100 if model == "share" else np.inf).all()
        for (test, which), witness in tables[witnesses].groupby(["test", key]):
            row = tables[name].set_index(["test", key]).loc[test, which]
            if getattr(row, "start", "") == "rearranged":
                continue
            rates = changed(values, witness).to_frame()
            tested = (
                rates
                if test == "getis_ord"
                else adjusted_values(rates, rates * bases / 100, bases, {"x": model})
            )
            options = Options([test], permutations=0, other_permutations=199, seed=3)
            again = global_tests(tested, tested, graph, options, sizes=sizes)[0].iloc[0]
            if test == "mm":
                p = again.p_permutation
            else:
                p = again.p_randomisation if banded else dense_p(tested["x"], links, test)
                assert row.p_after == pytest.approx(p, rel=1e-4, abs=1e-9)
            assert (p <= 0.05) == ((which if key == "goal" else row.goal) == "reject")
    assert tables["worst_case"]["found"].all()
    assert tables["resistance"].query("search == 'plausible'")["found"].all()


@pytest.mark.parametrize("test", ["moran", "rank_moran"])
def test_hairs_are_recomputed_p_values_inside_their_envelope(test):
    graph = scattered(60)
    values, links = field(graph, 0.3, seed=2) - 10, graph.matrix.toarray()
    hairs = analyse(values, graph)["hairs"].query("test == @test")
    places = hairs[hairs["curve"] == "place"]
    assert places["id"].nunique() == 5
    for row in places.itertuples():
        assert row.p_value == pytest.approx(
            dense_p(values.mask(values.index == row.id, row.value), links, test)
        )
    crosses = (places["p_value"] <= 0.05).groupby(places["id"]).nunique() == 2
    assert crosses.any()
    assert places.groupby("id")["decisive"].first().equals(crosses)
    for curve, extreme in (("lowest", "min"), ("highest", "max")):
        envelope = hairs[hairs["curve"] == curve]
        every = vicinal.influence(values, graph, test, envelope["shift"]).groupby("shift")["p_value"]
        np.testing.assert_allclose(envelope["p_value"], every.agg(extreme), rtol=1e-6)


def test_a_run_keeps_the_sign_of_a_wild_value_and_the_library_does_not():
    graph = scattered(100)
    values = np.exp(field(graph, 0.7))
    tables, found = analyse(values, graph), vicinal.resistance(values, graph, tests="moran")
    assert found.witnesses["new_value"].min() < 0
    assert tables["witnesses"]["new_value"].min() >= 0
    assert tables["hairs"]["value"].min() == 0


def test_sensitivity_is_rank_moran_under_each_rule():
    graph = scattered(200)
    rules = {"same": graph, "knn4": scattered(200, k=4), "elsewhere": scattered(200, seed=1)}
    values = field(graph, 0.9)
    tables = analyse(values, graph, rules)
    rows = tables["sensitivity"].query("subject == 'verdict'").set_index("setting")
    for setting, rule in rules.items():
        expected = dense_test(values, rule.matrix.toarray(), "rank_moran")
        np.testing.assert_allclose(rows.loc[setting, ["statistic", "z_score"]].astype(float), expected)
    assert rows["holds"].to_dict() == {"same": True, "knn4": True, "elsewhere": False}
    assert tables["verdicts"][["holds_under_rules", "failing_rules", "rules_tried"]].iloc[0].tolist() == [
        False,
        "elsewhere",
        3,
    ]
    for subject in ("cluster", "rank_cluster"):
        found = tables["local_moran"].query(f"{subject} != 'none'")["id"]
        clusters = tables["sensitivity"].query("subject == @subject")
        assert sorted(clusters["id"]) == sorted([*found] * 3)
        holding = clusters.groupby("setting")["holds"].mean()
        assert holding["same"] == 1 > holding["knn4"] > 0.4 > 0.05 > holding["elsewhere"]


def test_rank_clusters_hold_or_fail_as_the_clusters_of_the_ranks_do():
    graph, rules = scattered(200), {"knn4": scattered(200, k=4)}
    values = np.exp(3 * field(graph, 0.9))
    of_values, of_ranks = (
        analyse(data, graph, rules)["sensitivity"].query(f"subject == '{subject}'").drop(columns="subject")
        for data, subject in [(values, "rank_cluster"), (values.rank(), "cluster")]
    )
    assert set(of_values["holds"]) == {True, False}
    pd.testing.assert_frame_equal(of_values.reset_index(drop=True), of_ranks.reset_index(drop=True))


def test_a_low_cluster_does_not_hold_among_significantly_high_neighbours():
    graph, present = scattered(200), np.ones(200, dtype=bool)
    values, clusters = field(graph, 0).to_numpy(copy=True), np.full(200, code(Cluster.NONE))
    around = graph.matrix[[0]].indices
    values[around] += 8
    # A wild value elsewhere lifts the mean above them.
    values[np.setdiff1d(np.arange(1, 200), around)[0]] = 1e6
    clusters[0] = code(Cluster.LOW_LOW)
    own, rule = (Subgraphs(links).build(present, "row") for links in (scattered(200, seed=1), graph))
    (block,) = cluster_blocks(values, own, {"other": rule}, clusters, 0.05)
    assert block["p_value"] < 1e-4
    assert block["result"] == "none"


def test_a_rule_with_islands_ranks_the_other_places_again():
    graph = scattered(60)
    linked = (graph.rows >= 15) & (graph.matrix.indices >= 15)
    rule = Adjacency.from_positions(graph.ids, graph.rows[linked], graph.matrix.indices[linked])
    values = field(graph, 0.5)
    row = analyse(values, graph, {"rook": rule})["sensitivity"].iloc[0]
    expected = dense_test(values, rule.matrix.toarray(), "rank_moran")
    assert (row.statistic, row.z_score) == pytest.approx(expected)


def test_the_short_cuts_of_large_maps_change_no_answer(monkeypatch):
    graph, rules = scattered(300), {"knn4": scattered(300, k=4)}
    values = field(graph, 0.8)
    values.iloc[::50], values.iloc[7] = np.nan, 60
    plain = analyse(values, graph, rules)
    monkeypatch.setattr(subgraph, "RENUMBER_FROM", 0)
    monkeypatch.setattr(curves, "CELLS_PER_SCAN", 1000)
    monkeypatch.setattr(curves, "CELLS_PER_RANK_SCAN", 1000)
    quick = analyse(values, graph, rules)
    for name in ("resistance", "witnesses", "sensitivity", "extremes"):
        assert len(plain[name])
        pd.testing.assert_frame_equal(plain[name], quick[name], rtol=1e-6)
    pd.testing.assert_frame_equal(
        *(tables["hairs"].query("test == 'moran'") for tables in (plain, quick)), rtol=1e-6
    )


@pytest.mark.parametrize(("k", "skew"), [(5, 0.6), (40, 0.6), (130, 0.1)])
def test_analytic_local_p_values_follow_the_permutations_on_skewed_data(k, skew):
    graph = scattered(1500, k=k)
    values = np.exp(skew * field(graph, 0.8))
    whole = Subgraphs(graph).build(np.ones(1500, dtype=bool), "row")
    analytic = SumNull(values.to_numpy(), k).p_values(whole)[0]
    permuted = vicinal.local_moran(values, graph)["p_value"].to_numpy()
    assert np.mean((analytic <= 0.01) == (permuted <= 0.01)) > 0.98
    assert (permuted <= 0.01).mean() > 0.03


def test_a_rule_that_links_nothing_tests_nothing():
    graph, none = scattered(100), np.empty(0, dtype=int)
    tables = analyse(field(graph, 0.9), graph, {"rook": Adjacency.from_pairs(graph.ids, none, none)})
    assert set(tables["sensitivity"]["subject"]) == {"verdict", "cluster", "rank_cluster"}
    assert set(tables["sensitivity"]["result"]) == {"not_tested"}
    assert tables["verdicts"]["rules_tried"].tolist() == [0]


def test_variables_do_not_affect_each_other():
    graph = scattered(80)
    data = pd.concat([field(graph, 0.7, name="a"), field(graph, 0, 1, name="b").iloc[5:]], axis=1)
    together, alone = (analyse(frame, graph, {"knn3": scattered(80, k=3)}) for frame in (data, data["b"]))
    for name in set(TABLES) - {"sensitivity"}:
        part = together[name].query("variable == 'b'").reset_index(drop=True)
        pd.testing.assert_frame_equal(part, alone[name])


@pytest.mark.parametrize("n", [3, 4, 5, 6, 30])
@pytest.mark.parametrize("alternative", ["greater", "two-sided"])
def test_awkward_data_give_whole_tables(n, alternative):
    graph = scattered(n, k=2)
    smooth = field(graph, 0.5)
    data = pd.DataFrame(
        {
            "flat": 2.0,
            "gone": np.nan,
            "huge": smooth * 1e150,
            "lone": np.arange(n) == 1,
            "pair": np.arange(n) < 2,
            "spike": smooth.mask(np.arange(n) == 0, 1e150),
            "tiny": smooth * 1e-150,
        }
    ).astype(float)
    tables = analyse(data, graph, {"knn1": scattered(n, k=1)}, alternative=alternative)
    assert [list(tables[name]) for name in TABLES] == [list(COLUMNS[name]) for name in TABLES]
    verdicts = tables["verdicts"].set_index("variable")
    assert list(verdicts.index) == list(data)
    assert ((verdicts["verdict"] == "not_tested") == (verdicts["reason"] != "")).all()
    found = tables["resistance"].query("found")
    assert ((found["p_before"] <= 0.05) != (found["p_after"] <= 0.05)).all()
