"""Downloading a source, and refusing what only looks like a download."""

import gzip
import re
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from functools import partial
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import Any

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from vicinal.errors import FetchError
from vicinal.files import draft_beside, fingerprint, remove
from vicinal.ingest.limits import check_limit
from vicinal.ingest.sources import urls, web
from vicinal.ingest.sources.copies import InputFile, keep

FIRST_PAUSE_SECONDS = 1
LAST_PAUSE_SECONDS = 60
WHOLE_SECONDS = 3600
CHUNK_BYTES = 1 << 20
CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
# Without a stated length, a download this much shorter than the kept copy is taken for a broken one.
SHORTEST_SHARE = 0.98
WEB_PAGE = re.compile(rb"\W*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)


@dataclass(frozen=True)
class Download:
    """The copy kept of a URL, and what lets the server say that it has not changed."""

    kept: InputFile
    validators: dict[str, str] = field(default_factory=dict)


def fetch(url: str, token_env: str | None, store: Path, last: Download | None, pinned: bool) -> Download:
    """Download `url` into `store`, unless the server says that `last` is still current."""
    attempts = Retrying(
        retry=retry_if_exception_type(web.PassingError),
        stop=lambda state: state.attempt_number >= _failure(state).attempts,
        wait=_pause,
        reraise=True,
    )
    try:
        return attempts(_attempt, url, token_env, store, last, pinned)
    except FetchError as error:
        raise FetchError(f"{urls.public(url)}: {error}") from None


def _failure(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _pause(state: RetryCallState) -> float:
    ours = wait_exponential(multiplier=FIRST_PAUSE_SECONDS, max=LAST_PAUSE_SECONDS)
    return max(ours(state), _failure(state).pause)


def _attempt(url: str, token_env: str | None, store: Path, last: Download | None, pinned: bool) -> Download:
    known = last.validators if last else {}
    headers = {condition: known[name] for name, condition in CONDITIONS.items() if name in known}
    with web.get(url, token_env, headers | {"Accept-Encoding": "gzip"}) as response:
        if last and response.status_code == HTTPStatus.NOT_MODIFIED:
            if _confirms(response, known):
                return last
            return _attempt(url, token_env, store, Download(last.kept), pinned)
        web.check_status(response)
        path = draft_beside(store / "download") / _name(url, response)
        path.parent.mkdir(parents=True)
        try:
            _save(response, path, urls.public(url))
            _check_content(path)
            if last and not pinned and not _marks_its_end(response):
                _check_whole(path, last.kept.path(store))
            return Download(keep(path, store), _validators(response))
        finally:
            remove(path.parent)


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
    if not validators:
        raise FetchError("the server says that nothing changed, but was not asked. Tell its publisher.")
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


def _save(response: requests.Response, path: Path, origin: str) -> None:
    stated = response.headers.get("Content-Length", "")
    check_limit("bytes", int(stated) if stated.isdecimal() else 0, origin)
    # read1 returns what has arrived, so a server that trickles cannot outlast the deadline.
    _write(partial(response.raw.read1, decode_content=False), path, origin)
    # urllib3 would unpack a gzip stream as far as it goes, without missing its end.
    for _ in range(_gzip_layers(response)):
        try:
            with gzip.open(path.replace(path.with_name(".packed"))) as packed:
                _write(packed.read, path, origin)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise web.PassingError("the download was truncated or damaged. Try again later.") from None


def _gzip_layers(response: requests.Response) -> int:
    codings = re.findall(r"\w+", response.headers.get("Content-Encoding", "").lower())
    if unasked := {"deflate", "br", "zstd", "compress"}.intersection(codings):
        raise FetchError(
            f"the server packed the file as {min(unasked)}, which was not asked for. "
            "Fetch it by hand and name the file."
        )
    return codings.count("gzip")


def _write(read: Callable[[int], bytes], path: Path, origin: str) -> None:
    deadline = time.monotonic() + WHOLE_SECONDS
    with path.open("wb") as file:
        while chunk := read(CHUNK_BYTES):
            file.write(chunk)
            check_limit("bytes", file.tell(), origin)
            if time.monotonic() > deadline:
                raise FetchError("the download took over an hour. Fetch it by hand and name the file.")


def _check_content(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(2048)
    if not start.strip():
        raise FetchError("the server sent an empty file. Try again later.")
    if WEB_PAGE.match(start):
        raise FetchError("the server sent a web page, not data. Use the file's own address, or try later.")


def _marks_its_end(response: requests.Response) -> bool:
    return "Content-Length" in response.headers or bool(response.raw.chunked or _gzip_layers(response))


def _check_whole(path: Path, last: Path) -> None:
    """A connection that ends the file by closing looks the same when it breaks: judge by the kept copy."""
    new, old = path.read_bytes(), last.read_bytes()
    cut = len(new) < len(old) and (old.startswith(new) or len(new) < SHORTEST_SHARE * len(old))
    if cut or (old.endswith(b"\n") and not new.endswith(b"\n")):
        raise web.PassingError(
            f"the download looks truncated ({len(new):,} bytes against {len(old):,} kept, and the server "
            "states no length). Try again later; if the file is whole, pin it with `sha256`."
        )
