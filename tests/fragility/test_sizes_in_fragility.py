import numpy as np
import pytest
from support.fragility import analyse, changed, scattered
from support.towns import MAP, PEOPLE, rare_rates

import vicinal

NOISE = rare_rates(0.3, 4).rename(columns=str)


def retested(values, test):
    return vicinal.autocorrelation(values, MAP, test, 0, population=PEOPLE).iloc[0]


@pytest.mark.parametrize("declared", [False, True])
def test_the_tables_agree_that_rare_noise_has_no_pattern(declared):
    counts = {"bases": NOISE * 0 + PEOPLE.to_numpy()[:, None], "models": dict.fromkeys(NOISE, "events")}
    rules = {"knn6": scattered(500, seed=3, k=6)}
    tables = analyse(100 * NOISE, MAP, rules, **(counts if declared else {"population": PEOPLE}))
    verdicts = tables["verdicts"]
    assert (verdicts["expected"] > 0.02).all()
    assert set(verdicts["verdict"]) == {"no_evidence"}
    assert set(verdicts["strength"]) == {"negligible"}
    assert verdicts["holds_under_rules"].all()
    assert "strength" not in set(verdicts["disagreement"])
    both = tables["resistance"].merge(tables["autocorrelation"], on=["variable", "test"])
    np.testing.assert_allclose(both["p_before"], both["p_randomisation"], rtol=1e-8)


@pytest.mark.parametrize("test", ["moran", "rank_moran", "geary", "getis_ord"])
def test_witnesses_overturn_the_test_within_bands(test):
    found = vicinal.resistance(NOISE["0"], MAP, tests=test, population=PEOPLE)
    rows = found.summary.query("found")
    assert {"plausible", "removal"} <= set(rows["search"])
    for row in rows.itertuples():
        after = retested(changed(NOISE["0"], found.witnesses.query("search == @row.search")), test)
        assert after.p_randomisation == pytest.approx(row.p_after)
        assert (after.p_randomisation <= 0.05) != (row.p_before <= 0.05)


@pytest.mark.parametrize("test", ["moran", "rank_moran"])
def test_influence_is_that_on_the_test_within_bands(test):
    hair = vicinal.influence(NOISE["0"], MAP, test, shifts=[0.01], population=PEOPLE)
    assert len(hair) == 10
    for row in hair.itertuples():
        after = retested(NOISE["0"].mask(NOISE.index == row.id, row.value), test)
        assert (row.statistic, row.z_score) == pytest.approx((after.statistic, after.z_score))


def test_the_influence_on_a_slope_shuffles_within_bands():
    values = rare_rates(2, 1)[0]
    hair = vicinal.influence(values, MAP, "mm", shifts=[0], units=values.index[:1], population=PEOPLE)
    table = vicinal.autocorrelation(values, MAP, "mm", 199, alpha=1e-9, population=PEOPLE)
    assert hair["p_value"].item() == table["p_permutation"].item()


def test_the_gaussian_assumption_is_refused_for_places_of_unlike_size():
    with pytest.raises(vicinal.InputError, match="takes all units to be alike"):
        vicinal.resistance(NOISE["0"], MAP, assumption="normality", population=PEOPLE)
