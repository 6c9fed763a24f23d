from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from support.fragility import CRITICAL, changed, dense_p, dense_test, field, scattered, shorter_answers

import vicinal
from vicinal.dependence.options import CLASSIC_TESTS, SLOPE_TESTS
from vicinal.fragility.search.rank_scan import estimated_ranks
from vicinal.weights.adjacency import Adjacency

ALTERNATIVES = ["greater", "less", "two-sided"]


def start_of(row, values, found):
    """The values that a row's witness applies to."""
    if getattr(row, "start", "") != "rearranged":
        return values
    start = found.rearrangements.query("test == @row.test").set_index("id")["value"].reindex(values.index)
    np.testing.assert_array_equal(np.sort(start), np.sort(values))
    assert (row.p_before <= 0.05) == (row.goal == "accept")
    return start


def assert_witnesses_hold(values, graph, found, alternative="greater", **options):
    links = graph.matrix.toarray()
    for table, witnesses, key in (
        (found.summary, found.witnesses, "search"),
        (found.worst_case, found.worst_case_witnesses, "goal"),
    ):
        assert len(witnesses) == table["units"].sum()
        for row in table[table["found"]].itertuples():
            witness = witnesses[(witnesses["test"] == row.test) & (witnesses[key] == getattr(row, key))]
            start = start_of(row, values, found)
            p = dense_p(changed(start, witness), links, row.test, alternative, **options)
            assert row.p_after == pytest.approx(p, rel=1e-3, abs=1e-6)
            assert (p <= 0.05) == (row.goal == "reject")
            assert row.p_before == pytest.approx(dense_p(start, links, row.test, alternative, **options))


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize(("rho", "k", "style"), [(0.6, None, "row"), (0, 3, "row"), (-0.8, None, "binary")])
def test_every_witness_overturns_its_test(alternative, rho, k, style):
    graph = scattered(230, k=k)
    values = field(graph, rho)
    values.iloc[::40] = np.nan
    found = vicinal.resistance(values, graph, alternative, CLASSIC_TESTS, style=style)
    assert_witnesses_hold(values, graph, found, alternative, style=style)
    assert found.summary.query("search == 'plausible'")["found"].all()
    assert found.worst_case["found"].all()
    assert found.worst_case.groupby("test")["goal"].agg(set).tolist() == [{"accept", "reject"}] * 2
    assert ((found.summary["p_before"] <= 0.05) == (found.summary["goal"] == "accept")).all()
    assert (
        found.witnesses.query("search == 'plausible'")["new_value"].between(values.min(), values.max()).all()
    )
    assert found.witnesses.query("search == 'removal'")["new_value"].isna().all()


@pytest.mark.filterwarnings("ignore:invalid value", "ignore:divide by zero")
@pytest.mark.parametrize("search", ["plausible", "removal"])
@pytest.mark.parametrize("test", CLASSIC_TESTS)
def test_greedy_answers_are_nearly_always_the_shortest(test, search):
    assert shorter_answers(test, search, range(12)) <= 1


@pytest.mark.parametrize("test", CLASSIC_TESTS)
@pytest.mark.parametrize("seed", range(3))
def test_one_value_is_the_smallest_flip(test, seed):
    graph = scattered(16, seed)
    values, links = field(graph, 0.8 * (seed % 2), seed), graph.matrix.toarray()
    significant = dense_test(values, links, test)[1] >= CRITICAL
    shifts = np.outer([-1, 1], values.std(ddof=0) * 2.0 ** np.arange(-1, 11)).ravel()
    flips = []
    for unit, value in enumerate(values):
        for new in [values.median(), *np.maximum(value + shifts, 0 if test == "getis_ord" else -np.inf)]:
            other = np.where(np.arange(16) == unit, new, values)
            if (dense_test(other, links, test)[1] >= CRITICAL) != significant:
                flips.append(abs(new - value))
    witness = vicinal.resistance(values, graph, tests=test).witnesses.query("search == 'one_value'")
    assert (witness["new_value"] - witness["old_value"]).abs().tolist() == pytest.approx(sorted(flips)[:1])


@pytest.mark.parametrize(("assumption", "to_reject"), [("randomisation", 1), ("normality", 2)])
def test_the_worst_case_of_moran_depends_on_the_map_alone(assumption, to_reject):
    graph = scattered(100)
    places = []
    for rho in (0, 0.8):
        values = field(graph, rho)
        found = vicinal.resistance(values, graph, tests="moran", assumption=assumption)
        assert found.worst_case[["goal", "units", "bound"]].to_numpy().tolist() == [
            ["accept", 1, "exact"],
            ["reject", to_reject, "exact"],
        ]
        assert_witnesses_hold(values, graph, found, gaussian=assumption == "normality")
        places.append(found.worst_case_witnesses["id"].tolist())
    assert places[0] == places[1]


def test_the_worst_case_on_a_ring_where_one_spike_has_no_limit():
    units = np.arange(40)
    ring = Adjacency.from_pairs(pd.Index(units), units, np.roll(units, 1))
    values = field(ring, 0.6)
    found = vicinal.resistance(values, ring, tests="moran")
    assert found.worst_case["units"].tolist() == [2, 2]
    assert_witnesses_hold(values, ring, found)


@pytest.mark.parametrize("test", SLOPE_TESTS)
@pytest.mark.parametrize(
    ("rho", "alternative"), [(0.7, "greater"), (0, "greater"), (0.7, "two-sided"), (0.7, "less")]
)
def test_robust_witnesses_hold_under_other_shuffles(test, rho, alternative):
    graph = scattered(150)
    values = field(graph, rho)
    found = vicinal.resistance(values, graph, alternative, test, permutations=199)
    assert_slope_witnesses_hold(values, graph, found, alternative)


def assert_slope_witnesses_hold(values, graph, found, alternative="greater"):
    # The report shows a slope's first row.
    assert found.worst_case["start"].tolist() == ["observed", "rearranged"]
    assert set(found.worst_case["goal"]) == {"accept", "reject"}
    for row in found.worst_case.itertuples():
        assert row.breakdown_at_least <= row.breakdown_at_most <= row.units < 0.3 * len(values)
        witness = found.worst_case_witnesses.query("goal == @row.goal")
        corrupt = changed(start_of(row, values, found), witness)
        again = vicinal.autocorrelation(corrupt, graph, row.test, 299, seed=5, alternative=alternative)
        assert (again["p_permutation"].item() <= 0.05) == (row.goal == "reject") == (row.p_before > 0.05)


@pytest.mark.parametrize("k", [None, 4])
def test_few_shuffles_confirm_a_broken_slope_on_a_large_map(k):
    graph = scattered(5000, k=k)
    values = field(graph, 0.5)
    found = vicinal.resistance(values, graph, tests="mm", permutations=19)
    assert found.worst_case["permutations"].tolist() == [19, 19]
    assert_slope_witnesses_hold(values, graph, found)


def test_rejection_is_forced_from_typical_noise():
    graph = scattered(100)
    values = field(graph, 0.8)
    for seed in range(8):
        row = vicinal.resistance(values, graph, tests="rank_moran", seed=seed).worst_case.iloc[1]
        assert (row.start, row.goal) == ("rearranged", "reject")
        assert 0.25 < row.p_before < 0.75


def test_a_goal_that_no_arrangement_escapes_has_a_reason():
    graph = scattered(5)
    found = vicinal.resistance(field(graph, 0), graph, tests="rank_moran", alpha=1e-6)
    assert found.worst_case[["goal", "reason"]].to_numpy().tolist() == [
        ["reject", ""],
        ["accept", "too_few_units"],
    ]


def test_estimated_ranks_are_midranks_whatever_the_hint():
    rng = np.random.default_rng(0)
    values, new = rng.integers(9, size=50).astype(float), np.array([[-1.0], [4.0], [4.5], [20.0]])
    ranks, estimates = estimated_ranks(values, rng.permutation(50), new)
    np.testing.assert_array_equal(ranks, rankdata(values))
    np.testing.assert_array_equal(estimates[:, 0], [rankdata([*values, x])[-1] - 0.5 for x in new[:, 0]])


@pytest.mark.parametrize("k", [None, 2])
def test_breakdown_bounds_enclose_the_exhaustive_count(k):
    graph = scattered(30, k=k)
    spoils = (graph.matrix.toarray() + np.eye(30)).T > 0
    fewest = next(
        size
        for size in range(1, 30)
        if any(spoils[list(units)].any(axis=0).sum() >= 14 for units in combinations(range(30), size))
    )
    row = vicinal.resistance(field(graph, 0.5), graph, tests="mm", permutations=19).worst_case.iloc[0]
    assert row.breakdown_at_least <= fewest <= row.breakdown_at_most <= fewest + 1


def test_a_capped_search_says_so():
    graph = scattered(300)
    found = vicinal.resistance(field(graph, 0.9), graph, tests="rank_moran", max_units=5)
    assert found.summary[["bound", "cap"]].to_numpy().tolist() == [["none_within", cap] for cap in (1, 5, 5)]
    assert found.summary["units"].isna().all()
    assert found.witnesses.empty
    assert found.worst_case["bound"].tolist() == ["at_most"] * 2


def test_removal_finds_a_missing_value_code():
    graph = scattered(400)
    values = field(graph, 0.7)
    values.iloc[graph.counts.argmax()] = -666_666_666_666
    found = vicinal.resistance(values, graph, tests="moran")
    assert found.witnesses.query("search == 'removal'")["id"].tolist() == [values.idxmin()]


@pytest.mark.parametrize("factor", [2.0**500, 2.0**-500])
def test_magnitude_and_row_order_change_nothing(factor):
    graph = scattered(80)
    values = field(graph, 0.5)
    found = vicinal.resistance(values, graph, permutations=99)
    scaled = vicinal.resistance(factor * values.sample(frac=1, random_state=0), graph, permutations=99)
    pd.testing.assert_frame_equal(found.summary, scaled.summary)
    pd.testing.assert_frame_equal(found.worst_case, scaled.worst_case)
    np.testing.assert_allclose(found.witnesses["new_value"] * factor, scaled.witnesses["new_value"])


def test_what_cannot_be_tested_has_a_reason():
    graph = scattered(12)
    data = pd.DataFrame({"flat": 1.0, "gone": np.nan, "signed": field(graph, 0) - 10})
    found = vicinal.resistance(data, graph, permutations=19)
    reasons = found.summary[found.summary["reason"] != ""]
    assert set(zip(reasons["variable"], reasons["reason"], strict=True)) == {
        ("flat", "constant"),
        ("gone", "missing"),
        ("signed", "negative_values"),
    }
    assert set(found.witnesses["variable"]) == {"signed"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tests": "dray_positive", "permutations": 0}, "above 0"),
        ({"max_units": 0}, "max_units"),
        ({"alpha": 2}, "alpha"),
    ],
)
def test_bad_options_are_named(options, message):
    graph = scattered(10)
    with pytest.raises(vicinal.InputError, match=message):
        vicinal.resistance(field(graph, 0), graph, **options)
