"""Refuse a map that is cut short, or is one page of a feature service's answer."""

import json
import re
from typing import Any

from vicinal.errors import InputError
from vicinal.ingest.formats.files import DOWNLOAD_AGAIN

JSON_MARKS = re.compile(rb'"(?:exceededTransferLimit|numberMatched|totalFeatures|next|prev|previous)"')
FEATURE_PER_LINE = re.compile(rb'(?![^\n]*"features")[^\n]*\}\s*\n\x1e?\{')
COORDINATES = re.compile(rb'"(?:coordinates|rings|paths)"\s*:\s*\[[-+\d.eE,\s\[\]]*\]')
COLLECTION_TAG = re.compile(rb"<(?:[\w.-]+:)?FeatureCollection\s[^>]*>")
ATTRIBUTE = re.compile(rb"""\s(\w+)\s*=\s*["']([^"']+)""")
COLLECTION_END = re.compile(rb"</(?:[\w.-]+:)?FeatureCollection\s*>")
MEMBER_TAG = re.compile(rb"<(?:[\w.-]+:)?member[\s>]")
TRUNCATED_TAG = re.compile(rb"<(?:[\w.-]+:)?truncatedResponse[\s>/]")
OTHER_PAGES = ("next", "prev", "previous")


def check_json_is_whole(content: bytes, origin: str) -> None:
    """Esri JSON, or GeoJSON from ArcGIS, OGC API or WFS, in UTF-8."""
    if FEATURE_PER_LINE.match(content):
        # GDAL skips a broken line without a word.
        try:
            json.loads(content.rstrip().rpartition(b"\n")[2].lstrip(b"\x1e"), strict=False)
        except ValueError:
            raise InputError(f"{origin}: the file is cut short. {DOWNLOAD_AGAIN}") from None
    if not JSON_MARKS.search(content):
        return
    # Only the collection's own members count, so it must be parsed; without coordinates that is quick.
    text = COORDINATES.sub(b'"coordinates":0', content).decode("utf-8-sig", "replace")
    reply, _ = json.JSONDecoder(strict=False).raw_decode(text.lstrip())
    if not isinstance(reply, dict) or not isinstance(features := reply.get("features"), list):
        return
    if any(_member(part, "exceededTransferLimit") for part in (reply, reply.get("properties"))):
        raise _cut(origin, f"the server stopped at {len(features):,} features (`exceededTransferLimit`)")
    links = [_member(link, "rel") for link in reply["links"]] if isinstance(reply.get("links"), list) else []
    linked = any(page in links or reply.get(page) for page in OTHER_PAGES)
    _check_count(len(features), reply.get("numberMatched", reply.get("totalFeatures")), linked, origin)


def check_gml_is_whole(content: bytes, origin: str) -> None:
    """The answer of a WFS."""
    if not (collection := COLLECTION_TAG.search(content)):
        return
    if not (collection[0].endswith(b"/>") or COLLECTION_END.search(content)):
        raise InputError(f"{origin}: the file is cut short. {DOWNLOAD_AGAIN}")
    if TRUNCATED_TAG.search(content):
        raise _cut(origin, "the server broke off its answer (`truncatedResponse`)")
    stated = {name.decode(): value.decode("latin-1") for name, value in ATTRIBUTE.findall(collection[0])}
    # Servers that stream their answer state that they return 0.
    returned = len(MEMBER_TAG.findall(content)) or _count(stated.get("numberReturned")) or 0
    _check_count(returned, stated.get("numberMatched"), any(page in stated for page in OTHER_PAGES), origin)


def _check_count(returned: int, stated: object, linked: bool, origin: str) -> None:
    """A total settles it, since some servers link to a next page from the last one too."""
    matched = _count(stated)
    if matched is not None and matched > returned:
        raise _cut(origin, f"it holds {returned:,} of the {matched:,} features that the server found")
    if linked and matched != returned:
        raise _cut(origin, f"it holds {returned:,} features and links to another page")


def _count(stated: object) -> int | None:
    return int(str(stated)) if str(stated).isdecimal() else None


def _member(parent: object, name: str) -> Any:
    return parent.get(name) if isinstance(parent, dict) else None


def _cut(origin: str, sign: str) -> InputError:
    return InputError(
        f"{origin}: this is only a part of the map: {sign}. Give the layer's address as `source`, "
        "so that all its pages are fetched."
    )
