import numpy as np
import pytest
from scipy import stats

from vicinal.robust.scale import mad, median, midranks, standardise


@pytest.fixture
def gappy():
    rng = np.random.default_rng(1)
    values = rng.normal(size=(21, 6, 30)).round(1)
    values[rng.random(values.shape) < 0.05] = np.nan
    return values


@pytest.mark.parametrize("axis", [0, 2, -1])
@pytest.mark.parametrize("complete", [False, True])
def test_agrees_with_numpy_and_scipy(gappy, axis, complete):
    values = np.nan_to_num(gappy) if complete else gappy
    before = values.copy()
    np.testing.assert_allclose(median(values, axis), np.nanmedian(values, axis))
    expected = 1.4826 * stats.median_abs_deviation(values, axis, nan_policy="omit")
    np.testing.assert_allclose(mad(values, axis), expected)
    np.testing.assert_array_equal(
        midranks(values, axis), stats.rankdata(values, axis=axis, nan_policy="omit")
    )
    np.testing.assert_array_equal(values, before)


def test_a_tied_majority_falls_back_on_the_mean_deviation():
    assert mad([0, 0, 0, 0, 10, np.nan]) == pytest.approx(1.2533 * 2)


def test_constant_and_missing_columns():
    values = np.array([[7, np.nan, 1], [7, np.nan, 2], [7, np.nan, 3]])
    np.testing.assert_array_equal(mad(values), [0, np.nan, 1.4826])
    np.testing.assert_allclose(standardise(values)[0], [0, np.nan, -1 / 1.4826])
    assert np.isnan(mad(np.empty((0, 2)))).all()


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_do_not_matter(gappy, unit):
    np.testing.assert_allclose(standardise(gappy * unit), standardise(gappy), atol=1e-12)


@pytest.mark.parametrize("n", [1, 2, 3, 1000, 1001])
def test_sorted_and_infinite_values(n):
    values = np.arange(float(n))
    assert mad(values) == pytest.approx(1.4826 * stats.median_abs_deviation(values))
    assert median(np.concatenate([[np.inf], values, [-np.inf]])) == np.median(values)
