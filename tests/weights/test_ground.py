import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from scipy.spatial.distance import cdist
from support.maps import grid

from vicinal.errors import NotApplicableError
from vicinal.weights.ground import ground_points
from vicinal.weights.nearest import nearest
from vicinal.weights.rules import build_adjacency


def scatter(longitude, latitude, spread=2.0, count=60):
    xy = np.random.default_rng(1).uniform(-spread, spread, (count, 2)) + np.array([longitude, latitude])
    xy[:, 0] = (xy[:, 0] + 180) % 360 - 180
    starts, ends = np.repeat(xy, count, axis=0), np.tile(xy, (count, 1))
    geodesics = Geod(ellps="WGS84").inv(*starts.T, *ends.T)[2].reshape(count, count)
    return gpd.GeoSeries(shapely.points(xy), crs=4326), geodesics


@pytest.mark.parametrize(
    ("longitude", "latitude", "crs", "error"),
    [
        (15, 62, 4326, 1e-3),
        (15, 62, 3857, 1e-3),
        (180, -17, 4326, 1e-3),
        (0, 88, 4326, 1e-3),
        (-74, 41, 2263, 5e-3),
    ],
)
def test_distances_are_geodesic(longitude, latitude, crs, error):
    places, geodesics = scatter(longitude, latitude)
    points = ground_points(places.to_crs(crs))
    np.testing.assert_allclose(cdist(points, points), geodesics, rtol=error)


@pytest.mark.parametrize(("longitude", "latitude"), [(15, 62), (180, -17)])
def test_nearest_rule_is_on_the_ground(longitude, latitude):
    places, geodesics = scatter(longitude, latitude)
    found = build_adjacency(places, rule="knn", k=4).matrix.indices.reshape(-1, 4)
    np.testing.assert_array_equal(found, np.sort(np.argsort(geodesics)[:, 1:5]))


@pytest.mark.parametrize(("spread", "radius"), [(2, 90e3), (60, 7e6), (60, 3e7)])
def test_distance_rule_is_on_the_ground(spread, radius):
    places, geodesics = scatter(180, 20, spread)
    linked = build_adjacency(places, rule="distance", distance_m=radius).matrix.toarray() > 0
    clear = np.abs(geodesics / radius - 1) > 1e-3
    np.testing.assert_array_equal(linked[clear], ((geodesics > 0) & (geodesics < radius))[clear])


def test_a_national_grid_keeps_its_metres():
    squares = grid(6).translate(150_000.1, 150_000.1).set_crs(31370)
    assert build_adjacency(squares, rule="distance", distance_m=1000).matrix.nnz == 2 * 60


def test_x_is_east_and_y_is_north():
    points = ground_points(gpd.GeoSeries(shapely.points([100, 100.1, 100], [-40, -40, -39.9]), crs=4326))
    steps = (points - points.iloc[0]).to_numpy()[1:]
    np.testing.assert_allclose(steps, [[8539, 0, 0], [0, 11103, 0]], atol=15)


def test_a_shape_on_the_180th_meridian_has_its_centroid_there():
    split = shapely.MultiPolygon([shapely.box(179.9, 0, 180, 0.1), shapely.box(-180, 0, -179.9, 0.1)])
    unsplit = shapely.Polygon([(179.9, 0), (-179.9, 0), (-179.9, 0.1), (179.9, 0.1)])
    points = ground_points(gpd.GeoSeries([split, unsplit, shapely.Point(180, 0.05)], crs=4326))
    assert cdist(points, points).max() < 1


def test_row_order_changes_no_bit():
    places, _ = scatter(15, 62)
    assert ground_points(places.sample(frac=1, random_state=1)).sort_index().equals(ground_points(places))


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from([1, 3, 8, 10**6]))
def test_nearest_equals_a_stable_sort(seed, k, side):
    rng = np.random.default_rng(seed)
    points = rng.integers(side, size=(70, 2)).astype(float)
    among, units = rng.random(70) < 0.7, rng.permutation(70)[:40]
    distances = np.where(among & ~np.eye(70, dtype=bool), cdist(points, points), np.inf)
    index, distance = nearest(points, k, among)
    np.testing.assert_array_equal(index, np.argsort(distances, kind="stable")[:, :k])
    np.testing.assert_allclose(distance, np.sort(distances)[:, :k])
    np.testing.assert_array_equal(nearest(points, k, among, units)[0], index[units])


def test_nearest_needs_more_units_than_neighbours():
    assert nearest(np.eye(3), 2)[0].tolist() == [[1, 2], [0, 2], [0, 1]]
    with pytest.raises(NotApplicableError):
        nearest(np.eye(3), 3)
