import gzip
import json
import zipfile

import geopandas as gpd
import pytest
import shapely
from support.ingest import CODES, listed, squares

from vicinal.errors import InputError
from vicinal.ingest.maps.boundaries import read_boundaries
from vicinal.study.sources import Boundaries

NAMES = ["Doña Ana", "München", "Besançon"]


def collection(*features):
    made = [{"type": "Feature", "properties": {"code": code}, "geometry": shape} for code, shape in features]
    return json.dumps({"type": "FeatureCollection", "features": made})


def shaped(shape):
    return shapely.geometry.mapping(shapely.from_wkt(shape) if isinstance(shape, str) else shape)


@pytest.mark.parametrize("packing", ["plain", "zip"])
@pytest.mark.parametrize("suffix", ["gpkg", "geojson", "shp", "fgb", "parquet", "gdb"])
def test_formats(files, suffix, packing):
    frame = squares(name=NAMES, x=[1.5, 2, 3]).iloc[::-1]
    path = files.folder / f"carte é.{suffix}"
    if suffix == "parquet":
        frame.set_index("code").to_parquet(path)
    else:
        frame.to_file(
            path,
            layer="towns" if suffix == "gdb" else None,
            driver="OpenFileGDB" if suffix == "gdb" else None,
        )
    if packing == "zip":
        parts = [part for part in files.folder.rglob("*") if part.is_file()]
        with zipfile.ZipFile(path := files.folder / "download", "w") as archive:
            for part in parts:
                archive.write(part, f"maps/{part.relative_to(files.folder)}")
    found = files.map(None, path.name, id="CODE", name="name")
    assert list(found.shapes.index) == list(CODES)
    assert list(found.shapes["name"]) == NAMES
    assert list(found.columns["x"]) == [1.5, 2, 3]
    assert found.shapes.crs.is_geographic
    assert found.shapes.total_bounds == pytest.approx([0, 50, 0.3, 50.1])
    assert found.audit.empty


@pytest.mark.parametrize("file", ["new!.gpkg", "a#b?c;d 100%.geojson"])
def test_file_names_that_look_like_addresses(files, file):
    files.write(squares(), f"m.{file.rpartition('.')[2]}").rename(files.folder / file)
    assert len(files.map(None, file).shapes) == 3


def test_gzipped_and_latin_1_geojson(files):
    text = squares(name=NAMES).to_json(ensure_ascii=False)
    for content in (gzip.compress(text.encode()), text.encode("cp1252"), text.encode("utf-8-sig")):
        assert list(files.map(content, "m.json", name="name").shapes["name"]) == NAMES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_shapefile_that_does_not_state_its_encoding(files, encoding):
    squares(name=NAMES).to_file(files.folder / "m.shp", encoding=encoding)
    (files.folder / "m.cpg").unlink()
    assert list(files.map(None, "m.shp", name="name").shapes["name"]) == NAMES


def test_geojson_ids_beside_the_properties(files):
    document = json.loads(squares().to_json())
    for number, feature in zip((7, 9, 8), document["features"], strict=True):
        feature["id"] = number
    assert files.map(json.dumps(document), "m.json", id="id").columns["code"].to_dict() == dict(
        zip("798", CODES, strict=True)
    )


def test_several_layers_or_members_need_a_choice(files):
    for layer, codes in (("towns", CODES), ("provinces", ["01"])):
        squares(codes).to_file(files.folder / "m.gpkg", layer=layer)
    with pytest.raises(InputError, match="Set `layer`"):
        files.map(None)
    assert len(files.map(None, layer="Provinces").shapes) == 1
    with zipfile.ZipFile(files.folder / "m.zip", "w") as archive:
        archive.writestr("a.geojson", squares().to_json())
        archive.writestr("b.geojson", squares(["01"]).to_json())
    with pytest.raises(InputError, match="Set `member`"):
        files.map(None, "m.zip")
    assert len(files.map(None, "m.zip", member="b.geojson").shapes) == 1


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("file", ["m.shp", "m.gpkg"])
def test_no_crs_is_never_guessed(files, file):
    with pytest.raises(InputError, match=r"no coordinate system.*`crs"):
        files.map(squares(crs=None), file)
    assert files.map(None, file, crs="planar").shapes.crs is None
    assert files.map(None, file, crs=4326).shapes.crs == "EPSG:4326"
    with pytest.raises(InputError, match="`crs: Lambert 2099` is unknown"):
        files.map(None, file, crs="Lambert 2099")


def test_geojson_is_in_degrees_only_when_in_range(files):
    text = collection(("a", shaped(shapely.box(150_000, 170_000, 151_000, 171_000))))
    with pytest.raises(InputError, match=r"no degrees.*Set `crs`"):
        files.map(text, "m.geojson")
    assert files.map(text, "m.geojson", crs="EPSG:31370").shapes.crs.is_projected


def test_topojson(files):
    geometries = [{"type": "Polygon", "arcs": [[0]], "id": "a"}]
    objects = {"towns": {"type": "GeometryCollection", "geometries": geometries}}
    document = {"type": "Topology", "arcs": [[[0, 0], [1, 0], [1, 1], [0, 0]]], "objects": objects}
    assert files.map(json.dumps(document), "m.json", id="id").shapes.crs == "EPSG:4326"


def test_bad_shapes_are_repaired_or_left_out_and_listed(files):
    found = files.map(
        collection(
            ("bowtie", shaped("POLYGON ((2 0, 4 2, 4 0, 2 2, 2 0))")),
            ("open", {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 1]]]}),
            ("mixed", shaped("GEOMETRYCOLLECTION (POLYGON ((0 2, 1 2, 1 3, 0 2)), LINESTRING (5 5, 6 6))")),
            ("null", None),
            ("flat", shaped("POLYGON ((0 0, 1 0, 2 0, 0 0))")),
            ("line", shaped("LINESTRING (0 0, 1 1)")),
            (None, shaped(shapely.box(0, 0, 1, 1))),
        ),
        "m.geojson",
    )
    assert dict(zip(found.shapes.index, shapely.area(found.shapes.geometry.array), strict=True)) == {
        "bowtie": 2,
        "mixed": 0.5,
        "open": 1,
    }
    assert found.shapes.is_valid.all()
    issues = {
        "": "no_code",
        "bowtie": "repaired_shape",
        "flat": "empty",
        "line": "not_an_area",
        "null": "empty",
    }
    assert found.audit.set_index("id")["issue"].to_dict() == issues


def test_a_shape_across_180_is_cut_there_and_a_polar_cap_is_not(files):
    across = shaped("POLYGON ((179 -17, -179 -17, -179 -16, 179 -16, 179 -17))")
    found = files.map(
        collection(("across", across), ("cap", shaped(shapely.box(-180, -90, 180, -80)))), "m.json"
    )
    halves = shapely.union(shapely.box(179, -17, 180, -16), shapely.box(-180, -17, -179, -16))
    assert found.shapes.geometry["across"].equals(halves)
    assert found.shapes.geometry["cap"].area == 3600
    assert found.audit[["id", "issue"]].to_numpy().tolist() == [["across", "crosses_180"]]


def test_features_that_share_a_code_are_named_and_dissolved_on_request(files):
    frame = squares(
        ["a", "b", "a"], name=["Aa", "Bb", "Aa"], whole=[9, 5, 9], part=[1, 5, 2], note=["x", "y", "z"]
    )
    with pytest.raises(InputError, match=r"duplicate codes.*'a Aa'.*`dissolve: true`"):
        files.map(frame, name="name")
    found = files.map(None, name="name", dissolve=True)
    assert found.shapes.geometry["a"].area == pytest.approx(0.02)
    assert (listed(found.columns["whole"]), listed(found.columns["part"])) == ([9, 5], [None, 5])
    assert found.audit.to_numpy().tolist() == [["a", "Aa", "dissolved"]]
    assert list(files.map(None, dissolve=True, aggregate="sum").columns["part"]) == [3, 5]
    backwards = files.map(frame[::-1], "b.gpkg", name="name", dissolve=True)
    assert backwards.shapes.to_wkb().equals(found.shapes.to_wkb())


def test_keys_of_the_map(files):
    frame = squares(
        ["x_1", "x_2", "y_3"],
        region=["NA", "NA", None],
        level=["03000", "03000", "02000"],
        n=[1001.0, 1002, 7],
    )
    found = files.map(frame, id_pattern=r"_(\d)", region="region", where={"level": 3000})
    assert found.shapes[["name", "region"]].to_numpy().tolist() == [["1", "NA"], ["2", "NA"]]
    assert list(files.map(None, id="n", where={"n": {"min": 1000}}).shapes.index) == ["1001", "1002"]
    with pytest.raises(InputError, match="`id_pattern` does not match 'y_3'"):
        files.map(None, id_pattern=r"x_(\d)")
    with pytest.raises(InputError, match=r"no column 'cod'.*Did you mean 'code'"):
        files.map(None, id="cod")


def test_points_are_units(files):
    frame = gpd.GeoDataFrame(
        {"code": CODES}, geometry=gpd.points_from_xy([0, 1, 2], [0, 0, 1], [5, 5, 5]), crs=4326
    )
    shapes = files.map(frame).shapes
    assert len(shapes) == 3
    assert not shapes.has_z.any()


def test_united_features_add_their_margins_in_quadrature(files):
    frame = squares(
        [*"aaaab"], n=[10, 20, 0, 0, 5], m=[3, 4, 12, 9, 2], lo=[7, 16, 0, 0, 3], hi=[13, 24, 0, 0, 7]
    )
    spec = Boundaries(source="m.gpkg", id="code", dissolve=True, aggregate="sum")
    found = read_boundaries(files.write(frame, "m.gpkg"), spec, "m", [["n", "m"], ["n", "lo", "hi"]])
    assert found.columns[["n", "m", "lo", "hi"]].to_numpy().tolist() == [[30, 13, 25, 35], [5, 2, 3, 7]]
