"""The PDF, the figures, the GeoPackage and the logo."""

import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from importlib.util import find_spec
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import shapely
import typst
from PIL import Image
from support.reports import CHAPTERS, LOGO, MARKUP, SCRIPT_NAMES, WILD, WILD_NAME, pdf_text, stored, under
from typst import Fonts

from vicinal.errors import InputError
from vicinal.report import publish
from vicinal.report.chapter import Context
from vicinal.report.geopackage import write_geopackage
from vicinal.report.render import fonts
from vicinal.report.render.fonts import fonts_for
from vicinal.report.render.logo import read_logo
from vicinal.report.results import Results

SHAPED_NAMES = ("กรุงเทพมหานคร", "मुंबई", "ঢাকা", "አዲስ አበባ", "சென்னை", "ရန်ကုန်", "ភ្នំពេញ", "කොළඹ")
needs_extra = pytest.mark.skipif(not all(map(find_spec, fonts.EXTRA)), reason="needs the fonts extra")
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")


@needs_poppler
def test_the_pdf_has_the_pages_findings_and_users_text_as_text(rich):
    text = pdf_text(rich.release / "report.pdf").replace(" ", "")
    zone = next(it for it in under(rich.report(), "Where values are high and low")[1:] if it.lead)
    for words in (
        MARKUP,
        "Office & <Co>",
        WILD_NAME,
        "Mean age",
        "References",
        zone.lead + zone.text[:20],
        under(rich.report(), "Places that stand out")[0].lead,
    ):
        assert words.replace(" ", "") in text


@needs_poppler
def test_the_pdf_says_when_it_draws_only_some_indicators(rich, tmp_path, monkeypatch):
    monkeypatch.setattr(publish, "MOST_PRINTED_INDICATORS", 2)
    rich.report().write_print(tmp_path)
    assert "draw 2 of the 5 indicators" in pdf_text(tmp_path / "report.pdf")
    assert sorted(path.name for path in tmp_path.glob("figures/*-values.svg")) == [
        "01-income-values.svg",
        "02-age-values.svg",
    ]


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(typst, "Fonts", lambda include_system_fonts, **given: Fonts(False, **given))


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setattr(fonts, "EXTRA", ("not_installed",))


def test_a_plain_installation_covers_europe_and_knows_what_it_lacks(no_system_fonts, no_extra):
    with fonts_for(set("Київ القاهرة Αθήνα חיפה Երևան თბილისი Łódź Huế ວຽງຈັນ ⴰⴳⴰⴷⵉⵔ ≤−€ 東京")) as (
        _,
        missing,
    ):
        assert missing == ["京", "東"]


@needs_extra
def test_the_extra_covers_the_other_common_scripts(no_system_fonts):
    with fonts_for(set("".join([*SCRIPT_NAMES.values(), *SHAPED_NAMES, "서울 北京"]))) as (_, missing):
        assert missing == []


def test_the_computers_fonts_serve_only_for_what_the_others_lack(no_extra):
    if not any("CJK" in family for family in Fonts().families()):
        pytest.skip("needs the Noto CJK fonts on this computer")
    for name, is_searched in (("Київ", False), ("東京", True)):
        with fonts_for(set(name)) as (found, missing):
            assert missing == []
            assert any("CJK" in family for family in found.families()) == is_searched


@needs_poppler
def test_a_character_without_a_font_is_announced(rich, tmp_path, no_system_fonts, no_extra):
    with pytest.warns(UserWarning, match=r"CJK UNIFIED.*U\+F8A01.*vicinal\[fonts\]"):
        rich.report({"title": "Київ 東京 \U000f8a01"}).write_print(tmp_path)
    text = pdf_text(tmp_path / "report.pdf")
    assert "Київ ?? ?" in text
    assert "vicinal[fonts]" in text
    assert "has no font for them" in text


@needs_poppler
@needs_extra
def test_a_label_that_mixes_scripts_is_readable_in_a_figure(rich, tmp_path):
    units = rich.report().results.tables["units"].replace({"name": {WILD_NAME: "القاهرة சென்னை አዲስ"}})
    report = rich.report(units=units)
    report.write_print(tmp_path)
    assert "አዲስ" in (tmp_path / "figures/01-income-scatterplot.svg").read_text()
    written = json.dumps(report.in_print(), default=vars, ensure_ascii=False).count("አዲስ")
    assert pdf_text(tmp_path / "report.pdf").count("አዲስ") == written


def test_figures_are_well_formed_and_hold_no_script(rich):
    names = {path.name for path in (rich.release / "figures").iterdir()}
    per_indicator = {f"04-noise-{kind}.svg" for kind in ("values", "clusters", "scatterplot", "hair-plot")}
    assert (
        per_indicator | {"unusual-places.svg", "distances.svg", "correlations.svg", "spectrum.svg"} <= names
    )
    for name in names:
        tags = {
            node.tag.partition("}")[2] for node in ElementTree.parse(rich.release / "figures" / name).iter()
        }
        assert not tags & {"script", "img"}
    for name, words in (
        ("01-income-hair-plot", "5% level"),
        ("01-income-scatterplot", WILD_NAME),
        ("01-income-scatterplot", "Robust (MM)"),
    ):
        assert words in (rich.release / f"figures/{name}.svg").read_text()


def test_the_same_tables_give_the_same_files(rich, tmp_path):
    report = replace(rich.report(), logo=read_logo(rich.project.folder / "logo.svg"))
    report.write_pages(tmp_path)
    report.write_print(tmp_path)
    for path in tmp_path.rglob("*.*"):
        assert path.read_bytes() == (rich.release / path.relative_to(tmp_path)).read_bytes(), path


def test_regions_get_safe_file_names(rich):
    assert sorted(path.name for path in (rich.release / "regions").iterdir()) == [
        "b-north-b.html",
        "east.html",
        "ile-de-l-ouest.html",
    ]


def test_the_geopackage_holds_the_shapes_values_and_findings(rich):
    layer = gpd.read_file(rich.release / "units.gpkg").set_index("id")
    source = gpd.read_file(rich.project.folder / "map.gpkg").set_index("code")
    clusters = rich.project.table("local_moran").query("variable == 'age'")
    assert layer.crs == source.crs
    assert layer.geom_equals(source.geometry, align=False).all()
    np.testing.assert_array_equal(layer["income"], rich.project.table("units")["income"])
    assert layer["age_cluster"].tolist() == clusters["rank_cluster"].tolist()
    spots = rich.project.table("hot_spots").query("variable == 'age'")
    assert layer["age_spot"].tolist() == spots["rank_spot"].tolist()
    assert layer.loc[WILD, ["outlier_status", "outlier_driver", "likely_error"]].tolist() == [
        "outlier",
        "income",
        True,
    ]


def test_fields_that_a_geopackage_would_confuse_are_numbered(noise, tmp_path):
    results, names = noise.report().results, {"huge": "FID", "tiny": "Name"}
    tables = {
        name: table.rename(columns=names)
        .astype({key: "str" for key in table if key == "variable"})
        .replace({"variable": names})
        for name, table in results.tables.items()
    }
    geometry = gpd.read_file(noise.project.folder / "map.gpkg").set_index("code").geometry
    write_geopackage(
        Context(Results(tables, results.provenance), CHAPTERS), stored(geometry), tmp_path / "units.gpkg"
    )
    layer = gpd.read_file(tmp_path / "units.gpkg")
    np.testing.assert_array_equal(layer[["FID_2", "Name_2"]].T, results.values)


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize(
    ("first", "kind"),
    [
        (shapely.box(0, 0, 1, 1), "Polygon"),
        (shapely.MultiPolygon([shapely.box(0, 0, 1, 1), shapely.box(0, 2, 1, 3)]), "MultiPolygon"),
        (shapely.Point(0, 0), "Unknown"),
    ],
)
def test_the_geopackage_is_written_in_batches_under_one_type(tiny, first, kind, tmp_path, monkeypatch):
    monkeypatch.setattr("vicinal.report.stored.SHAPES_AT_ONCE", 2)
    geometry = gpd.GeoSeries([first, shapely.box(2, 0, 3, 1), shapely.box(4, 0, 5, 1)])
    write_geopackage(tiny.report().context, stored(geometry), tmp_path / "units.gpkg")
    layer = gpd.read_file(tmp_path / "units.gpkg")
    assert pyogrio.read_info(tmp_path / "units.gpkg")["geometry_type"] == kind
    assert layer["id"].tolist() == list("abc")
    assert layer.geom_equals(geometry).all()
    assert kind == "Unknown" or set(layer.geom_type) == {kind}
    write_geopackage(tiny.report().context, stored(geometry), tmp_path / "again.gpkg")
    assert (tmp_path / "again.gpkg").read_bytes() == (tmp_path / "units.gpkg").read_bytes()


@pytest.mark.parametrize("kind", ["svg", "png", "jpeg"])
def test_any_logo_becomes_a_png(kind, tmp_path):
    path = tmp_path / f"logo.{kind}"
    if kind == "svg":
        path.write_text(LOGO)
    else:
        Image.new("RGB", (90, 30), "teal").save(path)
    image = Image.open(io.BytesIO(read_logo(path)))
    assert (image.format, image.size) == ("PNG", (720, 240))
    assert image.getpixel((300, 100))[:3] == pytest.approx((0, 128, 128), abs=5)  # JPEG is lossy


def test_a_logo_that_is_no_image_is_bad_input(tmp_path):
    (tmp_path / "logo.png").write_text("Not found")
    with pytest.raises(InputError, match=r"logo\.png.*PNG, a JPEG"):
        read_logo(tmp_path / "logo.png")


@needs_poppler
def test_a_very_long_word_and_label_leave_the_other_columns_readable(rich, tmp_path):
    tables = rich.report().results.tables
    report = rich.report(
        units=tables["units"].replace({"name": {WILD_NAME: "Llan" + "fairpwllgwyngyll" * 7}}),
        variables=tables["variables"].replace({"label": {"Mean age": "A long label " * 20}}),
    )
    report.write_print(tmp_path)
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"], encoding="utf-8")
    first = next(line for line in text.splitlines() if re.match(r" *1 +Llan", line))
    assert re.search(r"Llan\S{0,60} +[\d,]+ +Income +€[\d,]+ +€[\d,]+$", first)
