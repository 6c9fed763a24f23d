"""Cells near the limits of floating point give a result or a clear message."""

import numpy as np
import pandas as pd
import pytest
from support.maps import grid

import vicinal

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SHAPES = grid(8)
GRAPH = vicinal.neighbours(SHAPES)
_rng = np.random.default_rng(0)
DATA = pd.DataFrame(_rng.normal(20, 1, (64, 3)) + np.arange(64)[:, None] / 8, SHAPES.index, list("abc"))
PEOPLE = pd.Series(_rng.lognormal(8, 1, 64).round(), SHAPES.index)
WILD = [(1e300,), (-1e300,), (1e300, 1e300), (1e300, -1e300), (1e300, 1e150)]
WILDEST = [(1.7e308,), (1.7e308, -1.7e308)]


def spoilt(column, cells):
    column = column.copy()
    column.iloc[[9, 40][: len(cells)]] = cells
    return column


@pytest.mark.parametrize("population", [None, PEOPLE])
@pytest.mark.parametrize("cells", WILD + WILDEST)
def test_ranks_see_a_wild_cell_as_any_extreme_one(cells, population):
    wild, tame = spoilt(DATA["a"], cells), spoilt(DATA["a"], np.sign(cells) * np.log(np.abs(cells)))
    tables = [
        vicinal.autocorrelation(it, GRAPH, permutations=99, population=population) for it in (wild, tame)
    ]
    assert tables[0].query("test == 'rank_moran'").equals(tables[1].query("test == 'rank_moran'"))
    assert np.isfinite(tables[0].query("reason == ''")["statistic"]).all()
    local = [vicinal.local_moran(it, GRAPH, rank=True, population=population) for it in (wild, tame)]
    assert local[0]["p_value"].equals(local[1]["p_value"])


@pytest.mark.parametrize("population", [None, PEOPLE])
@pytest.mark.parametrize("cells", WILD)
def test_the_searches_start_from_the_test_of_wild_data(cells, population):
    values = spoilt(DATA["a"], cells)
    tests = vicinal.autocorrelation(values, GRAPH, permutations=0, population=population)
    found = vicinal.resistance(values, GRAPH, population=population)
    both = found.summary.merge(tests, on="test")
    np.testing.assert_allclose(both["p_before"], both["p_randomisation"], rtol=1e-6)
    assert not np.isinf(found.witnesses["new_value"]).any()
    for test in tests.dropna(subset="z_score").itertuples():
        hair = vicinal.influence(values, GRAPH, test.test, units=values.index[8:10], population=population)
        for row in hair.query("shift == 0").itertuples():
            assert (row.statistic, row.z_score) == pytest.approx((test.statistic, test.z_score))


@pytest.mark.parametrize("cells", WILD + WILDEST)
def test_correlations_survive_wild_cells(cells):
    clean, wild = (
        vicinal.clean_covariance(it, SHAPES) for it in (DATA, DATA.assign(a=spoilt(DATA["a"], cells)))
    )
    np.testing.assert_allclose(wild.correlation, clean.correlation, atol=0.05)


@pytest.mark.parametrize("function", [vicinal.resistance, vicinal.influence])
def test_a_value_too_large_to_shift_is_named(function):
    with pytest.raises(vicinal.InputError, match=r"'a' are beyond ±1e\+300 for 'u000009'"):
        function(spoilt(DATA["a"], [-1.7e308]), GRAPH)


@pytest.mark.parametrize("function", [vicinal.autocorrelation, vicinal.local_moran, vicinal.resistance])
def test_a_wild_population_is_named(function):
    with pytest.raises(vicinal.InputError, match=r"'population' are beyond ±1e\+18 for 'u000009'"):
        function(DATA, GRAPH, population=spoilt(PEOPLE, [1e300]))


def test_the_detector_flags_wild_cells_or_names_them():
    for cells in WILD:
        found = vicinal.local_outliers(DATA.assign(a=spoilt(DATA["a"], cells)), SHAPES)
        assert (found["status"].iloc[[9, 40][: len(cells)]] == "outlier").all()
    with pytest.raises(vicinal.InputError, match=r"'a' are beyond ±1e\+300 for 'u000009'"):
        vicinal.local_outliers(DATA.assign(a=spoilt(DATA["a"], [1.7e308])), SHAPES, population=PEOPLE)
    with pytest.raises(vicinal.InputError, match=r"'population' are beyond ±1e\+18"):
        vicinal.local_outliers(DATA, SHAPES, population=spoilt(PEOPLE, [1.7e308]))


@pytest.mark.parametrize("cells", WILD)
def test_a_wild_cell_is_a_probable_error(cells):
    found = vicinal.suspects(DATA.assign(a=spoilt(DATA["a"], cells)), SHAPES, PEOPLE, threshold=0.9)
    assert dict(found[["id", "value"]].to_numpy()) == dict(zip(SHAPES.index[[9, 40]], cells, strict=False))


@np.errstate(all="ignore")
def test_a_robust_model_survives_a_wild_predictor():
    clean, wild = (
        vicinal.regression(DATA["b"], it.to_frame(), GRAPH).coefficients.query("estimator == 'robust'")
        for it in (DATA["a"], spoilt(DATA["a"], [1e300, -1e300]))
    )
    assert wild["estimate"].iloc[1] == pytest.approx(clean["estimate"].iloc[1], abs=0.05)
