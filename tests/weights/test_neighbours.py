import geopandas as gpd
import numpy as np
import pytest
import shapely
from libpysal.graph import Graph, read_gal
from support.maps import EXAMPLES, example, grid

from vicinal import InputError, neighbours
from vicinal.weights import adjacency
from vicinal.weights.gal import write_gal
from vicinal.weights.ground import ground_points
from vicinal.weights.rules import build_adjacency, other_rules


def sets(graph):
    return {unit: set(others) for unit, others in graph.neighbors.items()}


def with_island():
    squares = grid(3)
    squares.iloc[4] = shapely.box(9e3, 9e3, 1e4, 1e4)
    return squares.sample(frac=1, random_state=1)


def test_the_graph_is_the_one_libpysal_builds():
    squares = with_island()
    ours, theirs = neighbours(squares), Graph.build_contiguity(squares, rook=False)
    assert list(ours.unique_ids) == list(squares.index)
    assert list(ours.isolates) == ["u000004"]
    assert ours.adjacency.to_dict() == theirs.adjacency.to_dict()
    np.testing.assert_array_equal(ours.sparse.toarray(), theirs.sparse.toarray())
    np.testing.assert_allclose(
        neighbours(squares, style="row").lag(np.arange(9)), theirs.transform("R").lag(np.arange(9))
    )
    assert ours.n_components == 2
    assert ours.to_W().id_order == list(squares.index)


def test_distance_rules_agree_with_libpysal():
    georgia = example("georgia")
    centres = georgia.centroid
    assert sets(neighbours(georgia, "knn", k=5)) == sets(Graph.build_knn(centres, 5))
    assert sets(neighbours(georgia, "distance", distance_m=3e4)) == sets(
        Graph.build_distance_band(centres, 3e4)
    )


def test_ties_do_not_depend_on_row_order():
    shuffled = grid(5).sample(frac=1, random_state=2)
    before = shuffled.copy()
    assert sets(neighbours(shuffled, "knn", k=3)) == sets(neighbours(grid(5), "knn", k=3))
    assert shuffled.equals(before)


def test_coincident_points_are_neighbours():
    points = gpd.GeoSeries(shapely.points(np.full((5, 2), 1e3)))
    assert neighbours(points, "knn", k=2).cardinalities.tolist() == [2] * 5
    assert neighbours(points, "distance", distance_m=1).cardinalities.tolist() == [4] * 5


def test_a_map_of_islands_is_a_graph():
    assert len(neighbours(grid(2), "distance", distance_m=1, style="global").isolates) == 4


def test_lengths_on_a_map_that_could_be_degrees_need_a_crs():
    sids = example("sids2")
    assert neighbours(sids).nonzero == 490
    for settings in ({"rule": "knn"}, {"tolerance_m": 0.01}):
        with pytest.raises(InputError, match=r"no CRS.*planar"):
            neighbours(sids, **settings)
    assert sets(neighbours(sids, "knn", crs="planar")) == sets(Graph.build_knn(sids.centroid, 6))
    assert sets(neighbours(sids, "knn", crs=4326)) != sets(neighbours(sids, "knn", crs="planar"))
    assert sids.crs is None


@pytest.mark.parametrize("name", ["columbus", "sids2", "georgia"])
@pytest.mark.parametrize("crs", [None, "planar"])
def test_spelling_out_the_default_tolerance_changes_nothing(name, crs):
    shapes = example(name).geometry
    ours = neighbours(shapes, rule="queen", tolerance_m=1.0, crs=crs)
    assert sets(ours) == sets(Graph.build_contiguity(shapes, rook=False))


def test_a_tolerance_that_could_be_a_degree_or_a_metre_needs_a_crs():
    fields = gpd.GeoSeries(shapely.box([0, 10.5], 0, [10, 20], 10))
    with pytest.raises(InputError, match="no CRS"):
        neighbours(fields, tolerance_m=1)
    assert neighbours(fields, tolerance_m=1, crs="planar").nonzero == 2


def test_links_are_added_and_removed_both_ways():
    add, remove = [("u000004 ", "u000000"), ("u000001", "u000000")], [("u000003", "u000000")]
    graph = sets(neighbours(with_island(), add=add, remove=remove, style="binary"))
    assert graph["u000000"] == {"u000001", "u000004"}
    assert graph["u000004"] == {"u000000"}
    assert "u000000" not in graph["u000003"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rule": "quen"}, "Did you mean 'queen'"),
        ({"rule": "distance"}, "go together"),
        ({"distance_m": 5}, "go together"),
        ({"rule": "file"}, "go together"),
        ({"k": 3}, "only applies"),
        ({"rule": "knn", "k": 9}, "at most 8"),
        ({"rule": "knn", "k": 2.5}, "whole number"),
        ({"tolerance_m": -1}, "not below zero"),
        ({"tolerance_m": np.nan}, "finite"),
        ({"style": "W"}, "no style"),
        ({"crs": "nowhere"}, "no known CRS"),
        ({"add": [("u000000", "x")]}, "'x', which the map lacks"),
        ({"add": [("u000000", "u000000")]}, "with itself"),
        ({"add": ("u000000", "u000001")}, "list of pairs"),
        ({"add": [("u000000", "u000008")], "remove": [("u000008", "u000000")]}, "both added and removed"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        neighbours(grid(3), **settings)


@pytest.mark.parametrize(
    ("geometry", "message"),
    [
        (gpd.GeoSeries([shapely.box(0, 0, 1, 1), None, shapely.Polygon()]), "'1', '2' are missing"),
        (grid(2).set_axis(list("abca")), "repeats 'a'"),
        (grid(2).iloc[:0], "no rows"),
        ([shapely.box(0, 0, 1, 1)], "Expected a GeoSeries"),
    ],
)
def test_bad_geometry_is_named(geometry, message):
    with pytest.raises(InputError, match=message):
        neighbours(geometry)


def test_a_dense_radius_is_refused(monkeypatch):
    monkeypatch.setattr(adjacency, "MOST_LINKS", 0)
    with pytest.raises(InputError, match="about 99 neighbours"):
        neighbours(grid(10), "distance", distance_m=1e6)


@pytest.mark.parametrize(
    ("geometry", "rule", "names"),
    [
        (grid(6), "queen", ["rook", "knn6", "knn10"]),
        (grid(6), "knn", ["queen", "knn4", "knn10"]),
        (grid(6).centroid, "distance", ["knn4", "knn6", "knn10"]),
        (grid(1, 3), "rook", ["queen"]),
    ],
)
def test_other_rules_are_those_they_name(geometry, rule, names):
    add = [geometry.index[[0, -1]]]
    others = other_rules(geometry, ground_points(geometry), rule, None, 6, add=add)
    assert list(others) == names
    for name, found in others.items():
        settings = {"rule": "knn", "k": int(name[3:])} if name.startswith("knn") else {"rule": name}
        assert (found.matrix != build_adjacency(geometry, **settings, add=add).matrix).nnz == 0


@pytest.mark.parametrize("rule", ["queen", "knn"])
def test_gal_files_make_the_round_trip(tmp_path, rule):
    squares = with_island().set_axis(
        ["Le Roeulx", "Le%20Roeulx", "Liège", "007", "7", "a\tb", "NA", "L'Écluse", "z"]
    )
    write_gal(build_adjacency(squares, rule=rule), tmp_path / "w.gal")
    graph = neighbours(squares, rule)
    assert sets(neighbours(squares, "file", source=tmp_path / "w.gal")) == sets(graph)
    assert read_gal(tmp_path / "w.gal").cardinalities.tolist() == graph.cardinalities.tolist()


def test_a_geoda_file_matches_a_part_of_its_map():
    sids = example("sids2")
    whole = sets(neighbours(sids, "rook"))
    part = sets(neighbours(sids.iloc[:60], "file", source=EXAMPLES / "sids2/sids2.gal"))
    assert part == {unit: whole[unit] & set(part) for unit in sids.index[:60]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "Cannot read w.gal"),
        ("", "not a complete GAL file"),
        ("2\na 1\nb\n", "not a complete GAL file"),
        ("1\na 1\nb\nb 1\na\n", "header is '1', and it lists 2 units"),
        ("2\na 2\nb\nb 1\na\n", "line 2: the count of 'a' is 2, but the next line lists 'b'"),
        ("2\na 2\nb b\nb 1\na\n", "the count of 'a' is 2"),
        ("2\na 1\nb\nb 1\n", "line 4: the count of 'b' is 1, but the next line lists no neighbour"),
        ("2\na 0\nb\nb 1\na\n", "line 3: expected a code and a count"),
        ("2\na 1\nc\nb 1\na\n", "neighbour 'c'"),
        ("3\na 1\nb\nb 1\na\nb 1\na\n", "each unit once"),
        ("3\na 0\n\nb 0\n\nb 0\n\n", "'b' twice"),
        ("2\n1 1\n2\n2 1\n1\n", "lacks the units 'a', 'b'"),
    ],
)
def test_bad_gal_files_are_named(tmp_path, text, message):
    if text is not None:
        (tmp_path / "w.gal").write_text(text)
    with pytest.raises(InputError, match=message):
        neighbours(grid(1, 2).set_axis(["a", "b"]), "file", source=tmp_path / "w.gal")
