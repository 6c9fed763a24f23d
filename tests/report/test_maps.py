import base64
import io
import re

import geopandas as gpd
import numpy as np
import pytest
import shapely
import typst
from PIL import Image, ImageColor
from support.maps import example, grid
from support.reports import outline_of

from vicinal.report import colours
from vicinal.report.areas import whole_map
from vicinal.report.maps import static
from vicinal.report.maps.classes import NO_RESULT, Classes, value_classes
from vicinal.report.measure import Measure
from vicinal.report.wording import Wording


def shapes_of(outline):
    """Each unit as a shape again, by the even-odd rule."""
    rings = [
        shapely.make_valid(shapely.Polygon(ring))
        for ring in np.split(outline.vertices, outline.ring_starts[1:])
    ]
    ends = np.cumsum(outline.ring_counts)
    shapes = []
    for start, end in zip(ends - outline.ring_counts, ends, strict=True):
        shape = shapely.Polygon()
        for ring in rings[start:end]:
            shape = shape.symmetric_difference(ring.buffer(0))
        shapes.append(shape)
    return np.array(shapes)


def degrees(west, south, side=10, step=1):
    squares = grid(side).affine_transform([step / 1e3, 0, 0, step / 1e3, west, south])
    return list(squares)


def width(boxes):
    return boxes[:, 2].max() - boxes[:, 0].min()


def test_simplified_shapes_keep_their_areas():
    geometry = example("georgia").geometry
    areas = shapely.area(shapes_of(outline_of(geometry)))
    assert areas / areas.sum() == pytest.approx((geometry.area / geometry.area.sum()).to_numpy(), rel=0.02)


def test_batches_change_nothing(monkeypatch):
    geometry = example("sids2").geometry.set_crs(4267)
    whole = outline_of(geometry)
    monkeypatch.setattr("vicinal.report.stored.SHAPES_AT_ONCE", 7)
    for module in ("simplify", "outline"):
        monkeypatch.setattr(f"vicinal.report.maps.{module}.VERTICES_AT_ONCE", 101)
    np.testing.assert_array_equal(outline_of(geometry).vertices, whole.vertices)


def test_neighbours_keep_one_border_without_gaps_or_overlaps():
    def wobble(points):
        return points + 60 * np.sin(points[:, ::-1] / 90)

    geometry = gpd.GeoSeries(shapely.transform(grid(5).segmentize(5).to_numpy(), wobble))
    outline = outline_of(geometry)
    shapes = shapes_of(outline)
    whole = shapely.union_all(shapes)
    assert len(outline.vertices) < geometry.count_coordinates().sum() / 5
    assert (whole.geom_type, len(whole.interiors)) == ("Polygon", 0)
    assert whole.area == pytest.approx(shapely.area(shapes).sum(), rel=1e-9)


@pytest.mark.parametrize("most_vector_units", [100, 0])
def test_holes_enclaves_and_parts_are_painted_right(most_vector_units, monkeypatch):
    monkeypatch.setattr(static, "MOST_VECTOR_UNITS", most_vector_units)
    enclave, lake = shapely.box(1, 1, 3, 3), shapely.box(6, 6, 9, 9)
    host = shapely.box(0, 0, 10, 10).difference(enclave).difference(lake)
    outline = outline_of(gpd.GeoSeries([shapely.MultiPolygon([enclave, shapely.box(10, 0, 13, 10)]), host]))
    picture = static.StaticMap(outline, []).picture(
        Classes(np.array([0, 1]), ["#ff0000", "#0000ff"], ["", ""], ""), ""
    )
    assert ("<image" in picture) == (most_vector_units == 0)
    page = b"#set page(width: auto, height: auto, margin: 0pt)\n#image(bytes(sys.inputs.svg), width: 420pt)"
    image = Image.open(io.BytesIO(typst.compile(page, format="png", ppi=72, sys_inputs={"svg": picture})))
    scale = (static.WIDTH - 2 * static.MARGIN) / 13

    def colour_at(x, y):
        return image.getpixel((static.MARGIN + x * scale, static.MARGIN + (10 - y) * scale))[:3]

    assert colour_at(2, 2) == colour_at(11.5, 5) == (255, 0, 0)
    assert colour_at(5, 5) == (0, 0, 255)
    assert colour_at(7.5, 7.5) == (255, 255, 255)


def test_a_raster_hatches_places_without_a_result(monkeypatch):
    monkeypatch.setattr(static, "MOST_VECTOR_UNITS", 0)
    classes = Classes(np.full(4, NO_RESULT), [], [], "Not tested")
    picture = static.StaticMap(outline_of(grid(2)), []).picture(classes, "")
    image = Image.open(io.BytesIO(base64.b64decode(re.search(r"base64,([^\"]+)", picture)[1])))
    assert (
        0.2 < (np.asarray(image.convert("RGB")) == ImageColor.getrgb(colours.HATCH)).all(axis=2).mean() < 0.4
    )
    assert "Not tested" in picture


def test_distant_territories_go_into_insets_and_near_islands_stay():
    mainland, island = degrees(0, 42), degrees(11, 42, side=1)
    overseas = degrees(-61, 14, side=2, step=0.2) + degrees(55, -21, side=2, step=0.2)
    outline = outline_of(gpd.GeoSeries(mainland + island + overseas, crs=4326))
    assert outline.panels.tolist() == [0] * 101 + [1] * 4 + [2] * 4
    assert width(outline.boxes[:100]) > 0.6 * width(outline.box[None])
    for inset, frame in enumerate(shapely.box(*outline.frames.T), start=1):
        assert shapely.contains(frame, shapely.box(*outline.boxes[outline.panels == inset].T)).all()
        assert not shapely.intersects(frame, shapely.box(*outline.boxes[outline.panels != inset].T)).any()
    assert len(outline.take(np.arange(101, 105)).frames) == 0
    assert outline.take(np.array([0, 106])).frames.tolist() == outline.frames[1:].tolist()


def test_alaska_hawaii_and_puerto_rico_become_insets(shared):
    counties = gpd.read_file(shared / "data/usa/gz_2010_us_050_00_20m.json")
    panels = outline_of(counties.geometry).panels
    assert [set(counties["STATE"][panels == inset]) for inset in (1, 2, 3, 4)] == [
        {"15"},
        {"02"},
        {"72"},
        set(),
    ]


def test_a_remote_speck_of_a_unit_does_not_shrink_the_map():
    shapes = degrees(0, 42)
    shapes[0] = shapely.MultiPolygon([shapes[0], shapely.box(100, 0, 100.01, 0.01)])
    outline = outline_of(gpd.GeoSeries(shapes, crs=4326))
    assert (outline.ring_counts == 1).all()
    assert len(outline.frames) == 0


def test_the_180th_meridian_is_no_seam():
    across = gpd.GeoSeries(degrees(175, 50, side=5) + degrees(-180, 50, side=5), crs=4326)
    elsewhere = gpd.GeoSeries(degrees(5, 50, side=5) + degrees(10, 50, side=5), crs=4326)
    boxes = outline_of(elsewhere).boxes
    assert np.abs(outline_of(across).boxes - boxes).max() < width(boxes) / 500


def test_north_is_up_and_the_ground_keeps_its_shape():
    outline = outline_of(gpd.GeoSeries(degrees(10, 59.9, side=2, step=0.1), crs=4326))
    left, top, right, bottom = outline.box
    assert (right - left) / (bottom - top) == pytest.approx(np.cos(np.radians(60)), rel=0.01)
    assert outline.anchors[0, 0] < outline.anchors[1, 0]
    assert outline.anchors[0, 1] > outline.anchors[2, 1]


@pytest.mark.parametrize(
    "shapes",
    [
        list(shapely.points([[0, 0], [1, 0], [2, 0]])),
        list(shapely.points([[1, 1]] * 3)),
        [shapely.box(0, 0, 9, 9), shapely.box(9, 0, 9.00001, 0.00001), shapely.MultiPoint([[2, 2], [3, 3]])],
        [shapely.force_3d(shapely.box(0, 0, 1, 1), 7)],
    ],
)
@pytest.mark.parametrize("crs", [None, 4326])
def test_every_unit_is_drawn_whatever_its_shape(shapes, crs, tmp_path):
    geometry = gpd.GeoSeries(shapes, crs=crs)
    before = geometry.to_wkt().tolist()
    drawn = shapes_of(outline_of(geometry))
    assert len(drawn) == len(shapes)
    assert (shapely.area(drawn) > 0).all()
    assert geometry.to_wkt().tolist() == before


def test_classes_are_even_and_their_labels_true():
    classes = value_classes(Wording("en"), np.append(np.arange(60.0), np.nan), Measure("%"))
    assert np.bincount(classes.codes[:-1]).tolist() == [10] * 6
    assert classes.codes[-1] == NO_RESULT
    assert (classes.labels[0], classes.labels[-1]) == ("0 to 9%", "50 to 59%")


def test_a_value_that_most_places_share_has_its_own_class():
    classes = value_classes(Wording("en"), np.append(np.zeros(90), np.arange(1.0, 11)), Measure())
    assert classes.labels == ["0", "1 to 10"]


@pytest.mark.parametrize(
    ("region", "held", "name"),
    [("Far Isles", 4, "Far Isles"), ("Far Isles", 9, "Port, …"), ("02", 4, "Port, …"), ("", 4, "Port, …")],
)
def test_an_inset_is_named_after_a_region_that_it_holds_or_its_largest_place(rich, region, held, name):
    units = rich.report().results.tables["units"]
    far = np.arange(len(units))[::-1]
    units = units.assign(
        region=np.where(far < held, region, "Home"),
        name=np.where(far == 2, "Port", units["name"]),
        population=np.where(far == 2, 9, 1),
    )
    shapes = degrees(0, 42, side=13)[: len(units) - 4] + degrees(55, -21, side=2, step=0.2)
    area = whole_map(rich.report(units=units).results, outline_of(gpd.GeoSeries(shapes, crs=4326)))
    assert area.inset_names == [name]
    classes = Classes(np.zeros(len(units), "u1"), ["#ffffff"], ["All"], "")
    assert f">{name}</text>" in area.map.picture(classes, "")
