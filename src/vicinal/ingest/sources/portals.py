"""From the address that a portal shows to the request that gives its data."""

import json
import re
from math import prod
from urllib.parse import urlsplit

from vicinal.errors import FetchError
from vicinal.ingest.sources import urls
from vicinal.ingest.sources.client import START_BYTES, Client, Reply
from vicinal.ingest.sources.page import read_json

COLLECTION = re.compile(r"/collections/[^/]+(/items)?/?$")
ACCEPT = {"Accept": "application/geo+json, application/json;q=0.9, */*;q=0.1"}
# OGC API sends ten features a page unless asked for more.
FEATURES_A_PAGE = 1000
ODATA_XML = re.compile(
    rb"(?s)\W*(?=<).*?(<service\b[^>]*/2007/app|<feed\b[^>]*(/ado/2007/|oasis-open.org/odata))"
)
PXWEB_TABLE = re.compile(rb'(?s)\W*\{\s*"title"\s*:.*?"variables"\s*:\s*\[')


def first_address(client: Client, address: str) -> str:
    """An OGC API is asked for JSON, also where a browser was shown a page."""
    if not (collection := COLLECTION.search(urlsplit(address).path)):
        return address
    client.headers |= ACCEPT
    asked = urls.query(address)
    if asked.get("f") == "html":
        address = urls.with_query(address, {"f": "json"})
    return urls.with_query(
        address, {"limit": FEATURES_A_PAGE} if collection[1] and "limit" not in asked else {}
    )


def data_reply(client: Client, reply: Reply, address: str) -> Reply:
    """The data, where `reply` only describes them or is in a format for browsers."""
    if ODATA_XML.match(reply.start[:4096]):
        reply = client.get(urls.with_query(address, {"$format": "json"}))
    path = urlsplit(address).path
    collection = COLLECTION.search(path)
    is_described = (collection and not collection[1]) or PXWEB_TABLE.match(reply.start)
    about = read_json(reply) if is_described or reply.path.stat().st_size < START_BYTES else None
    if not isinstance(about, dict):
        return reply
    if collection and not collection[1] and "links" in about and "features" not in about:
        return client.get(first_address(client, urls.with_path(address, path.rstrip("/") + "/items")))
    if variables := _listed(about.get("variables"), {"code", "values"}):
        client.check_limit("cells", prod(len(variable["values"]) for variable in variables))
        everything = [
            {"code": it["code"], "selection": {"filter": "all", "values": ["*"]}} for it in variables
        ]
        try:
            return client.get(
                address, json.dumps({"query": everything, "response": {"format": "json-stat2"}})
            )
        except FetchError as error:
            raise FetchError(f"{error} The whole table was asked for: select a part with `post`.") from None
    sets = _listed(about.get("value"), {"name", "url"})
    if sets and all(it.keys() <= {"name", "url", "kind", "title"} for it in sets):
        names = client.access.quoted(", ".join(str(it["name"]) for it in sets))
        raise FetchError(f"this address lists the parts of an OData service: {names}. End the path in one.")
    return reply


def _listed(member: object, keys: set[str]) -> list[dict[str, str]]:
    """`member`, if it is a list of objects with these keys."""
    fits = isinstance(member, list) and all(isinstance(it, dict) and keys <= it.keys() for it in member)
    return member if fits and isinstance(member, list) else []
