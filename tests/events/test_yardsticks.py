import numpy as np
import pytest
from scipy.spatial.distance import cdist

from vicinal.events.quantiles import deviation, quantiles
from vicinal.events.surroundings import Surroundings


def gappy(*shape):
    rng = np.random.default_rng(0)
    return np.where(rng.random(shape) < 0.3, np.nan, rng.standard_t(2, shape))


def test_quantiles_and_deviations_skip_gaps_row_by_row():
    values = gappy(6, 40)
    values[0], values[1, 1:], values[1, 0] = np.nan, np.nan, 2
    found = quantiles(values, 0, 0.37, 1)
    np.testing.assert_allclose(found[:, 1:], np.nanquantile(values[1:], [0, 0.37, 1], axis=1))
    variances = np.nanquantile(values[1:] ** 2, 0.9, axis=1) / 2.7
    for _ in range(5):
        variances = np.nanmean(np.minimum(values[1:] ** 2, 9 * variances[:, None]), axis=1)
    np.testing.assert_allclose(deviation(values), [np.nan, *np.sqrt(variances)])
    assert np.isnan(found[:, 0]).all()


@pytest.mark.parametrize("n", [10, 80])
def test_the_means_around_a_place_are_those_of_dense_weights(n):
    rng = np.random.default_rng(n)
    points, regions, weights, values = rng.random((n, 2)), rng.integers(3, size=n), rng.random(n), gappy(n)
    squares, others = cdist(points, points) ** 2, ~np.eye(n, dtype=bool)
    rings = [others & (squares.argsort().argsort() <= size) for size in (4, 10, 30)]
    region = others & (regions == regions[:, None])
    faded = rings[-1] * region / (1 + squares / np.sort(squares)[:, [4]])
    known = weights * ~np.isnan(values)
    expected = [it @ (known * np.nan_to_num(values)) / (it @ known + 0.5) for it in (*rings, region, faded)]
    around = Surroundings(points, regions)
    np.testing.assert_allclose(around.means(values, weights), expected, atol=1e-12)
    np.testing.assert_allclose(around.mean(values, weights), expected[1], atol=1e-12)
