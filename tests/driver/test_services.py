import gzip
import io
import json
import time
import zipfile

import pandas as pd
import pytest
from support.server import Page, serving
from support.services import Office, as_json, feature, ring

from vicinal.analyses.registry import load_study, parse_study
from vicinal.errors import FetchError, InputError
from vicinal.ingest import limits
from vicinal.ingest.maps.features import read_features
from vicinal.ingest.sources import client
from vicinal.ingest.sources.access import Access
from vicinal.ingest.sources.gather import gather, public_study, remember
from vicinal.study.sources import Boundaries

MAPS = [
    "/rest/Units/FeatureServer",
    "/rest/Units/FeatureServer/0",
    "/rest/Units/FeatureServer/0/query?outFields=*&where=1%3D1&f=geojson",
    "/rest/Units/MapServer/0?f=pjson",
    "/collections/units",
    "/collections/units/items?f=html",
    "/wfs?request=GetFeature",
    "/wfs?REQUEST=GetFeature&outputFormat=json",
]
TABLES = ["/v3/Rows", "/v4/Rows", "/rows.csv", "/rows.json"]
CODES = [f"{number:04}" for number in range(25)]
TICKET = b"<e:Envelope><n:syncResponse><queued><id>a-1</id></queued></n:syncResponse></e:Envelope>"
CSV = b"code,value\n1,2\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("KEY", "open sesame")
    with serving() as running:
        yield running


@pytest.fixture
def fetched(server, tmp_path):
    """The kept file, after a refresh."""

    def run(path, again=True, **keys):
        study = parse_study({"boundaries": {"source": server.url + path, "id": "code", **keys}}, "study")
        gathered = gather(study, tmp_path, tmp_path / "inputs", again)
        remember(gathered.downloads, tmp_path / "inputs")
        return gathered.inputs["boundaries"].path(tmp_path / "inputs")

    return run


@pytest.mark.parametrize("counts", [True, False])
@pytest.mark.parametrize("size", [5, 10, 25])
@pytest.mark.parametrize("address", MAPS)
def test_a_paged_map_is_read_whole_and_kept_once(server, fetched, address, size, counts):
    Office(server, size=size, counts=counts)
    path = fetched(address)
    frame, _ = read_features(path, Boundaries(source="map", id="code"), "map")
    assert list(frame["code"]) == CODES
    assert [shape.bounds[:2] for shape in frame.geometry] == [tuple(ring(it)[0]) for it in range(25)]
    assert frame.crs.to_epsg() == 4326
    assert fetched(address) == path


@pytest.mark.parametrize("counts", [True, False])
@pytest.mark.parametrize("address", TABLES)
def test_a_paged_table_is_one_file_of_its_format(server, fetched, address, counts):
    office = Office(server, counts=counts)
    path = fetched(address)
    if address.endswith("csv"):
        rows = pd.read_csv(path, dtype={"code": str})[["code", "jobs"]].to_dict("records")
    else:
        rows = json.loads(path.read_bytes())
        assert "nextLink" not in path.read_text()
    assert (rows["value"] if "Rows" in address else rows) == office.rows(range(25))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"slip": 1}, "repeats records"),
        ({"later_units": 26}, "count went from 25 to 26"),
        ({"later_units": 24}, "count went from 25 to 24|counts 25 records, but its pages hold 24"),
        ({"stated_extra": 1}, "counts 26 records, but its pages hold 25|count went from 26 to 25"),
        ({"stated_extra": -5}, "counts 20 records, but its pages hold 25|count went from 20 to 25"),
    ],
    ids=str,
)
@pytest.mark.parametrize("address", MAPS[1:] + TABLES)
def test_pages_that_do_not_add_up_are_refused(server, fetched, address, fault, cause):
    if fault == {"stated_extra": -5} and "outputFormat" in address:
        fault, cause = (
            {"stated_extra": -4},
            "counts 21 records",
        )  # No link shows that a full page has a sequel.
    Office(server, **fault)
    with pytest.raises(FetchError, match=cause + "|pages hold 26" * ("later_units" in fault)):
        fetched(address)


@pytest.mark.parametrize("address", [MAPS[1], *MAPS[4:], *TABLES])
def test_a_server_that_ignores_the_offset_is_refused(server, fetched, address):
    Office(server, ignores_offset=True, counts=False, units=20)
    with pytest.raises(FetchError, match="repeats records"):
        fetched(address)


def test_a_wfs_without_links_or_count_is_paged_by_its_hits(server, fetched):
    Office(server, links=False, counts=False)
    assert fetched("/wfs?request=GetFeature").read_text().count("<wfs:member>") == 25


@pytest.mark.parametrize(
    "address", ["/collections/units/items?offset=10", "/wfs?request=GetFeature&startIndex=10"]
)
def test_a_later_page_is_not_taken_for_the_start(server, fetched, address):
    Office(server)
    with pytest.raises(FetchError, match="pages hold 15"):
        fetched(address)


def test_odata_counts_what_skip_leaves(server, fetched):
    Office(server)
    for skip in (3, 20):
        reply = json.loads(fetched(f"/v4/Rows?$skip={skip}&$count=true").read_bytes())
        assert len(reply["value"]) == 25 - skip
        assert "@odata.count" not in reply


def test_verbose_odata_is_merged(server, fetched):
    server.pages["/a"] = as_json({"d": {"results": [{"code": 1}], "__count": "2", "__next": "b"}})
    server.pages["/b"] = as_json({"d": {"results": [{"code": 2}]}})
    assert json.loads(fetched("/a").read_bytes()) == {"d": {"results": [{"code": 1}, {"code": 2}]}}


def test_a_loop_of_empty_pages_is_refused(server, fetched):
    server.pages["/a"] = as_json({"value": [{"code": 1}], "@odata.nextLink": "b"})
    server.pages["/b"] = as_json({"value": [], "@odata.nextLink": "b"})
    with pytest.raises(FetchError, match="loop"):
        fetched("/a")


@pytest.mark.parametrize(
    ("second", "cause"),
    [(Page(b'{"value": [{"code": 2}'), "cut short"), (Page(b"", 404), "404"), (Page(CSV), "other columns")],
)
def test_a_bad_later_page_is_refused(server, fetched, second, cause):
    server.pages |= {"/a": as_json({"value": [{"code": 1}], "@odata.nextLink": "b"}), "/b": second}
    with pytest.raises(FetchError, match=cause):
        fetched("/a")


def test_a_link_past_the_last_page_does_no_harm(server, fetched):
    links = [{"rel": "next", "href": "gone"}]
    server.pages["/a"] = as_json({"features": [feature(0)], "numberMatched": 1, "links": links})
    assert json.loads(fetched("/a").read_bytes()) == {"features": [feature(0)]}


def test_the_first_pages_etag_does_not_hide_a_change_on_the_last(server, fetched):
    office = Office(server, counts=False)
    fetched(MAPS[5])
    office.units = 26
    assert len(json.loads(fetched(MAPS[5]).read_bytes())["features"]) == 26


@pytest.mark.parametrize("address", [MAPS[1], MAPS[5], MAPS[6], TABLES[1]])
def test_too_many_pages_are_refused_at_once(server, fetched, address):
    Office(server, units=10**7)
    with pytest.raises(InputError, match="pages is beyond the limit of 10,000"):
        fetched(address)
    assert len(server.requests) <= 2


@pytest.mark.parametrize(("what", "limit"), [("pages", 4), ("bytes", 1000)])
def test_the_limits_hold_for_all_pages_together(server, fetched, monkeypatch, what, limit):
    Office(server, units=10**7, counts=False)
    monkeypatch.setitem(limits.LIMITS, what, limit)
    with pytest.raises(InputError, match=f"{what} is beyond"):
        fetched("/rows.csv")


def queue(server, *statuses):
    waiting = list(statuses)
    server.pages["/api/1.0/async/data/a-1"] = Page(CSV)
    server.services["/api/1.0/async/status/a-1"] = lambda *_: Page(
        b"<e:Envelope><a:status><a:key>a-1</a:key><a:status>%b</a:status></a:status></e:Envelope>"
        % (waiting.pop(0) if waiting[1:] else waiting[0])
    )


@pytest.mark.parametrize("ticket", [TICKET, gzip.compress(TICKET)])
def test_a_queued_request_is_awaited(server, fetched, ticket):
    server.pages["/api/sdmx/2.1/data/x"] = Page(ticket, headers={"ETag": '"1"'})
    queue(server, b"SUBMITTED", *[b"PROCESSING"] * 12, b"AVAILABLE")
    assert fetched("/api/sdmx/2.1/data/x").read_bytes() == CSV
    queue(server, b"EXPIRED")
    with pytest.raises(FetchError, match="EXPIRED"):
        fetched("/api/sdmx/2.1/data/x")


def test_the_wait_for_a_queue_ends_after_half_an_hour(server, fetched, monkeypatch):
    pauses = []
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 1)
    monkeypatch.setattr(time, "sleep", pauses.append)
    server.pages["/api/sdmx/2.1/data/x"] = Page(TICKET)
    queue(server, b"PROCESSING")
    with pytest.raises(FetchError, match="half an hour"):
        fetched("/api/sdmx/2.1/data/x")
    assert round(sum(pauses) / 60) == 30


@pytest.mark.parametrize("status", [200, 413])
def test_json_stat_is_asked_for_again(server, fetched, status):
    later = as_json({"warning": {"status": 413, "label": "ASYNCHRONOUS_RESPONSE"}}, status=status)
    replies = [later] * 5 + [Page(CSV)]
    server.services["/x"] = lambda *_: replies.pop(0)
    assert fetched("/x").read_bytes() == CSV


ERRORS = {
    "Token Required": as_json({"error": {"code": 499, "message": "Token Required", "details": []}}),
    "No such set": as_json({"error": [{"status": 404, "id": 100, "label": "No such set"}]}),
    "Bad filter": as_json({"odata.error": {"code": "", "message": {"lang": "en", "value": "Bad filter"}}}),
    "400: .Too many cells": as_json({"type": "x", "title": "Too many cells", "status": 400}, status=400),
    "400: .unknown variable": Page(b"unknown variable 'B0'", 400),
    "No <type>": Page(
        b"<ows:ExceptionReport a='b'><ows:Text>No &lt;type&gt;</ows:Text></ows:ExceptionReport>"
    ),
    "140 Syntax": Page(b"<S:Fault><faultcode>140</faultcode><faultstring>Syntax</faultstring></S:Fault>"),
    "no data.*204": Page(b"", 204),
    "no data for": as_json({"value": {}, "id": ["geo"], "size": [0], "dimension": {}}),
    "found no data": as_json({"odata.metadata": "x", "value": []}),
    "valid key": Page(status=302, headers={"Location": "/invalid_key.html"}),
    "lists the parts.*Rows": as_json({"value": [{"name": "Rows", "url": "Rows"}]}),
}


@pytest.mark.parametrize("cause", ERRORS)
def test_an_error_is_named_in_the_services_words(server, fetched, cause):
    server.pages |= {"/x": ERRORS[cause], "/invalid_key.html": Page(b"<html>Key</html>")}
    with pytest.raises(FetchError, match=cause):
        fetched("/x")


@pytest.mark.parametrize(
    "body",
    [
        b"error,next\n1,2\n",
        b'[{"error": 3, "next": "x"}]',
        b'{"features": [{"properties": {"next": 1, "value": []}}], "error": 0}',
        b'{"value": [1, 2], "dimension": {}, "warning": "Provisional", "extension": {"next": 1}}',
    ],
)
def test_data_that_only_look_like_an_error_or_a_page_are_kept(server, fetched, body):
    server.pages["/x"] = Page(body)
    assert fetched("/x").read_bytes() == body


def test_a_quoted_message_holds_no_secret_or_control_character(server, fetched):
    words = "Bad\x1b[2J\n\u202ekey open sesame, open%20sesame in http://ann:pw@host/x?y=hush " + "x" * 5000
    server.services["/x"] = lambda *_: as_json({"error": {"message": words}})
    with pytest.raises(FetchError, match="Bad") as raised:
        fetched("/x?k=${KEY}")
    message = str(raised.value)
    assert message.isprintable()
    assert len(message) < 500
    assert not any(secret in message for secret in ("sesame", "pw", "hush"))


def zipped(content, day, name="t.csv"):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name, (2025, 1, day, 0, 0, 0)), content)
    return file.getvalue()


STAMPED = {
    "JSON-stat 2": lambda day, it: b'{"updated": "2025-01-0%d", "dimension": {}, "value": [%d]}' % (day, it),
    "JSON-stat 1": lambda day, it: b'{"set": {"updated": "%d", "dimension": {}, "value": [%d]}}' % (day, it),
    "GeoJSON": lambda day, it: b'{"timeStamp": "%d", "features": [{"updated": %d}]}' % (day, it),
    "GML": lambda day, it: (
        b'<FeatureCollection timeStamp="%d"><a timeStamp="%d"/></FeatureCollection>' % (day, it)
    ),
    "SDMX": lambda day, it: b"DATAFLOW,LAST UPDATE,TIME,V\nE:X(1.0),0%d/02/25 11:00:00,202%d,1\n" % (day, it),
    "PC-Axis": lambda day, it: (
        b'CHARSET="ANSI";\nLAST-UPDATED[fr]("a")="2025010%d 08:30";\nDATA=%d;' % (day, it)
    ),
    "gzip": lambda day, it: gzip.compress(b"a\n%d\n" % it, mtime=day),
    "zip": lambda day, it: zipped(b"a\n%d\n" % it, day),
    "zipped dBase": lambda day, it: zipped(b"\3\x7d\1%c%d" % (day, it), day, "t.dbf"),
}


@pytest.mark.parametrize("kind", STAMPED)
def test_a_new_date_alone_keeps_the_old_copy(server, fetched, kind):
    for day, value, kept_day in [(1, 1, 1), (2, 1, 1), (3, 2, 3)]:
        server.pages["/x"] = Page(STAMPED[kind](day, value))
        assert fetched("/x").read_bytes() == STAMPED[kind](kept_day, value)


def test_a_body_reaches_the_server_as_written_and_stays_out_of_releases(server, tmp_path):
    (tmp_path / "study.yaml").write_text(
        f"boundaries:\n  source: {server.url}/px\n  id: 1\n"
        '  post: {v: [2020, "2020", 01, 1.10, -1e3, true, "true", NO, null, Å], 5: {key: "${KEY}"}}\n',
        encoding="utf-8",
    )
    server.pages["/px"] = Page(CSV)
    study = load_study(tmp_path / "study.yaml")
    gather(study, tmp_path, tmp_path / "inputs")
    assert server.bodies[0].decode() == (
        '{"v": [2020, "2020", "01", 1.10, -1e3, true, "true", "NO", null, "Å"], "5": {"key": "open sesame"}}'
    )
    assert server.requests[0][1]["Content-Type"] == "application/json"
    assert type(study.boundaries.id) is str
    published = public_study(study)
    assert "2020" not in published["boundaries"]["post"]
    assert public_study(parse_study(published, "release")) == published


def test_another_body_is_another_source(server, fetched):
    server.services["/px"] = lambda _, body: Page(b"year\n%d\n" % json.loads(body)["year"])
    for year in (1, 2, 1):
        assert fetched("/px", again=False, post={"year": year}).read_text() == f"year\n{year}\n"
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("source", "post"), [("t.csv", {"a": 1}), ("http://localhost/", "{a"), ("http://localhost/", 3)]
)
def test_a_misplaced_or_malformed_body_is_refused(source, post):
    with pytest.raises(InputError, match="post"):
        parse_study({"boundaries": {"source": source, "id": "c", "post": post}}, "study")


def test_a_redirect_never_drops_the_body(server, fetched):
    server.pages |= {"/old": Page(status=307, headers={"Location": "/px"}), "/px": Page(CSV)}
    fetched("/old", post={"a": 1})
    assert server.bodies == [b'{"a": 1}'] * 2
    server.pages["/old"].status = 301
    with pytest.raises(FetchError, match="drop the query"):
        fetched("/old", post={"a": 1})


def test_a_pxweb_table_without_a_query_is_asked_for_whole(server, fetched):
    about = as_json({"title": "People", "variables": [{"code": "Region", "values": ["01"]}]})
    server.services["/px"] = lambda _, body: Page(CSV) if body else about
    assert fetched("/px").read_bytes() == CSV
    assert json.loads(server.bodies[1])["query"] == [
        {"code": "Region", "selection": {"filter": "all", "values": ["*"]}}
    ]


def leading(how, target):
    if how == "link":
        return Page(b"code,value\n0,1\n", headers={"Link": f'<{target}>; rel="next"'})
    return Page(status=307, headers={"Location": target})


@pytest.mark.parametrize("how", ["link", "redirect"])
@pytest.mark.parametrize("credential", ["token", "netrc", "login", "query"])
def test_credentials_stay_with_their_server(server, fetched, tmp_path, how, credential):
    if credential == "netrc":
        (tmp_path / "netrc").write_text("default login bob password other\n")
    with serving() as other:
        server.services["/a"] = lambda *_: leading(how, "/b")
        server.services["/b"] = lambda *_: Page(
            b"code,value\n", status=307, headers={"Location": other.url + "/c"}
        )
        server.services["/d"] = lambda *_: leading(how, other.url + "/c")
        other.pages["/c"] = Page(CSV)
        server.url = server.url.replace("//", "//ann:${KEY}@" if credential == "login" else "//")
        for path in ("/a", "/d"):
            query = "?api_key=${KEY}" if credential == "query" else ""
            assert (
                fetched(path + query, token_env="KEY" if credential == "token" else None).read_text()[-4:]
                == "1,2\n"
            )
    assert [(path, "Authorization" in headers) for path, headers in other.requests] == [("/c", False)] * 2
    if credential != "query":
        assert all("Authorization" in headers for _, headers in server.requests)
    elif how == "link":
        assert server.requests[1][0] == "/b?api_key=open%20sesame"


@pytest.mark.parametrize("how", ["link", "redirect"])
@pytest.mark.parametrize("query", ["?k=${KEY}", "?token=open+sesame"])
def test_a_key_that_the_server_repeats_goes_nowhere_else(server, fetched, how, query):
    with serving() as other:
        server.services["/a"] = lambda *_: leading(how, other.url + "/c?k=open%20sesame")
        with pytest.raises(FetchError, match="would get your key") as raised:
            fetched("/a" + query)
    assert not other.requests
    assert "sesame" not in str(raised.value)


def test_a_secret_in_a_body_goes_nowhere_else(server, fetched):
    with serving() as other:
        server.pages["/a"] = leading("redirect", other.url + "/c")
        with pytest.raises(FetchError, match="would get your key"):
            fetched("/a", post={"who": "${KEY}"})
    assert not other.requests


def test_plain_http_gets_no_credentials():
    access = Access("https://localhost/a?key=sesame")
    assert not access.trusts("http://localhost/b")
    assert access.linked(access.address, "http://localhost/b") == "https://localhost/b?key=sesame"
    with pytest.raises(FetchError, match="would get your key"):
        access.check_leaving("http://localhost/b?key=sesame")
    with pytest.raises(FetchError, match="malformed"):
        access.linked(access.address, "file:///b")


@pytest.fixture
def replay(shared, server):
    def serve(name, path="/x"):
        content = (shared / "data/replies" / name).read_bytes()
        server.pages[path] = Page(content.replace(b"https://my.server.org", server.url.encode()))
        return content

    return serve


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("eurostat/error_404.json", "not available for dissemination"),
        ("eurostat/error_413.json", "EXTRACTION_TOO_BIG"),
        ("eurostat/fault_413.xml", "EXTRACTION_TOO_BIG"),
        ("arcgis/us-mi-kent-statistics.json", "Unable to complete operation"),
        ("ogc/wfs-exception-report-2-0-0.xml", "Invalid WFS request: FooBar"),
        ("ogc/wfs-getfeature-props-states-2-0-0.xml", "counts 52 records"),
        ("ogc/oapif-roads-items.json", "status 404"),
    ],
)
def test_recorded_errors_and_parts_are_refused(replay, server, fetched, name, cause):
    replay(name)
    with pytest.raises(FetchError, match=cause):
        fetched("/x")


@pytest.mark.parametrize(
    "name",
    [
        "cbs/TypedDataSet.json",
        "census/acs5_2024_B17001_county.json",
        "eurostat/estat_hlth_rs_physreg.tsv.gz",
        "eurostat/sdmxcsv1_labels_demo_r_pjangrp3.csv",
        "px/px-x-0602000000_107.px",
        "pxweb1/statswe_jsonstat1.json",
        "pxweb2/TAB6471_data.json",
    ],
)
def test_recorded_data_are_kept_as_sent_whatever_their_date(replay, server, fetched, name):
    content = replay(name)
    assert fetched("/x").read_bytes() == content
    for date in (b"14/02/25 11:00:00", b"20230224 08:30", b"2026-06-08T06:00:00Z"):
        server.pages["/x"].body = server.pages["/x"].body.replace(date, date.replace(b"0", b"1"))
    assert fetched("/x").read_bytes() == content


def test_the_recorded_ticket_is_redeemed(replay, server, fetched):
    replay("eurostat/async_ticket.xml", "/sdmx/2.1/data/x")
    ticket = "f9044d49-7f83-4500-b8f7-284db98ffc6e"
    server.pages[f"/1.0/async/status/{ticket}"] = Page(b"<status>AVAILABLE</status>")
    content = replay("eurostat/estat_hlth_rs_physreg.tsv.gz", f"/1.0/async/data/{ticket}")
    assert fetched("/sdmx/2.1/data/x").read_bytes() == content


def test_the_recorded_layer_is_merged_from_pages(replay, server, fetched):
    replay("arcgis/us-esri-test-metadata.json", "/FeatureServer/0?f=json")
    layer = json.loads(replay("arcgis/us-esri-test-0.json"))
    server.services["/FeatureServer/0/query"] = lambda query, _: as_json(
        {"count": 1000}
        if "returnCountOnly" in query
        else layer | {"features": layer["features"][int(query["resultOffset"]) :][:300]}
    )
    path = fetched("/FeatureServer/0")
    assert json.loads(path.read_bytes()) == layer
    assert len(read_features(path, Boundaries(source="map", id="objectid"), "map")[0]) == 1000
