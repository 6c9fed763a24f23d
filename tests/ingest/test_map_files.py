"""A map is read whole, as it is written, and from its own files alone."""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing

import pyogrio
import pytest
from support.ingest import CODES, squares
from support.server import serving

from vicinal.errors import InputError
from vicinal.ingest.maps.gdal import SETTINGS
from vicinal.ingest.sources.copies import keep

RINGS = [[[x, 0], [x, 1], [x + 1, 1], [x, 0]] for x in range(3)]
NEXT = [{"rel": "self", "href": "items"}, {"rel": "next", "href": "items?offset=3"}]
CODED = [{"properties": {"code": code}} for code in CODES]


def features(members):
    shapes = [{"type": "Polygon", "coordinates": [ring]} for ring in RINGS]
    return [
        {"type": "Feature", "properties": {}, "geometry": shape, **own}
        for shape, own in zip(shapes, members, strict=True)
    ]


def geojson(members=CODED, **envelope):
    return json.dumps({"type": "FeatureCollection", "features": features(members), **envelope})


def sequence(members):
    return "\n".join(map(json.dumps, features(members)))


def topojson(members):
    shapes = [{"type": "Polygon", "arcs": [[at]], **own} for at, own in enumerate(members)]
    objects = {"towns": {"type": "GeometryCollection", "geometries": shapes}}
    return json.dumps({"type": "Topology", "arcs": RINGS, "objects": objects})


def esri(**envelope):
    rows = [
        {"attributes": {"code": code}, "geometry": {"rings": [ring]}}
        for code, ring in zip(CODES, RINGS, strict=True)
    ]
    head = {"geometryType": "esriGeometryPolygon", "spatialReference": {"wkid": 4326}}
    fields = [{"name": "code", "type": "esriFieldTypeString"}]
    return json.dumps({**head, "fields": fields, "features": rows, **envelope})


def gml(attributes="", codes=CODES, end=""):
    members = "".join(
        f'<wfs:member><a:town gml:id="t.{at}"><a:code>{code}</a:code><a:x>{at}.125</a:x><a:shape>'
        '<gml:Polygon srsName="EPSG:4326"><gml:exterior><gml:LinearRing><gml:posList>'
        f"{' '.join(f'{x} {y}' for x, y in RINGS[at])}</gml:posList></gml:LinearRing></gml:exterior>"
        "</gml:Polygon></a:shape></a:town></wfs:member>"
        for at, code in enumerate(codes)
    )
    return (
        '<?xml version="1.0"?>\n<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs/2.0" '
        'xmlns:gml="http://www.opengis.net/gml/3.2" xmlns:a="urn:towns" '
        f'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" {attributes}>{members}{end}'
        "</wfs:FeatureCollection>"
    )


CUT = {
    "esri": esri(exceededTransferLimit=True),
    "arcgis": geojson(exceededTransferLimit=True),
    "arcgis online": geojson(properties={"exceededTransferLimit": True}),
    "matched": geojson(numberMatched=52, numberReturned=3),
    "geoserver": geojson(totalFeatures=52),
    "next": geojson(links=NEXT),
    "last page": geojson(links=[{"rel": "prev", "href": "items"}]),
    "wfs": gml('numberMatched="52" numberReturned="3"'),
    "wfs next": gml('numberMatched="unknown" numberReturned="3" next="wfs?startIndex=3"'),
    "wfs broken off": gml(end="<wfs:truncatedResponse/>"),
}
WHOLE = {
    "esri": esri(exceededTransferLimit=False),
    "matched": geojson(numberMatched=3, numberReturned=3, links=NEXT),
    "unknown": geojson(totalFeatures="unknown", links=NEXT[:1]),
    "own words": geojson([{"properties": {"code": c, "numberMatched": 9}, "links": NEXT} for c in CODES]),
    "wfs": gml('numberMatched="3" numberReturned="3"'),
    "wfs streamed": gml('numberMatched="3" numberReturned="0"'),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("reply", CUT)
def test_one_page_of_a_map_is_refused(files, reply, pack):
    with pytest.raises(InputError, match=r"only a part of the map.*the layer's address"):
        files.map(pack(CUT[reply].encode()), "query")


@pytest.mark.parametrize("reply", WHOLE)
def test_a_whole_answer_is_read(files, reply):
    assert list(files.map(WHOLE[reply], "query").shapes.index) == list(CODES)


@pytest.mark.parametrize(
    "text",
    [gml(), geojson(numberMatched=3), esri(), sequence(CODED)],
    ids=["gml", "geojson", "esri", "lines"],
)
def test_an_answer_that_ends_early_is_refused(files, text):
    with pytest.raises(InputError, match="cut short"):
        files.map(text[:-60], "query")


@pytest.mark.parametrize("form", [geojson, sequence, topojson])
def test_no_id_is_made_up(files, form):
    found = files.map(form([{"id": 7}, {}, {"id": 0}]), "m.json", id="id")
    assert found.shapes.bounds["minx"].to_dict() == {"0": 2, "7": 0}
    assert list(found.audit["issue"]) == ["no_code"]
    with pytest.raises(InputError, match="several features have '7'"):
        files.map(form([{"id": 7}, {"id": 7}, {"id": 9}]), "m.json", id="id")
    assert list(files.map(form([{"id": at} for at in range(3)]), "m.json", id="id").shapes.index) == [*"012"]


@pytest.mark.parametrize("form", [geojson, sequence, topojson, gml])
@pytest.mark.parametrize(
    "codes",
    [
        ["02-01-01", "02-01-02", "02-02-01"],
        ["2002/01/01", "2002/01/02", "2002/02/01"],
        ["01:02:03", "01:02:04", "12:30:00"],
        ["1.1", "1.10", 2],
    ],
)
def test_codes_stay_as_written(files, form, codes):
    text = gml(codes=codes) if form is gml else form([{"properties": {"code": code}} for code in codes])
    assert list(files.map(text, "m").shapes.index) == list(map(str, codes))


@pytest.mark.parametrize(
    ("encoding", "mark", "name"),
    [
        ("cp850", 0x02, "Liège"),
        ("cp852", 0x64, "Łódź"),
        ("cp866", 0x65, "Тверь"),
        ("cp1250", 0xC8, "Győr"),
        ("cp1252", 0x03, "Þórshöfn"),
        ("cp1252", 0x57, "Þórshöfn"),
        ("cp1251", 0x57, "Нижний Новгород"),
        ("utf-8", 0x03, "Łódź"),
    ],
)
def test_a_dbf_names_its_code_page(files, encoding, mark, name):
    squares(name=[name, "b", "c"]).to_file(files.folder / "m.shp", encoding=encoding)
    (files.folder / "m.cpg").unlink()
    table = bytearray((files.folder / "m.dbf").read_bytes())
    table[29] = mark
    files.write(table, "m.dbf")
    assert files.map(None, "m.shp", name="name").shapes["name"].iloc[0] == name


def test_edits_in_an_open_geopackage_are_kept(files):
    path, store = files.write(squares(), "m.gpkg"), files.folder / "inputs"
    with closing(sqlite3.connect(path)) as editor:
        editor.execute("PRAGMA journal_mode=WAL")
        before = keep(path, store)
        editor.execute("DELETE FROM m WHERE code = '01002'")
        editor.commit()
        after = keep(path, store)
        assert len(files.map(None).shapes) == 2
    for kept, units in ((before, 3), (after, 2)):
        assert len(files.map(None, str(kept.path(store))).shapes) == units
        assert kept.is_in(store)


def test_a_gml_without_a_schema_leaves_nothing_behind(files):
    assert list(files.map(gml(), "m.gml").columns["x"]) == [0.125, 1.125, 2.125]
    assert [path.name for path in files.folder.iterdir()] == ["m.gml"]


def test_a_store_in_which_gdal_left_notes_still_serves(files):
    path, store = files.write(gml(), "m.gml"), files.folder / "inputs"
    kept = keep(path, store)
    pyogrio.read_dataframe(kept.path(store))
    assert kept.path(store).with_suffix(".gfs").exists()
    assert keep(path, store) == kept
    kept.path(store).with_suffix(".gfs").write_text("notes")
    kept.path(store).write_text("altered")
    assert not kept.is_in(store)
    assert keep(path, store) == kept


def test_stale_notes_hide_no_column(files):
    pyogrio.read_dataframe(files.write(gml().replace("a:x", "a:old"), "m.gml"))
    notes = (files.folder / "m.gfs").read_text()
    files.write(gml(), "m.gml")
    files.write(notes, "m.gfs")
    assert "x" in files.map(None, "m.gml").columns


@pytest.mark.parametrize("link", ["wfs schema", "included schema", "crs"])
def test_reading_a_map_calls_no_server(files, monkeypatch, link):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        query = "SERVICE=WFS&amp;VERSION=2.0.0&amp;REQUEST=DescribeFeatureType&amp;TYPENAME=a:town"
        text = gml(f'xsi:schemaLocation="urn:towns {server.url}/wfs?{query}"')
        if link == "included schema":
            files.write(
                '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">'
                f'<xs:include schemaLocation="{server.url}/towns.xsd"/></xs:schema>',
                "m.xsd",
            )
        elif link == "crs":
            text = geojson(crs={"type": "link", "properties": {"href": f"{server.url}/crs"}})
        assert len(files.map(text, "m.json" if link == "crs" else "m.gml").shapes) == 3
        assert server.requests == []
        # Left to itself GDAL does call, so the test can fail, and the settings are back as they were.
        assert not any(map(pyogrio.get_gdal_config_option, SETTINGS))
        path = next(path for path in files.folder.iterdir() if path.suffix != ".xsd")
        # Before 0.13, pyogrio holds the lock that the server's thread needs.
        subprocess.run(
            [sys.executable, "-c", f"import pyogrio; pyogrio.read_info({str(path)!r})"], check=True
        )
        assert server.requests


def test_degrees_are_not_taken_for_metres(files):
    for content, keys in ((squares(), {"crs": "EPSG:31370"}), (squares(crs=3857), {})):
        with pytest.raises(InputError, match=r"look like degrees.*`crs: EPSG:4326`"):
            files.map(content, **keys)
    assert files.map(None, crs="EPSG:4326").shapes.crs.is_geographic
    with pytest.raises(InputError, match="would take degrees for metres"):
        files.map(squares(), crs="planar")
