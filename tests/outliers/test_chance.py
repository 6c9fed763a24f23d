"""Rates that rest on few events: chance is not flagged, and real excesses are."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, norm
from support.datasets import counted

from vicinal import local_outliers
from vicinal.data.joint import joint_variables
from vicinal.outliers.chance import declared_rate, deviations, inferred_rate
from vicinal.outliers.tables import outlier_tables
from vicinal.weights.nearest import nearest

N = 400


def places(rng, n=N):
    """Points, and populations that are as uneven as those of counties, with the small ones together."""
    points = 1e5 * rng.random((n, 2))
    return points, np.ceil(20_000 * np.exp(3e-5 * (points[:, 0] - 5e4) + 1.2 * rng.normal(size=n)))


def judged(values, points, sizes, model=None):
    """As ready-made percentages through the library, or declared with this count model."""
    values, population = pd.DataFrame(values), pd.Series(sizes)
    if model is None:
        return local_outliers(values, gpd.GeoSeries.from_xy(*points.T), population=population)
    dataset = counted(values, pd.DataFrame({0: sizes}), model, 100, population)
    return outlier_tables(dataset, joint_variables(dataset), pd.DataFrame(points), methods=[])["outliers"]


@pytest.mark.parametrize("model", [None, "events", "share"])
def test_chance_makes_no_outliers_and_no_errors(model):
    rng, results = np.random.default_rng(1), []
    for median in (2, 3, 10, 50) * 5:
        points, sizes = places(rng)
        rate = 100 * rng.poisson(median * sizes / 20_000) / sizes
        others = 50 + points / 1e4 + rng.normal(size=(N, 2))
        results.append(judged(np.column_stack([rate, others]) if median > 3 else rate, points, sizes, model))
    assert sum((one["status"] == "outlier").any() for one in results) <= 1
    assert not pd.concat(results)["likely_error"].any()
    assert (pd.concat(results)["status"] == "unusual").mean() <= 0.01


@pytest.mark.parametrize("model", [None, "share"])
@pytest.mark.parametrize("is_reversed", [False, True])
def test_one_event_in_a_hamlet_is_chance_and_a_towns_excess_is_not(model, is_reversed):
    rng = np.random.default_rng(2)
    points, sizes = places(rng)
    sizes[:2] = 100, 40_000
    counts = rng.poisson(sizes / 2000)
    counts[:2] = 1, 90
    shares = 100 * counts / sizes
    result = judged(100 - shares if is_reversed else shares, points, sizes, model)
    assert result["status"][0] == "ordinary"
    assert np.flatnonzero(result["status"] == "outlier").tolist() == [1]


def test_a_wrong_cell_in_a_city_does_not_frame_its_neighbours():
    rng = np.random.default_rng(3)
    points, sizes = places(rng)
    rates = 100 * rng.poisson(sizes / 4000) / sizes
    rates[sizes.argmax()] *= 10
    result = judged(rates, points, sizes)
    assert np.flatnonzero(result["status"] == "outlier").tolist() == [sizes.argmax()]


@pytest.mark.parametrize(
    ("count", "base"), [(0, 900), (2, 5), (4, 50), (12, 300), (60, 10_000), (200, 10_000)]
)
def test_deviations_are_near_the_exact_tail(count, base):
    counts, bases = np.array([count, 500.0]), np.array([base, 50_000.0])
    rate = declared_rate(0, counts / bases, bases, 1.0, is_share=False)
    law = binom(count + 500, base / bases.sum())
    exact = norm.isf(min(law.cdf(count), law.sf(count - 1)))
    assert exact - 0.5 < deviations([rate], np.array([[1], [0]]), np.ones(2))[0, 0] < exact + 0.1


@pytest.mark.parametrize("median", [1, 10, 100])
@pytest.mark.parametrize("real_spread", [0, 0.1])
def test_the_scale_of_a_ready_made_rate_is_recovered_despite_wrong_cells(median, real_spread):
    rng = np.random.default_rng(4)
    points, sizes = places(rng, 3000)
    rates = 1e5 * rng.poisson(median * sizes / 20_000 * rng.lognormal(0, real_spread, 3000)) / sizes
    rates[:5] *= 100
    rate = inferred_rate(0, rates, sizes, nearest(points, 24)[0], np.arange(3000))
    assert rate.weight == pytest.approx(1e5, rel=0.2)


def test_a_variable_that_is_no_noisier_in_small_places_gets_no_excuse():
    rng = np.random.default_rng(5)
    points, sizes = places(rng)
    sizes[0], incomes = 50, rng.normal(2000, 100, N)
    incomes[0] = 4000
    assert judged(incomes, points, sizes)["status"][0] == "outlier"


def test_errors_that_widen_with_the_level_make_no_outliers():
    rng, flagged = np.random.default_rng(6), 0
    for _ in range(10):
        points, sizes = places(rng)
        levels = np.column_stack([points, 1e5 - points]) / 1e5
        values = 40 * levels + np.exp(1.5 * levels) * rng.normal(size=(N, 4)) / 2
        flagged += (judged(values - 20, points, sizes)["status"] == "outlier").any()
    assert flagged <= 1


def test_heavy_tails_make_outliers_only_where_there_is_a_pattern_to_depart_from():
    rng = np.random.default_rng(7)
    points, sizes = places(rng, 6000)
    noise = 50 + rng.standard_t(6, len(points))
    flat, sloping = (judged(noise + it * points[:, 0], points, sizes)["status"] for it in (0, 1e-4))
    assert 4 * max((flat == "outlier").sum(), 1) < (sloping == "outlier").sum()
