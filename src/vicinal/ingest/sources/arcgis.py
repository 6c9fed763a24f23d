"""All features of an ArcGIS layer, given its address or that of a query."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from vicinal.errors import FetchError
from vicinal.ingest.sources import urls
from vicinal.ingest.sources.client import Client
from vicinal.ingest.sources.page import Page, count, read_json
from vicinal.ingest.sources.paging import NO_DATA, check_unchanged, merged, next_page

SERVICE = re.compile(r"(?i)(.*/(?:Feature|Map)Server)(?:/(\d+)(?:/query)?)?/?")
# Servers allow pages of polygons so large that they then fail to send them.
LARGEST_PAGE = 2000
NO_LIST_OF_FEATURES = ("outstatistics", "returndistinctvalues", "returncountonly", "returnidsonly")


def is_layer(address: str) -> bool:
    asked = urls.query(address)
    summary = any(asked.get(name, "false").lower() != "false" for name in NO_LIST_OF_FEATURES)
    return bool(SERVICE.fullmatch(urlsplit(address).path)) and not summary


def file_name(url: str) -> str:
    """The service's name and the layer's number."""
    path = re.sub(r"(?i)/(?:Feature|Map)Server(?:/(\d+))?.*", r"-\1", urlsplit(urls.public(url)).path)
    return urls.safe_name(unquote(path).rstrip("-") + ".json")


def whole_layer(client: Client) -> Path:
    """Esri JSON, or GeoJSON if the address asks for that."""
    address, asked = client.access.address, urls.query(client.access.address)
    layer = _layer_path(client)
    about = _object(client, _about(client, layer))
    if not about.get("fields"):
        raise FetchError("this layer has no features of its own. Give the address of a feature layer.")
    id_field = about.get("objectIdField") or next(
        (it.get("name") for it in about["fields"] if it.get("type") == "esriFieldTypeOID"), None
    )
    options = {"where": asked.get("where", "1=1"), "f": "json"}
    unset = dict.fromkeys(("resultOffset", "resultRecordCount", "orderByFields", "callback"))
    query = urls.with_query(urls.with_path(address, f"{layer}/query"), unset | options)
    total = _count(client, query)
    if not total:
        raise FetchError(NO_DATA)
    size = min(
        count(about.get("maxRecordCount")) or 1000, count(asked.get("resultrecordcount")) or LARGEST_PAGE
    )
    client.check_limit("pages", -(-total // size))
    fields = asked.get("outfields", "*")
    if id_field and {"*", id_field.lower()}.isdisjoint(re.split(r"\s*,\s*", fields.lower())):
        fields += f",{id_field}"
    form = "geojson" if asked.get("f", "").lower() == "geojson" else "json"
    features = urls.with_query(query, {"outFields": fields, "f": form})
    if (about.get("advancedQueryCapabilities") or {}).get("supportsPagination"):
        ordered = urls.with_query(features, {"orderByFields": id_field or asked.get("orderbyfields")})
        pages = _by_offset(client, ordered, id_field, size, total)
    elif id_field:
        ids = _object(client, urls.with_query(query, {"returnIdsOnly": "true"})).get("objectIds") or []
        check_unchanged(total, len(ids))
        pages = _by_ids(client, features, id_field, size, sorted(filter(_is_id, ids)))
    else:
        pages = iter([next_page(client.get(features))])
    path = merged(client, pages, total, total)
    check_unchanged(total, _count(client, query))
    return path


def _is_id(given: object) -> bool:
    return isinstance(given, int)


def _layer_path(client: Client) -> str:
    service, number = SERVICE.findall(urlsplit(client.access.address).path)[0]
    if not number:
        about = _object(client, _about(client, service))
        layers = about.get("layers") or about.get("tables") or []
        if len(layers) != 1:
            listed = client.access.quoted(", ".join(f"/{it.get('id')} {it.get('name')}" for it in layers))
            raise FetchError(
                f"this service has {len(layers)} layers: {listed}. End the path in one's number."
            )
        number = count(layers[0].get("id"))
    return f"{service}/{number}"


def _about(client: Client, path: str) -> str:
    address = urls.with_path(client.access.address, path).partition("?")[0]
    return urls.with_query(address, client.access.keys | {"f": "json"})


def _object(client: Client, address: str) -> dict[str, Any]:
    reply = read_json(client.get(address))
    if not isinstance(reply, dict):
        raise FetchError("the reply is not that of an ArcGIS service. Check the address.")
    return reply


def _count(client: Client, query: str) -> int:
    total = count(_object(client, urls.with_query(query, {"returnCountOnly": "true"})).get("count"))
    if total is None:
        raise FetchError("the service does not count its features. Download the layer as a file.")
    return total


def _by_offset(client: Client, query: str, id_field: str | None, size: int, total: int) -> Iterator[Page]:
    offset, more = 0, True
    while more:
        address = urls.with_query(query, {"resultOffset": offset, "resultRecordCount": size})
        yield (page := next_page(client.get(address), id_field))
        offset += len(page.records)
        more = bool(page.records) and (offset < total or (offset == total and page.has_more))


def _by_ids(client: Client, query: str, id_field: str, size: int, ids: list[int]) -> Iterator[Page]:
    """Ranges of ids, since a list of them would make the address too long."""
    where, start = urls.query(query)["where"], 0
    while batch := ids[start : start + size]:
        between = f"({where}) AND {id_field} >= {batch[0]} AND {id_field} <= {batch[-1]}"
        page = next_page(client.get(urls.with_query(query, {"where": between})), id_field)
        if page.has_more and 0 < len(page.records) < len(batch):
            size = len(page.records)
            continue
        yield page
        start += len(batch)
