"""Downloading a source into the store, unless the kept copy is still current."""

from dataclasses import dataclass, field
from email.message import Message
from http import HTTPStatus
from pathlib import Path, PurePosixPath

import requests

from vicinal.errors import FetchError, NotFoundError
from vicinal.files import draft_beside, fingerprint, remove, sha256_of
from vicinal.ingest.sources import arcgis, paging, portals, urls, web
from vicinal.ingest.sources.access import Access
from vicinal.ingest.sources.client import Client, Reply
from vicinal.ingest.sources.copies import InputFile, keep
from vicinal.ingest.sources.stamps import only_dates_differ

CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# Without a stated length, a download this much shorter than the kept copy is taken for a broken one.
SHORTEST_SHARE = 0.98


@dataclass(frozen=True)
class Download:
    """The copy kept of a URL, and what lets the server say that it has not changed."""

    kept: InputFile
    validators: dict[str, str] = field(default_factory=dict)


def fetch(
    url: str, token_env: str | None, store: Path, last: Download | None, pinned: bool, post: str | None = None
) -> Download:
    """Download all of `url` into `store`. `last` stays if the server or the content confirms it."""
    client = Client(Access(url, token_env, post), draft_beside(store / "download"))
    old = last.kept.path(store) if last and not pinned else None
    client.folder.mkdir(parents=True)
    try:
        validators: dict[str, str] = {}
        if not post and arcgis.is_layer(client.access.address):
            path, name = arcgis.whole_layer(client), arcgis.file_name(url)
        else:
            address, body = portals.first_address(client, client.access.address), client.access.body
            first = _first_reply(client, address, last.validators if last else {}, old)
            if last and first.response.status_code == HTTPStatus.NOT_MODIFIED:
                return last
            reply = first if post else portals.data_reply(client, first, address)
            path, name = paging.whole(client, reply, body), _name(url, reply.response)
            # A validator says nothing of other pages, nor of data that were asked for afterwards.
            if path == first.path and client.replies == 1 and not post:
                validators = _validators(first.response)
        if last and old and last.kept.name == name and _is_same(last.kept, old, path):
            return Download(last.kept, validators)
        return Download(keep(path.rename(path.with_name(name)), store), validators)
    except FetchError as error:
        # A later page that is not found is a broken download, not a file that is yet to come.
        absent = isinstance(error, NotFoundError) and not client.replies
        raise (NotFoundError if absent else FetchError)(f"{urls.public(url)}: {error}") from None
    finally:
        remove(client.folder)


def _is_same(kept: InputFile, old: Path, new: Path) -> bool:
    return sha256_of(new) == kept.sha256 or only_dates_differ(old, new)


def _first_reply(client: Client, address: str, known: dict[str, str], old: Path | None) -> Reply:
    def check(reply: Reply) -> None:
        if old and not (reply.marks_its_end or _states_its_end(reply)):
            _check_whole(reply.path, old)

    conditions = {condition: known[name] for name, condition in CONDITIONS.items() if name in known}
    reply = client.get(address, client.access.body, conditions, check)
    if reply.response.status_code == HTTPStatus.NOT_MODIFIED and not _confirms(reply.response, known):
        client.replies = 0
        return _first_reply(client, address, {}, old)
    return reply


def _states_its_end(reply: Reply) -> bool:
    """JSON and XML show where they end. A page or a ticket is also shorter than the copy that is kept."""
    return reply.start.lstrip(b"\xef\xbb\xbf \r\n")[:1] in b"[{<" or "next" in reply.response.links


def _validators(response: requests.Response) -> dict[str, str]:
    headers = response.headers
    # A validator only holds for the address that gave it. That may carry a secret, hence the hash.
    address = {"address": fingerprint(response.url)}
    if "ETag" in headers:
        return {"ETag": headers["ETag"], **address}
    # A date in the very second of the download could also be the date of the next change.
    if "Last-Modified" in headers and headers["Last-Modified"] != headers.get("Date"):
        return {"Last-Modified": headers["Last-Modified"], **address}
    return {}


def _confirms(response: requests.Response, validators: dict[str, str]) -> bool:
    """Servers also answer "not modified" for other bytes with an older date, so the date must be repeated."""
    if "next" in response.links:
        return False
    return validators.get("address") == fingerprint(response.url) and (
        "ETag" in validators or response.headers.get("Last-Modified") == validators["Last-Modified"]
    )


def _name(url: str, response: requests.Response) -> str:
    """Readers go by a file's ending. A query's answer has none in its URL, but the server may offer one."""
    name = urls.file_name(url)
    disposition = Message()
    disposition["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    # Only the ending is taken: offered names often hold the time of the download.
    offered = PurePosixPath(urls.safe_name(disposition.get_filename(""))).suffix
    return name if name.lower().endswith(offered.lower()) else name + offered


def _check_whole(path: Path, last: Path) -> None:
    """A connection that ends the file by closing looks the same when it breaks: judge by the kept copy."""
    new, old = path.read_bytes(), last.read_bytes()
    cut = len(new) < len(old) and (old.startswith(new) or len(new) < SHORTEST_SHARE * len(old))
    if cut or (old.endswith(b"\n") and not new.endswith(b"\n")):
        raise web.PassingError(
            f"the download looks truncated ({len(new):,} bytes against {len(old):,} kept, and the server "
            "states no length). Try again later; if the file is whole, pin it with `sha256`."
        )
