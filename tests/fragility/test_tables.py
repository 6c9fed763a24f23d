import numpy as np
import pandas as pd
import pytest
from support.fragility import analyse, changed, dense_p, dense_test, field, scattered

import vicinal
from vicinal.dependence.rates import adjusted_values
from vicinal.fragility.blocks import COLUMNS
from vicinal.fragility.layout import layouts_of
from vicinal.fragility.sensitivity import SumNull
from vicinal.weights.adjacency import Adjacency


@pytest.mark.parametrize(
    ("model", "rate", "rho"), [("events", 0.004, 0.8), ("share", 0.3, 0.8), ("events", 0.004, 0)]
)
def test_witnesses_of_counts_hold_when_the_adjustment_is_redone(model, rate, rho):
    graph, rng = scattered(150), np.random.default_rng(1)
    bases = pd.DataFrame({"x": rng.lognormal(8, 1, 150).round()}, graph.ids)
    risk = rate * np.exp(0.2 * (field(graph, rho) - 10))
    values = 100 * rng.binomial(bases["x"].astype(int), risk) / bases["x"]
    tables = analyse(values, graph, bases=bases, models={"x": model})
    links = graph.matrix.toarray()
    for name, witnesses, key in (
        ("resistance", "witnesses", "search"),
        ("worst_case", "worst_case_witnesses", "goal"),
    ):
        assert tables[witnesses]["new_value"].dropna().between(0, 100 if model == "share" else np.inf).all()
        for (test, which), witness in tables[witnesses].groupby(["test", key]):
            row = tables[name].set_index(["test", key]).loc[test, which]
            rates = changed(values, witness).to_frame()
            tested = (
                rates
                if test == "getis_ord"
                else adjusted_values(rates, rates * bases / 100, bases, {"x": model})
            )
            if test == "mm":
                p = vicinal.autocorrelation(tested, graph, "mm", 199, seed=3)["p_permutation"].item()
            else:
                p = dense_p(tested["x"], links, test)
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


def test_a_wild_value_is_not_negative_if_no_value_is():
    graph = scattered(100)
    tables = analyse(np.exp(field(graph, 0.7)), graph)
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
    found = tables["local_moran"].query("cluster != 'none'")["id"]
    clusters = tables["sensitivity"].query("subject == 'cluster'")
    assert sorted(clusters["id"]) == sorted([*found] * 3)
    holding = clusters.groupby("setting")["holds"].mean()
    assert holding["same"] == 1 > holding["knn4"] > 0.4 > 0.05 > holding["elsewhere"]


@pytest.mark.parametrize(("k", "skew"), [(5, 0.6), (40, 0.6), (130, 0.1)])
def test_analytic_local_p_values_follow_the_permutations_on_skewed_data(k, skew):
    graph = scattered(1500, k=k)
    values = np.exp(skew * field(graph, 0.8))
    layout = layouts_of(graph)(np.ones(1500, dtype=bool), "row")
    analytic = SumNull(values.to_numpy(), k).p_values(layout)
    permuted = vicinal.local_moran(values, graph)["p_value"].to_numpy()
    assert np.mean((analytic <= 0.01) == (permuted <= 0.01)) > 0.98
    assert (permuted <= 0.01).mean() > 0.03


def test_a_rule_that_links_nothing_tests_nothing():
    graph, none = scattered(100), np.empty(0, dtype=int)
    tables = analyse(field(graph, 0.9), graph, {"rook": Adjacency.from_pairs(graph.ids, none, none)})
    assert set(tables["sensitivity"]["subject"]) == {"verdict", "cluster"}
    assert set(tables["sensitivity"]["result"]) == {"not_tested"}
    assert tables["verdicts"]["rules_tried"].tolist() == [0]


def test_variables_do_not_affect_each_other():
    graph = scattered(80)
    data = pd.concat([field(graph, 0.7, name="a"), field(graph, 0, 1, name="b").iloc[5:]], axis=1)
    together, alone = (analyse(frame, graph, {"knn3": scattered(80, k=3)}) for frame in (data, data["b"]))
    for name in COLUMNS.keys() - {"sensitivity"}:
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
    assert {name: list(tables[name]) for name in COLUMNS} == {name: list(c) for name, c in COLUMNS.items()}
    verdicts = tables["verdicts"].set_index("variable")
    assert list(verdicts.index) == list(data)
    assert ((verdicts["verdict"] == "not_tested") == (verdicts["reason"] != "")).all()
    found = tables["resistance"].query("found")
    assert ((found["p_before"] <= 0.05) != (found["p_after"] <= 0.05)).all()
