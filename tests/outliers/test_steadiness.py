"""Who stands out: steadily, for a reason that can be seen, and whatever is wrong elsewhere."""

from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from support.fields import places, smooth_data

from vicinal import load, local_outliers
from vicinal.data.transforms import shifted_power
from vicinal.outliers.gaps import chance_limit, neighbour_gaps, overall

PLACE = "u00112"


def outliers(result):
    return set(result.index[result["status"] == "outlier"])


def test_disposable_incomes_have_much_the_same_outliers_each_year(shared):
    folder = shared / "data/belgium"
    shapes = gpd.read_file(folder / "municipalities_589.gpkg", columns=["CD_MUNTY_REFNIS"])
    points = shapes.centroid.set_axis(shapes["CD_MUNTY_REFNIS"].astype(int))
    table = pd.read_excel(folder / "TF_SOC_ADI_MUNTY.xlsx", engine="calamine", index_col="CD_MUNTY_REFNIS")
    columns = ["MS_MEDIAN", "MS_Q1", "MS_Q3", "MS_ADMIN_AROP", "MS_PERC_NOT_ELIGIBLE"]
    sets = []
    for _, year in table[table.index.isin(points.index)].groupby("CD_YEAR"):
        people = year["MS_NBR_ELIGIBLE"] + year["MS_NBR_NOT_ELIGIBLE"]
        sets.append(outliers(local_outliers(year[columns], points, population=people)))
    assert all(sets)
    assert np.mean([len(one & other) / len(one | other) for one, other in pairwise(sets)]) >= 0.7


def test_wolfsburgs_gdp_stands_out(shared):
    result = local_outliers(load(shared / "studies/germany.yaml"))
    assert result.loc["03103", ["status", "driver", "ratio_to"]].tolist() == ["outlier", "gdp", ""]


@pytest.mark.parametrize(("factor", "expected"), [(1.02, set()), (1.7, {PLACE})])
def test_a_value_that_is_odd_only_beside_another_must_be_far_off_and_has_its_ratio_named(factor, expected):
    rng, data = np.random.default_rng(1), smooth_data()
    data["total"] = rng.lognormal(5, 0.3, len(data))
    data.loc[PLACE, "total"] = 150
    data["part"] = 0.8 * data["total"] * rng.lognormal(0, 0.001, len(data))
    data.loc[PLACE, "part"] *= factor
    result = local_outliers(data, places(), transform="log")
    assert outliers(result) == expected
    assert set(result.loc[PLACE, ["driver", "ratio_to"]]) == {"total", "part"}


def test_a_wild_neighbour_barely_moves_a_gap():
    values = np.random.default_rng(2).normal(size=(200, 1))
    neighbours = (np.arange(200)[:, None] + np.arange(1, 9)) % 200
    before = neighbour_gaps(values, neighbours)
    values[50] = 1e5
    assert np.abs(np.delete(neighbour_gaps(values, neighbours) - before, 50)).max() < 1.5


@pytest.mark.parametrize("correlation", [0, 0.5, 0.99])
def test_gaussian_gaps_pass_their_limit_at_about_the_stated_rate(correlation):
    shape = correlation + (1 - correlation) * np.eye(4)
    gaps = np.random.default_rng(3).multivariate_normal(np.zeros(4), shape, 50_000)
    assert np.mean(overall(gaps) > chance_limit(gaps, 0.01)) == pytest.approx(0.01, abs=0.004)


def test_a_few_zeros_leave_the_transform_of_the_other_values_alone():
    values = np.random.default_rng(4).lognormal(10, 0.2, 2000)
    changed = shifted_power(np.append(values, np.zeros(5)), 0.0)
    np.testing.assert_allclose(changed.forward(values), np.log(values / np.median(values)), atol=1e-12)
    assert changed.forward(np.zeros(1))[0] < changed.forward(values).min() - 0.9
