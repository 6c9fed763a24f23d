import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from statsmodels.stats.inter_rater import cohens_kappa
from support.fields import grid_points, smooth_data

from vicinal.data.dataset import Dataset
from vicinal.outliers.tables import METHODS
from vicinal.simulation import fields, outliers
from vicinal.simulation.page import render_page
from vicinal.simulation.sites import Sites, grid_sites
from vicinal.simulation.summary import summarise
from vicinal.weights.nearest import nearest


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_matern_has_its_closed_forms():
    distance = np.linspace(0, 5, 11)
    u = np.sqrt(3) * distance / 2
    np.testing.assert_allclose(fields.matern(distance, 0.5, 2), np.exp(-distance / 2))
    np.testing.assert_allclose(fields.matern(distance, 1.5, 2), (1 + u) * np.exp(-u))


def test_the_range_is_a_share_of_the_diameter(rng):
    points = rng.random((300, 2))
    assert fields.field_range(points) == pytest.approx(0.15 * pdist(points).max(), rel=0.03)


@pytest.mark.parametrize("side", [20, 40], ids=["exact", "waves"])
@pytest.mark.parametrize("smoothness", [0.5, 2.5])
def test_fields_have_the_matern_variogram(rng, side, smoothness):
    points = grid_points(side)
    drawn = np.array([fields.matern_field(points, smoothness, 20, rng) for _ in range(6)])
    drawn = drawn.reshape(6, side, side, 20)
    for lag in (1, 3, 10):
        correlation = fields.matern(np.array(1000.0 * lag), smoothness, fields.field_range(points))
        steps = drawn[:, lag:] - drawn[:, :-lag]
        assert (steps**2).mean() / 2 == pytest.approx(1 - 0.95 * correlation, rel=0.1)
    assert np.corrcoef(steps[..., 1:].ravel(), steps[..., :-1].ravel())[0, 1] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("fault", ["component_swap", "random_swap"])
def test_swaps_keep_the_values_and_keep_apart(rng, fault):
    values, points = smooth_data(side=20).to_numpy(), grid_points(20)
    planted = outliers.plant(values, points, fault, 0.05, rng)
    assert planted.is_faulty.sum() == 20
    np.testing.assert_array_equal((planted.values != values).any(axis=1), planted.is_faulty)
    np.testing.assert_array_equal(np.sort(planted.values, axis=0), np.sort(values, axis=0))
    assert not planted.is_faulty[nearest(points, 8)[0][planted.is_faulty]].any()


def test_component_swaps_begin_with_the_two_extremes(rng):
    component = rng.normal(size=400)
    values = component[:, None] + rng.normal(0, 0.001, (400, 3))
    assert set(fields.component_swaps(values, grid_points(20), 3)[0]) == {
        component.argmin(),
        component.argmax(),
    }


def test_tenfold_errors_change_one_cell_that_can_change(rng):
    values = rng.random((2000, 3)) * [1, 0, 1]
    planted = outliers.plant(values, None, "tenfold", 0, rng)
    altered, wrong = planted.values, planted.wrong_column
    rows, columns = np.nonzero(altered != values)
    assert rows.tolist() == np.flatnonzero(wrong >= 0).tolist()
    assert columns.tolist() == wrong[rows].tolist()
    assert set(np.round(altered[rows, columns] / values[rows, columns], 9)) == {0.1, 10}
    assert len(rows) == 40


def test_scores_of_a_detector(rng):
    truth, flagged = rng.random((2, 500)) < 0.3
    flagged |= truth & (rng.random(500) < 0.5)
    assert outliers.agreement(truth, flagged)["kappa"] == pytest.approx(
        cohens_kappa(pd.crosstab(truth, flagged).to_numpy()).kappa
    )


def test_a_replicate_on_a_study_scores_every_detector_and_fills_the_page(rng):
    grid = grid_sites(12)
    values = smooth_data(side=12).set_axis(grid.points.index).assign(flat=1.0)
    values.iloc[3, 0] = np.nan
    rows = outliers.replicate(Sites(grid.points, grid.adjacency, Dataset.of(values)), rng)
    kappas = rows.query("measure == 'kappa' and tested_share == 1").set_index(["field", "fault", "detector"])
    assert len(kappas) == (3 * 2 + 4) * len(METHODS)
    assert kappas.loc[("observed", "tenfold", "conditional"), "value"] == 1
    assert rows.query("detector == 'ernst'")["tested_share"].nunique() == 10
    page = render_page("outliers", summarise(rows.assign(replicate=0)), seed=1)
    assert all(chart.title.replace("'", "&#39;") in page for chart in outliers.EXPERIMENT.charts)


def test_faults_are_planted_in_the_variables_that_a_run_would_use(rng, monkeypatch):
    values = smooth_data(side=12).rename(columns={"v3": "heads"})
    values[["v0", "v1", "v2"]] = values[["v0", "v1", "v2"]].div(values.iloc[:, :3].sum(axis=1), axis=0)
    values["share"] = smooth_data(side=12, seed=2)["v0"] * 4
    variables = pd.DataFrame(
        {"size_only": values.columns == "heads", "transform": ["auto"] * 4 + ["logit"]}, values.columns
    )
    seen, detect = [], outliers.detect
    monkeypatch.setattr(outliers, "detect", lambda *given: seen.append(given[0].joint) or detect(*given))
    points = pd.DataFrame(grid_points(12), values.index)
    dataset = Dataset.of(values, variables=variables, compositions={"whole": ["v0", "v1", "v2"]})
    rows = outliers.observed_scores(dataset, points, ["tenfold"] * 4, ["conditional"], rng)
    assert [row[-1] for row in rows if row[-2] == "right_variable"] == [1] * 4
    assert {tuple(joint.transforms) for joint in seen} == {("v0", "v1", "v2", "share")}
    assert all(joint.compositions == [[0, 1, 2]] for joint in seen)


def test_three_places_fail_nothing(rng):
    grid = grid_sites(2)
    points = grid.points[:3]
    rows = outliers.replicate(
        Sites(points, grid.adjacency, Dataset.of(points.assign(x=[1.0, 2.0, 4.0]))), rng
    )
    assert set(rows) == {*outliers.COLUMNS, *outliers.EDITING_COLUMNS}
    assert "conditional" not in set(rows["detector"])
