import gzip
import hashlib
import shutil
import ssl
import subprocess
import time
import zlib
from base64 import b64encode

import pytest
from support.server import Page, serving

from vicinal.analyses.registry import parse_study
from vicinal.errors import FetchError, InputError
from vicinal.ingest import limits
from vicinal.ingest.sources import client, fetch, urls, web
from vicinal.ingest.sources.gather import forget_unproved, gather, public_study, remember

TABLE = b"code,value\n" + b"".join(b"%d,%d\n" % (code, 1000 + code) for code in range(200))
REVISED = TABLE.replace(b"1007", b"1700")
EARLIER, LATER = "Mon, 01 Jan 2024 00:00:00 GMT", "Wed, 01 Jan 2025 00:00:00 GMT"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 0)
    with serving() as running:
        yield running


@pytest.fixture
def download(server, tmp_path):
    """Fetch as a successful run does, and return the kept bytes."""

    def run(path="/t.csv", again=True, **keys):
        study = parse_study({"boundaries": {"source": server.url + path, "id": "code", **keys}}, "study")
        gathered = gather(study, tmp_path, tmp_path / "inputs", again)
        remember(gathered.downloads, tmp_path / "inputs")
        return gathered.inputs["boundaries"].path(tmp_path / "inputs").read_bytes()

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"Last-Modified": EARLIER}, {"Last-Modified": LATER}),
        ({"Last-Modified": LATER}, {"Last-Modified": EARLIER}),
        ({"ETag": '"1"'}, {"ETag": '"2"'}),
        ({}, {}),
    ],
    ids=["newer date", "older date", "etag only", "no date"],
)
def test_changed_bytes_are_noticed(server, download, before, after):
    server.pages["/t.csv"] = Page(TABLE, headers=before)
    assert download() == TABLE
    server.pages["/t.csv"] = Page(REVISED, headers=after)
    assert download() == REVISED


@pytest.mark.parametrize("headers", [{"ETag": '"1"'}, {"Last-Modified": EARLIER}])
def test_an_unchanged_file_is_not_sent_again(server, download, headers):
    server.pages["/t.csv"] = Page(TABLE, headers=headers)
    assert download() == download() == TABLE
    assert server.statuses == [200, 304]


def test_a_run_downloads_only_once(server, download):
    server.pages["/t.csv"] = Page(TABLE)
    download(again=False)
    server.pages["/t.csv"] = Page(REVISED)
    assert download(again=False) == TABLE
    assert len(server.requests) == 1


FAULTS = {
    "404": (Page(b"gone", 404), "status 404"),
    "500": (Page(b"oops", 500), "error 500"),
    "error page": (Page(b"\xef\xbb\xbf <!DOCTYPE html><html>Maintenance</html>"), "web page"),
    "empty": (Page(b""), "empty"),
    "deflate": (Page(zlib.compress(REVISED)[:-20], headers={"Content-Encoding": "deflate"}), "not asked for"),
    "never ready": (Page(b"Wait", 202), "still preparing"),
    "long wait": (Page(b"Quota", 429, {"Retry-After": "7200"}), "wait 120 minutes"),
    "truncated with length": (Page(REVISED, sent_bytes=500), "truncated"),
}


@pytest.mark.parametrize("kept_before", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_and_leaves_the_kept_copy(server, download, fault, kept_before):
    if kept_before:
        server.pages["/t.csv"] = Page(TABLE)
        download()
    server.pages["/t.csv"], cause = FAULTS[fault]
    with pytest.raises(FetchError, match=cause):
        download()
    if kept_before:
        assert download(again=False) == TABLE


@pytest.mark.parametrize(
    ("body", "sent"), [(REVISED, 901), (REVISED, len(REVISED) - 2), (TABLE, len(TABLE) - 9)]
)
def test_truncation_without_a_stated_length_is_refused_unless_pinned(server, download, body, sent):
    server.pages["/t.csv"] = Page(TABLE, states_length=False)
    download()
    server.pages["/t.csv"] = Page(body, states_length=False, sent_bytes=sent)
    with pytest.raises(FetchError, match="truncated"):
        download()
    assert download(sha256=hashlib.sha256(body[:sent]).hexdigest()) == body[:sent]


def test_a_server_that_is_down_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 0)
    with serving() as gone:
        url = gone.url + "/t.csv?key=sesame"
    with pytest.raises(FetchError, match="cannot reach") as raised:
        fetch.fetch(url, None, tmp_path, None, pinned=False)
    assert "sesame" not in str(raised.value)


def test_retries_are_bounded(server, download):
    server.pages["/t.csv"] = Page(TABLE, failures=2)
    assert download() == TABLE
    server.pages["/t.csv"] = Page(TABLE, failures=50)
    with pytest.raises(FetchError, match="503"):
        download()
    assert len(server.requests) == 6


def test_a_silent_server_times_out(server, download, monkeypatch):
    monkeypatch.setattr(web, "SILENCE_SECONDS", 0.05)
    server.pages["/t.csv"] = Page(silent=True)
    with pytest.raises(FetchError, match="in time"):
        download()


@pytest.mark.parametrize(
    "page",
    [
        Page(TABLE),
        Page(TABLE, states_length=False),
        Page(gzip.compress(b"1" * 10**5), headers={"Content-Encoding": "gzip"}),
    ],
    ids=["stated", "unstated", "compressed"],
)
def test_the_size_limit_holds(server, download, monkeypatch, page):
    monkeypatch.setitem(limits.LIMITS, "bytes", 1000)
    server.pages["/t.csv"] = page
    with pytest.raises(InputError, match="limit"):
        download()


def test_urls_that_differ_in_their_query_stay_apart(server, download):
    server.pages |= {"/t.csv?year=1": Page(TABLE), "/t.csv?year=2": Page(REVISED)}
    assert [download(f"/t.csv?year={year}", again=False) for year in (1, 2, 1)] == [TABLE, REVISED, TABLE]


def test_a_pin_refuses_other_bytes_and_spares_the_request(server, download):
    server.pages["/t.csv"] = Page(TABLE)
    pin = hashlib.sha256(TABLE).hexdigest()
    assert download(sha256=pin) == download(sha256=pin.upper()) == TABLE
    assert len(server.requests) == 1
    with pytest.raises(InputError, match=pin):
        download(sha256="0" * 64)


def test_secrets_come_from_the_environment(server, download, monkeypatch):
    server.pages["/t.csv?key=sesame"] = Page(TABLE)
    with pytest.raises(InputError, match="OFFICE_KEY is not set"):
        download("/t.csv?key=${OFFICE_KEY}")
    monkeypatch.setenv("OFFICE_KEY", "sesame")
    assert download("/t.csv?key=${OFFICE_KEY}", token_env="OFFICE_KEY") == TABLE
    assert server.requests[-1][1]["Authorization"] == "Bearer sesame"


def test_a_token_is_not_sent_in_the_clear(monkeypatch):
    monkeypatch.setenv("OFFICE_KEY", "sesame")
    with pytest.raises(InputError, match="https"):
        urls.authorisation("http://office.example/t.csv", "OFFICE_KEY")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (
            "https://ann:sesame;1@office.example/a/t.csv?key=sesame&y=1#sesame",
            "https://office.example/a/t.csv?key=***&y=***",
        ),
        ("https://office.example/t.csv?sesame==", "https://office.example/t.csv?***"),
        ("https://office.example/t.csv;jsessionid=sesame", "https://office.example/t.csv"),
        ("/home/ann/data/t.csv", "t.csv"),
    ],
)
def test_a_published_study_holds_no_secret(source, shown):
    study = parse_study({"boundaries": {"source": source, "id": "code"}}, "study")
    assert public_study(study)["boundaries"]["source"] == shown
    assert urls.public(shown) == shown


def test_a_servers_file_name_gives_only_the_ending(server, tmp_path):
    offer = {"Content-Disposition": 'attachment; filename="../../export 12h30.xlsx"'}
    server.pages["/api/data?id=4"] = Page(TABLE, headers=offer)
    assert fetch.fetch(server.url + "/api/data?id=4", None, tmp_path, None, False).kept.name == "data.xlsx"


def test_an_altered_copy_is_downloaded_again_even_if_pinned(server, download, tmp_path):
    server.pages["/t.csv"] = Page(TABLE, headers={"ETag": '"1"'})
    download()
    next(tmp_path.glob("inputs/*/t.csv")).write_bytes(REVISED)
    assert download(sha256=hashlib.sha256(TABLE).hexdigest()) == TABLE


def test_another_value_of_a_variable_is_another_source(server, download, monkeypatch):
    server.pages |= {"/t.csv?year=1": Page(TABLE), "/t.csv?year=2": Page(REVISED)}
    for year, body in (("1", TABLE), ("2", REVISED)):
        monkeypatch.setenv("YEAR", year)
        assert download("/t.csv?year=${YEAR}", again=False) == body


def test_only_an_unproved_download_is_forgotten(server, download, tmp_path):
    server.pages["/t.csv"] = Page(b"Quota exceeded")
    gather(
        parse_study({"boundaries": {"source": server.url + "/t.csv", "id": "c"}}, "s"),
        tmp_path,
        tmp_path / "inputs",
    )
    for body in (TABLE, REVISED):
        server.pages["/t.csv"] = Page(body)
        forget_unproved(tmp_path / "inputs")
        assert download(again=False) == TABLE


@pytest.mark.parametrize(
    "boundaries",
    [
        {"source": "https://ann:sesame/x@office.example/t.csv", "id": "c"},
        "https://office.example/t?key=sesame",
    ],
)
def test_a_malformed_source_is_refused_without_its_secret(boundaries):
    with pytest.raises(InputError) as raised:
        public_study(parse_study({"boundaries": boundaries}, "study"))
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize("states_length", [True, False])
@pytest.mark.parametrize("lost", [1, 8, 300])
def test_a_cut_gzip_body_is_refused(server, download, lost, states_length):
    packed, headers = gzip.compress(TABLE), {"Content-Encoding": "gzip"}
    server.pages["/t.csv"] = Page(packed[:-lost], headers=headers, states_length=states_length)
    with pytest.raises(FetchError, match="truncated"):
        download()
    server.pages["/t.csv"].body = packed
    assert download() == TABLE


def test_a_whole_gzip_body_may_be_shorter_than_the_kept_copy(server, download):
    for body in (TABLE, TABLE[:900]):
        server.pages["/t.csv"] = Page(
            gzip.compress(body), headers={"Content-Encoding": "x-gzip"}, states_length=False
        )
        assert download() == body


@pytest.mark.parametrize("status", [202, 429, 503])
@pytest.mark.parametrize(
    ("asked", "pause"), [("42", 42), ("Mon, 01 Jan 2024 00:01:30 GMT", 90), ("soon", 0), ("-5", 0)]
)
def test_the_next_attempt_waits_as_long_as_the_server_asks(
    server, download, monkeypatch, status, asked, pause
):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    headers = {"Retry-After": asked, "Date": EARLIER}
    server.pages["/t.csv"] = Page(TABLE, headers=headers, failures=2, failure_status=status)
    assert download() == TABLE
    assert pauses == [pause, pause]


def test_an_export_in_preparation_is_awaited_longer_than_a_fault(server, download):
    server.pages["/t.csv"] = Page(TABLE, failures=6, failure_status=202)
    assert download() == TABLE


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_a_dropped_handshake_is_retried_and_an_unknown_certificate_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE_SECONDS", 0)
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([*make.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with serving(tls) as server:
        server.pages["/t.csv"] = Page(TABLE)
        for server.dropped_handshakes, cause in ((0, "not trusted"), (3, "handshake")):
            with pytest.raises(FetchError, match=cause):
                fetch.fetch(server.url + "/t.csv", None, tmp_path, None, False)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "cert.pem"))
        server.dropped_handshakes = 2
        assert fetch.fetch(server.url + "/t.csv", None, tmp_path, None, False).kept.bytes == len(TABLE)


def redirect(target):
    return Page(status=302, headers={"Location": target})


@pytest.mark.parametrize("headers", [{"ETag": '"1"'}, {"Last-Modified": EARLIER}])
def test_a_validator_only_holds_for_the_address_that_gave_it(server, download, headers):
    server.pages |= {"/2024.csv": Page(TABLE, headers=headers), "/2025.csv": Page(REVISED, headers=headers)}
    server.pages["/t.csv"] = redirect("/2024.csv")
    assert download() == download() == TABLE
    assert server.statuses == [302, 200, 302, 304]
    server.pages["/t.csv"] = redirect("/2025.csv")
    assert download() == REVISED


def basic(login):
    return "Basic " + b64encode(login.encode()).decode()


def test_netrc_only_serves_where_the_study_gives_no_credentials(server, download, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login bob password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("OFFICE_KEY", "a/b@c#d")
    server.pages |= {"/t.csv": redirect("/file.csv"), "/file.csv": Page(TABLE)}
    download(token_env="OFFICE_KEY")
    download()
    server.url = server.url.replace("//", "//ann:${OFFICE_KEY}@")
    download()
    expected = ["Bearer a/b@c#d", basic("bob:other"), basic("ann:a/b@c#d")]
    sent = [headers["Authorization"] for _, headers in server.requests]
    assert sent[::2] == sent[1::2] == expected


def test_a_token_does_not_follow_a_redirect_to_another_server(server, download, monkeypatch, tmp_path):
    monkeypatch.setenv("NETRC", str(tmp_path / "none"))
    monkeypatch.setenv("OFFICE_KEY", "sesame")
    with serving() as other:
        server.pages["/t.csv"], other.pages["/t.csv"] = redirect(other.url + "/t.csv"), Page(TABLE)
        assert download(token_env="OFFICE_KEY") == TABLE
    assert "Authorization" not in other.requests[0][1]


def test_a_variable_reaches_the_server_as_it_is(server, download, monkeypatch):
    monkeypatch.setenv("OFFICE_KEY", "a+b/c=&d#%41 é")
    monkeypatch.setenv("FOLDER", "2025/q#1")
    monkeypatch.setenv("SITE", server.url.removeprefix("http://"))
    server.url = "http://${SITE}"
    server.pages["/2025/q%231/t.csv?key=a%2Bb%2Fc%3D%26d%23%2541%20%C3%A9&y=1"] = Page(TABLE)
    assert download("/${FOLDER}/t.csv?key=${OFFICE_KEY}&y=1") == TABLE


@pytest.mark.parametrize(
    "target",
    ["http://[sesame/t.csv", "http://127.0.0.1:sesame/", "/sesame\xe9.csv", "htp://127.0.0.1/sesame"],
)
def test_a_malformed_redirect_is_named(server, download, target):
    server.pages["/t.csv"] = redirect(target)
    with pytest.raises(FetchError, match="redirects to a malformed address") as raised:
        download()
    assert "sesame" not in str(raised.value)


@pytest.mark.parametrize("token", ["sesame\nsesame", "sesame’"])
def test_a_token_that_no_header_can_hold_is_refused_unseen(server, download, monkeypatch, token):
    monkeypatch.setenv("OFFICE_KEY", token)
    with pytest.raises(FetchError, match="cannot be sent") as raised:
        download(token_env="OFFICE_KEY")
    assert "sesame" not in str(raised.value)
