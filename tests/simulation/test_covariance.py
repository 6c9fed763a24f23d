import numpy as np
import pandas as pd
import pytest

from vicinal.errors import InputError
from vicinal.simulation.covariance import EXPERIMENT, Design, _draw, losses, replicate
from vicinal.simulation.sites import grid_sites


@pytest.fixture(scope="module")
def rows():
    return replicate(None, np.random.default_rng(1))


def test_losses_of_a_worked_example():
    truth = np.diag([1.0, 4.0])
    assert list(losses(truth, truth).values()) == pytest.approx([0, 0, 0])
    assert list(losses(np.eye(2), truth).values()) == pytest.approx([4.5, 0.9, (1.25 + np.log(4)) / 2 - 1])
    assert np.isnan(losses(np.ones((2, 2)), truth)["minimum_variance"])


def test_draws_have_the_stated_covariance_in_expectation():
    weights, rng = grid_sites(7).adjacency.standardised("row"), np.random.default_rng(1)
    draws = [_draw(Design("dependence", 12, "mixed"), weights, rng) for _ in range(120)]
    whitened = [np.trace(np.linalg.solve(truth, np.cov(values.T))) / 12 for values, truth in draws]
    assert np.mean(whitened) == pytest.approx(1, abs=0.04)
    np.testing.assert_allclose(np.diag(draws[0][1]), 1)


def test_known_findings_show_in_one_replicate(rows):
    def loss(measure, query):
        return rows.query(f"measure == '{measure}' and {query}").set_index("estimator")["value"]

    wide = loss("minimum_variance", "variables == 128")
    assert wide["rie"] < 0.5 * wide["sample"]
    dependent = loss("frobenius", "question == 'dependence' and rows == 'rho 0.95'")
    assert dependent["whitened"] < dependent["blocked"] < dependent["rie"]
    spoiled = loss("frobenius", "outliers == 'shift' and rows == 'independent'")
    assert spoiled["default"] < 0.4 * spoiled["rie"]


def test_every_chart_has_rows(rows):
    for chart in EXPERIMENT.charts:
        assert len(rows.query("measure == @chart.measure and question == @chart.where['question']")), (
            chart.title
        )


def test_a_small_map_gives_the_same_rows_for_the_same_seed(monkeypatch):
    monkeypatch.setattr("vicinal.simulation.covariance.MOST_VALUES", 500)
    first, second = (replicate(grid_sites(5), np.random.default_rng(2)) for _ in range(2))
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert set(first["variables"]) == {14, 20}


def test_a_tiny_map_is_refused():
    with pytest.raises(InputError, match="at least 10"):
        replicate(grid_sites(3), np.random.default_rng(1))
