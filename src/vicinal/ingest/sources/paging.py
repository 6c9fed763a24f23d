"""Following pages to the end, and merging them into one file that is shown to be whole."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

from vicinal.errors import FetchError
from vicinal.ingest.sources import urls
from vicinal.ingest.sources.client import Client, Reply
from vicinal.ingest.sources.page import Page, count, may_be_page, read_page

NO_DATA = "the service found no data for this query. Check its codes and periods."


def whole(client: Client, first: Reply, body: str | None) -> Path:
    """The file with all that `first` is the start of: its own, if it is everything."""
    address = first.response.url
    is_wfs = urls.query(address).get("request", "").lower() == "getfeature"
    if not (is_wfs or may_be_page(first)):
        return first.path
    if not (page := read_page(first)):
        if "next" in first.response.links:
            raise FetchError(
                "the reply has more pages, in a format that cannot be merged. Ask for JSON or CSV."
            )
        return first.path
    asks_total = page.total is None and (is_wfs or bool(page.odata and page.next))
    stated = _asked_total(client, address, page, body) if asks_total else page.total
    total = _within_range(stated, address) if page.odata else stated
    if page.has_previous and total is None:
        raise FetchError("this is a later page of the reply. Give the address of the first.")
    if not (page.records or page.next or total):
        raise FetchError(NO_DATA)
    if not (page.next or page.has_more) and len(page.records) >= (stated or 0):
        return first.path
    path = merged(client, _linked_pages(client, first, page, body, total, is_wfs), total, stated)
    if asks_total and stated is not None:
        check_unchanged(stated, _asked_total(client, address, page, body))
    return path


def merged(client: Client, pages: Iterable[Page], total: int | None, stated: int | None) -> Path:
    """One file of the pages' format. It must hold `total` records, and pages may only claim `stated`."""
    path, first, records = client.folder / ".merged", None, 0
    seen: set[bytes] = set()
    with path.open("wb") as file:
        for number, page in enumerate(pages, 1):
            client.check_limit("pages", number)
            if not page.records:
                continue
            if page.total is not None:
                stated = page.total if stated is None else stated
                check_unchanged(stated, page.total)
            file.write(first.separator if first else page.head)
            if not first:
                first = page
                client.check_limit("pages", ceil((total or 0) / len(page.records)))
                client.check_limit("bytes", (total or 0) * min(map(len, page.records)))
            if page.layout != first.layout:
                raise FetchError(f"page {number} has other columns or coordinates than the first. Try again.")
            marks = {hashlib.blake2b(mark, digest_size=16).digest() for mark in page.marks}
            if not seen.isdisjoint(marks):
                raise FetchError(
                    f"page {number} repeats records of an earlier page, so others may be missing. "
                    "Have the query select and sort by a unique column (`sortBy`, `$orderby`)."
                )
            seen |= marks
            records += len(page.records)
            file.write(page.separator.join(page.records))
        if not first and not total:
            raise FetchError(NO_DATA)
        total = stated if total is None else total
        if not first or total not in (None, records):
            raise FetchError(
                f"the service counts {total:,} records, but its pages hold {records:,}. "
                "Take any offset out of the address, or try again later."
            )
        file.write(first.tail)
    return path


def check_unchanged(before: int, after: int | None) -> None:
    if after != before:
        now = "none" if after is None else f"{after:,}"
        raise FetchError(
            f"the count went from {before:,} to {now} while the pages were read. Try again later."
        )


def next_page(reply: Reply, id_field: str | None = None) -> Page:
    page = read_page(reply, id_field)
    reply.path.unlink()
    if not page:
        raise FetchError("a page of the reply is cut short, or holds no records. Try again later.")
    return page


def _linked_pages(
    client: Client, first: Reply, page: Page, body: str | None, total: int | None, is_wfs: bool
) -> Iterator[Page]:
    reply, visited, records = first, {first.response.url}, 0
    while True:
        yield page
        records += len(page.records)
        # Some servers link on for ever, but only OData may have more after an empty page.
        if not page.records and not (page.odata and records != total):
            return
        if page.next:
            address = client.access.linked(reply.response.url, page.next)
        elif (
            is_wfs and records < (total or 0) and not count(urls.query(first.response.url).get("startindex"))
        ):
            address = urls.with_query(first.response.url, {"startIndex": records})
        elif page.has_more:
            raise FetchError("the server stopped at its limit, and links to no next page. Ask for less.")
        else:
            return
        if address in visited:
            raise FetchError("the pages link to each other in a loop. Tell the service's publisher.")
        visited.add(address)
        try:
            reply = client.get(address, body)
        except FetchError:
            # Some link past the last page. It is asked for all the same, since others cap their count.
            if records == total:
                return
            raise
        page = next_page(reply)


def _asked_total(client: Client, address: str, page: Page, body: str | None) -> int | None:
    """The count, which not every service can give."""
    with suppress(FetchError):
        if page.odata:
            option = {"$count": "true"} if page.odata == 4 else {"$inlinecount": "allpages"}
            asked = urls.with_query(address, option | {"$top": 1, "$skip": None})
            return next_page(client.get(asked, body)).total
        unlimited = dict.fromkeys(("count", "maxFeatures", "startIndex", "outputFormat"))
        start = client.get(urls.with_query(address, unlimited | {"resultType": "hits"}), body).start
        # A server that ignores the option sends, and counts, one page.
        hits = re.search(rb"""\b(?:numberMatched|numberOfFeatures)=["'](\d+)""", start)
        return int(hits[1]) if hits and not re.search(rb"[mM]ember>", start) else None
    return None


def _within_range(stated: int | None, address: str) -> int | None:
    """OData counts without regard to `$skip` and `$top`."""
    if stated is None:
        return None
    skip, top = (count(urls.query(address).get(name)) for name in ("$skip", "$top"))
    return min(max(stated - (skip or 0), 0), stated if top is None else top)
