"""One page of a reply, taken apart into its records and what surrounds them."""

import gzip
import html
import json
import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any
from xml.parsers import expat

from vicinal.errors import FetchError
from vicinal.ingest.formats import files
from vicinal.ingest.formats.encoding import detect_encoding
from vicinal.ingest.sources.client import Reply

TOTALS = ("numberMatched", "totalFeatures", "@odata.count", "odata.count", "@count", "__count")
NEXT = ("@odata.nextLink", "odata.nextLink", "@nextLink", "__next", "next")
PREVIOUS = ("prev", "previous")
MORE = "exceededTransferLimit"
OF_ONE_PAGE = {*TOTALS, *NEXT, *PREVIOUS, MORE, "links", "numberReturned", "bbox"}
JSON_START = re.compile(rb"(\xef\xbb\xbf)?\s*[\[{]")
JSON_SIGNS = re.compile(
    rb'"(?:%b)"|"(?:value|features)"\s*:\s*[\[{]\s*[\]}]' % "|".join([*TOTALS, *NEXT, MORE]).encode()
)
COLLECTION = re.compile(rb"<((?:[\w.-]+:)?FeatureCollection)\s[^>]*>")
ATTRIBUTE = re.compile(rb"""\s(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
PAGE_ATTRIBUTE = re.compile(rb"""\s(next|previous|numberReturned|numberOfFeatures)\s*=\s*("[^"]*"|'[^']*')""")
GML_ID = re.compile(rb"""\s(?:[\w.-]+:id|fid)\s*=\s*["']([^"']*)["']""")
ROW = re.compile(rb'(?:[^"\r\n]++|"[^"]*+")++')


@dataclass
class Page:
    """`head + separator.join(records) + tail` is a file of the page's format, without links to others."""

    records: list[bytes]
    head: bytes
    separator: bytes
    tail: bytes
    marks: list[bytes] = field(default_factory=list)
    """What no other page may hold as well."""
    layout: object = None
    """What every page must share."""
    total: int | None = None
    next: str | None = None
    has_more: bool = False
    has_previous: bool = False
    odata: int | None = None
    """The version, if the reply is OData."""


def may_be_page(reply: Reply) -> bool:
    """A quick look, which spares ordinary files from being parsed."""
    if reply.response.links.keys() & {"next", *PREVIOUS} or "X-Total-Count" in reply.response.headers:
        return True
    if JSON_START.match(reply.start):
        return bool(JSON_SIGNS.search(_content(reply)))
    return bool(re.search(rb"FeatureCollection\s[^>]*\b(numberMatched|next)\s*=", reply.start))


def read_page(reply: Reply, id_field: str | None = None) -> Page | None:
    """None for a reply that is no list of records."""
    content = _content(reply)
    try:
        if JSON_START.match(content):
            page = _json_page(read_json(reply), id_field)
        elif re.match(files.SIGNATURES["xml"], content):
            page = _gml_page(content)
        else:
            page = None if b"\0" in reply.start else _text_page(content)
    except expat.ExpatError:
        page = None
    if page:
        links, headers = reply.response.links, reply.response.headers
        page.next = page.next or links.get("next", {}).get("url")
        page.has_previous |= not links.keys().isdisjoint(PREVIOUS)
        page.total = count(headers.get("X-Total-Count")) if page.total is None else page.total
    return page


def read_json(reply: Reply) -> Any:
    """None for what is not JSON, or is cut short."""
    content = _content(reply)
    try:
        try:
            return json.loads(content, strict=False)
        except UnicodeDecodeError:
            return json.loads(content.decode(detect_encoding(content)), strict=False)
    except (ValueError, RecursionError):
        return None


def count(stated: object) -> int | None:
    return int(str(stated)) if re.fullmatch(r"[0-9]{1,18}", str(stated)) else None


def _content(reply: Reply) -> bytes:
    content = reply.path.read_bytes()
    if not re.match(files.SIGNATURES["gzip"], content):
        return content
    return bytes(files.unpacked(gzip.open(reply.path), "the reply"))


def _text(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _json_page(reply: Any, id_field: str | None) -> Page | None:
    if isinstance(reply, list):
        # An array of arrays starts with the column names.
        header = reply[:1] if reply and isinstance(reply[0], list) else []
        records = [_text(row) for row in reply[len(header) :]]
        return Page(
            records, b"[" + b"".join(_text(row) + b"," for row in header), b",", b"]", records, header
        )
    if not isinstance(reply, dict):
        return None
    # OData 3's verbose form.
    if reply.keys() == {"d"} and (inner := _json_page(reply["d"], id_field)):
        return replace(inner, head=b'{"d":' + inner.head, tail=inner.tail + b"}", odata=3)
    lists = [name for name, member in reply.items() if isinstance(member, list) and name not in OF_ONE_PAGE]
    names = [name for name in ("features", "value") if name in reply] or lists
    if len(names) == 1 and reply[names[0]] == {}:
        return Page([], b"", b"", b"")
    if len(names) != 1 or names[0] not in lists or ("dimension" in reply and reply[names[0]]):
        return None
    name, rows = names[0], reply[names[0]]
    links = reply["links"] if isinstance(reply.get("links"), list) else []
    # Of links to one page in several formats, the plain JSON one is last here and so stays.
    links = sorted((it for it in links if isinstance(it, dict)), key=_is_plain_json)
    linked = {str(link.get("rel")): link.get("href") for link in links} | {
        key: reply[key] for key in (*NEXT, *PREVIOUS) if reply.get(key)
    }
    kept = {key: member for key, member in reply.items() if key not in {*OF_ONE_PAGE, name}}
    # ArcGIS puts its notice among the `properties` of GeoJSON.
    noticed = isinstance(kept.get("properties"), dict) and kept["properties"].pop(MORE, False)
    records = [_text(row) for row in rows]
    return Page(
        records,
        _text(kept | {name: []})[:-2],
        b",",
        b"]}",
        [mark for row in rows for mark in _feature_marks(row, id_field)] if name == "features" else records,
        [name, reply.get("crs"), reply.get("spatialReference"), reply.get("fields"), reply.get("transform")],
        total=next((count(reply[key]) for key in TOTALS if count(reply.get(key)) is not None), None),
        next=next((str(linked[key]) for key in NEXT if linked.get(key)), None),
        has_more=bool(reply.get(MORE) or noticed),
        has_previous=any(key in linked for key in PREVIOUS),
        odata=next(
            (4 if key[0] == "@" else 3 for key in reply if re.match(r"@?odata\.|@nextLink", key)), None
        ),
    )


def _is_plain_json(link: dict[str, Any]) -> bool:
    return link.get("type") in ("application/geo+json", "application/json")


def _feature_marks(feature: Any, id_field: str | None) -> list[bytes]:
    """Some servers make up new ids for each request, so equal shapes with equal values count too."""
    if not isinstance(feature, dict):
        return [_text(feature)]
    values = feature.get("attributes") or feature.get("properties")
    own = values.get(id_field) if isinstance(values, dict) else None
    ids = [_text(it) for it in [feature.get("id") if own is None else own] if it is not None]
    return ids + ([_text([values, feature.get("geometry")])] if feature.get("geometry") or not ids else [])


def _gml_page(content: bytes) -> Page | None:
    if not (root := COLLECTION.search(content)):
        return None
    children = _children(content)
    if any(name == "truncatedResponse" for name, _ in children):
        raise FetchError("the server broke off its answer (`truncatedResponse`). Try again later.")
    if any(name in ("featureMembers", "additionalObjects") for name, _ in children):
        return None
    records = [child for name, child in children if name in ("member", "featureMember")]
    stated = {
        name.decode(): html.unescape((double or single).decode(errors="replace"))
        for name, double, single in ATTRIBUTE.findall(root[0])
    }
    ids = [found[1] for record in records if (found := GML_ID.search(record))]
    return Page(
        records,
        content[: root.start()] + PAGE_ATTRIBUTE.sub(b"", root[0]) + b"\n",
        b"\n",
        b"\n</%b>\n" % root[1],
        ids + [GML_ID.sub(b"", record) for record in records],
        sorted(re.findall(rb"\sxmlns[:=]\S+?[\"'](?=[\s>])", root[0])),
        total=count(stated.get("numberMatched")),
        next=stated.get("next"),
        has_previous="previous" in stated,
    )


def _children(content: bytes) -> list[tuple[str, bytes]]:
    """The root's children by name, each as it was sent. Entities are not expanded."""
    parser, depth = expat.ParserCreate(), 0
    starts: list[tuple[str, int]] = []

    def opened(name: str, _: object) -> None:
        nonlocal depth
        depth += 1
        if depth == 2:
            starts.append((name.rpartition(":")[2], parser.CurrentByteIndex))

    def closed(_: str) -> None:
        nonlocal depth
        depth -= 1
        if not depth:
            starts.append(("", parser.CurrentByteIndex))

    parser.StartElementHandler, parser.EndElementHandler = opened, closed
    parser.DefaultHandler = lambda _: None
    parser.Parse(content, True)
    return [(name, content[start:end].rstrip()) for (name, start), (_, end) in pairwise(starts)]


def _text_page(content: bytes) -> Page | None:
    """Delimited text, with the column names on each page."""
    rows = ROW.findall(content.removeprefix(b"\xef\xbb\xbf"))
    if not rows or content.count(b'"') % 2:
        return None
    return Page(rows[1:], rows[0] + b"\n", b"\n", b"\n", rows[1:], rows[0])
