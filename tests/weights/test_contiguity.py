import geopandas as gpd
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from libpysal.graph import Graph
from shapely import MultiPolygon, Polygon, box
from support.maps import example, grid

from vicinal import InputError
from vicinal.weights import adjacency, contiguity
from vicinal.weights.rules import build_adjacency

RULES = ["queen", "rook"]
FRAME = Polygon(box(0, 0, 900, 900).exterior, [box(300, 300, 600, 600).exterior])
SQUARE = box(0, 0, 100, 100)


def pairs(shapes, rule="queen", tolerance_m=1.0, crs=None):
    geometry = shapes if isinstance(shapes, gpd.GeoSeries) else gpd.GeoSeries(shapes, crs=crs)
    matrix = build_adjacency(geometry, rule=rule, tolerance_m=tolerance_m).matrix
    assert (matrix != matrix.T).nnz == 0
    return {(i, j) for i, j in zip(*matrix.nonzero(), strict=True) if i < j}


def within(shapes, distance):
    found = shapely.STRtree(shapes).query(shapes, "dwithin", distance=distance)
    return {(i, j) for i, j in found.T if i < j}


@pytest.mark.parametrize("name", ["columbus", "sids2", "georgia"])
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("tolerance_m", [0, None])
def test_clean_maps_agree_with_libpysal(name, rule, tolerance_m):
    geometry = example(name).geometry
    rows, columns = Graph.build_contiguity(geometry, rook=rule == "rook").sparse.nonzero()
    assert pairs(geometry, rule, tolerance_m) == {(i, j) for i, j in zip(rows, columns, strict=True) if i < j}


def test_tokyo_has_695_pairs_and_no_island():
    tokyo = build_adjacency(example("tokyo").geometry)
    assert tokyo.matrix.nnz == 2 * 695
    assert tokyo.counts.min() > 0


@pytest.mark.parametrize(
    ("first", "second", "queen", "rook"),
    [
        pytest.param(SQUARE, box(100, 100, 200, 200), True, False, id="corner"),
        pytest.param(SQUARE, box(100.5, 100.5, 200, 200), True, False, id="corner with a gap"),
        pytest.param(SQUARE, box(99.6, 99.6, 200, 200), True, False, id="corner with an overlap"),
        pytest.param(SQUARE, box(100.8, 100.8, 200, 200), False, False, id="corner too far"),
        pytest.param(SQUARE, box(100.9, 0, 200, 100), True, True, id="hairline gap"),
        pytest.param(SQUARE, box(101.1, 0, 200, 100), False, False, id="wider gap"),
        pytest.param(SQUARE, box(100, 30, 200, 60), True, True, id="T-junction"),
        pytest.param(SQUARE, box(100, 99.5, 200, 200), True, True, id="short true border"),
        pytest.param(SQUARE, Polygon([(100, 50), (200, 0), (200, 99)]), True, False, id="tip on an edge"),
        pytest.param(SQUARE, Polygon([(100, 0), (200, 50), (101.5, 100)]), True, True, id="tapering gap"),
        pytest.param(SQUARE, Polygon([(100, 0), (200, 50), (120, 100)]), True, False, id="wedge"),
        pytest.param(SQUARE, Polygon([(100, 0), (150, 50), (100, 100), (200, 50)]), True, False, id="2 tips"),
        pytest.param(SQUARE, box(50, 50, 150, 150), True, True, id="overlap"),
        pytest.param(SQUARE, box(-50, 40, 150, 60), True, True, id="cross"),
        pytest.param(SQUARE, SQUARE, True, True, id="duplicate"),
        pytest.param(SQUARE, box(40, 40, 60, 60), True, True, id="contained"),
        pytest.param(SQUARE, Polygon([(0, 50), (50, 20), (50, 80)]), True, True, id="contained, touching"),
        pytest.param(FRAME, box(300, 300, 600, 600), True, True, id="enclave"),
        pytest.param(FRAME, box(400, 400, 500, 500), False, False, id="island in a lake"),
        pytest.param(FRAME, Polygon([(300, 450), (500, 400), (500, 500)]), True, False, id="peninsula"),
    ],
)
def test_kinds_of_contact(first, second, queen, rook):
    for shapes in ([first, second], [second, first], shapely.segmentize([first, second], 7)):
        assert (bool(pairs(shapes, "queen")), bool(pairs(shapes, "rook"))) == (queen, rook)


def test_a_vertex_on_a_slanted_edge_touches_it_without_tolerance():
    start, end = np.array([500_000.1, 6e6 + 0.7]), np.array([500_313.3, 6e6 + 977.9])
    left = Polygon([start, end, start + np.array([-500, 500])])
    for share in np.linspace(0.1, 0.5, 20):
        a, b = start + share * (end - start), start + (share + 0.3) * (end - start)
        assert pairs([left, Polygon([a, b, a + np.array([500, 0])])], "rook", 0) == {(0, 1)}


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5, 3, 12]))
def test_queen_equals_geos_on_scattered_shapes(seed, tolerance):
    rng = np.random.default_rng(seed)
    discs = shapely.buffer(shapely.points(rng.uniform(0, 900, (90, 2))), rng.uniform(15, 70, 90), quad_segs=5)
    shapes = np.concatenate(
        [shapely.symmetric_difference(discs[:20], discs[20:40]), discs[40:], shapely.buffer(discs[:5], -12)]
    )
    shapes[20:30] = shapely.difference(shapes[20:30], shapely.buffer(shapes[20:30], -4))
    assert pairs(shapes, tolerance_m=tolerance) == within(shapes, tolerance)


@given(st.integers(0, 10**6))
def test_jitter_below_the_tolerance_changes_neither_rule(seed):
    rng = np.random.default_rng(seed)
    clean = grid(5)
    noisy = shapely.segmentize(clean.to_numpy(), rng.uniform(50, 900, len(clean)))
    noisy = [
        Polygon(xy[:-1] + rng.uniform(-0.3, 0.3, xy[1:].shape)) for xy in map(shapely.get_coordinates, noisy)
    ]
    for rule in RULES:
        assert pairs(noisy, rule) == pairs(clean, rule, 0)


@pytest.mark.parametrize(
    "ring",
    [
        [(0, 0)] * 5 + [(100, 0), (100, 100), (0, 100), (0, 0)],
        [(0, 0), (100, 0), (100, 100), (0, 100), (0, 0), (0, 0)],
        [(0, 0), (100, 0), (100, 100), (0, 0), (-50, 90), (-50, 0), (0, 0)],
    ],
)
def test_rings_that_revisit_their_start_gain_no_edge(ring):
    parts = MultiPolygon([Polygon(ring), box(1000, 0, 1100, 100)])
    shapes = [parts, box(400, -200, 600, 200), box(1100, 0, 1200, 100), box(-40, -100, -10, 0)]
    assert pairs(shapes) == within(np.array(shapes), 1)


@pytest.mark.parametrize(
    "crs", ["EPSG:4326", "EPSG:3857", "EPSG:4807", "EPSG:3035", "ESRI:54008", "EPSG:2263"]
)
@pytest.mark.parametrize("direction", [(1, 0), (0, 1)])
def test_the_tolerance_is_in_ground_metres(crs, direction):
    home = "+proj=tmerc +lon_0=-74 +lat_0=41" if crs == "EPSG:2263" else "+proj=tmerc +lon_0=25 +lat_0=68"
    corners = np.outer([0, 100.97, 202.0], direction)
    squares = gpd.GeoSeries(shapely.box(*corners.T, *(corners + 100).T), crs=home)
    assert pairs(squares.to_crs(crs)) == {(0, 1)}


def test_overseas_parts_get_their_own_scale():
    metre = 1 / 111_320
    equator = [box(0, 0, 0.01, 0.01), box(0.01 + 1.5 * metre, 0, 0.02, 0.01)]
    arctic = [box(0, 70, 0.01, 70.01), box(0.01 + 1.5 * metre, 70, 0.02, 70.01)]
    shapes = [MultiPolygon([equator[0], arctic[0]]), equator[1], arctic[1]]
    assert pairs(shapes, crs=4326) == {(0, 2)}


@pytest.mark.parametrize("crs", [4326, 3857])
@pytest.mark.parametrize("rule", RULES)
def test_shapes_touch_across_the_180th_meridian(crs, rule):
    split = MultiPolygon([box(179, 10, 180, 11), box(-180, 10, -179, 11)])
    unsplit = Polygon([(179, 20), (-179, 20), (-179, 21), (179, 21)])
    shapes = [box(179, 0, 180, 1), box(-180, 0, -179, 1), split, box(-179, 10, -178, 11), box(0, 10, 1, 11)]
    shapes += [unsplit, box(178, 20, 179, 21), box(-179, 20, -178, 21), box(0, 20, 1, 21)]
    assert pairs(gpd.GeoSeries(shapes, crs=4326).to_crs(crs), rule) == {(0, 1), (2, 3), (5, 6), (5, 7)}


def test_longitudes_may_run_to_360():
    across = Polygon([(359, 0), (1, 0), (1, 1), (359, 1)])
    shapes = [across, box(358, 0, 359, 1), box(1, 0, 2, 1), box(180, 0, 181, 1)]
    assert pairs(shapes, crs=4326) == {(0, 1), (0, 2)}


def test_a_polar_cap_keeps_its_shape():
    assert pairs([box(-180, -90, 180, -80), box(0, -80, 1, -79), box(5, 0, 6, 1)], crs=4326) == {(0, 1)}


def test_collections_count_by_their_polygons():
    stray = shapely.GeometryCollection([MultiPolygon([SQUARE]), shapely.LineString([(0, 0), (0, 600)])])
    assert pairs([stray, box(100, 0, 200, 100), box(0, 500, 100, 600)]) == {(0, 1)}


@pytest.mark.parametrize("scale", [1e-90, 1e-6, 1e90])
def test_a_planar_map_may_have_any_unit(scale):
    scaled = shapely.transform(grid(4).to_numpy(), lambda xy: xy * scale)
    assert [len(pairs(scaled, rule, None)) for rule in RULES] == [42, 24]


def test_one_shape_is_an_island():
    assert pairs([SQUARE]) == set()


def test_a_tolerance_as_wide_as_planar_shapes_is_refused():
    with pytest.raises(InputError, match="map's own unit"):
        pairs(example("columbus").geometry, tolerance_m=2)


def test_points_are_refused_with_a_remedy():
    with pytest.raises(InputError, match=r"'1' are points.*knn"):
        pairs([SQUARE, shapely.Point(0, 0)])


def test_metres_declared_as_degrees_are_refused():
    with pytest.raises(InputError, match="cannot be in WGS 84"):
        pairs(grid(3).set_crs(4326))


def test_a_heap_of_shapes_is_refused(monkeypatch):
    monkeypatch.setattr(adjacency, "MOST_LINKS", 0)
    with pytest.raises(InputError, match="near a great many"):
        pairs([SQUARE] * 200)


@pytest.mark.parametrize("name", ["sids2", "tokyo"])
def test_both_rules_at_once_and_in_parts_are_those_of_each_alone(name, monkeypatch):
    geometry = example(name).geometry
    alone = {rule: build_adjacency(geometry, rule=rule).matrix for rule in RULES}
    monkeypatch.setattr(contiguity, "SHAPES_AT_ONCE", 11)
    for rule, found in contiguity.contiguity(geometry, RULES, None).items():
        assert (found.matrix != alone[rule]).nnz == 0
    assert alone["queen"].nnz > alone["rook"].nnz


def test_a_contained_shape_is_found_across_parts(monkeypatch):
    monkeypatch.setattr(contiguity, "SHAPES_AT_ONCE", 1)
    assert pairs([box(2000, 0, 2100, 100), FRAME, box(400, 400, 500, 500), box(40, 40, 60, 60)]) == {(1, 3)}
