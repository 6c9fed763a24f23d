"""Downloading a source, and refusing what only looks like a download."""

import re
import time
from dataclasses import dataclass, field
from email.message import Message
from http import HTTPStatus
from pathlib import Path, PurePosixPath

import requests
import urllib3
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from vicinal.errors import FetchError
from vicinal.files import draft_beside, remove
from vicinal.ingest import urls
from vicinal.ingest.kept import Kept, keep
from vicinal.ingest.limits import check_limit

ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 1
CONNECT_SECONDS = 15
SILENCE_SECONDS = 120
WHOLE_SECONDS = 3600
CHUNK_BYTES = 1 << 20
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
# Without a stated length, a download this much shorter than the kept copy is taken for a broken one.
SHORTEST_SHARE = 0.98
WEB_PAGE = re.compile(rb"\W*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)


class _PassingError(FetchError):
    """A fault that another attempt may not meet."""


@dataclass(frozen=True)
class Download:
    """The copy kept of a URL, and what lets the server say that it has not changed."""

    kept: Kept
    validators: dict[str, str] = field(default_factory=dict)


def fetch(url: str, token_env: str | None, store: Path, last: Download | None, pinned: bool) -> Download:
    """Download `url` into `store`, unless the server says that `last` is still current."""
    attempts = Retrying(
        retry=retry_if_exception_type(_PassingError),
        stop=stop_after_attempt(ATTEMPTS),
        wait=wait_exponential(multiplier=FIRST_PAUSE_SECONDS),
        reraise=True,
    )
    try:
        return attempts(_attempt, url, token_env, store, last, pinned)
    except FetchError as error:
        raise FetchError(f"{urls.public(url)}: {error}") from None


def _attempt(url: str, token_env: str | None, store: Path, last: Download | None, pinned: bool) -> Download:
    # The libraries' own messages quote the whole URL, secrets included, so none is passed on.
    try:
        with _request(url, token_env, last.validators if last else {}) as response:
            if last and response.status_code == HTTPStatus.NOT_MODIFIED:
                if _confirms(response, last.validators):
                    return last
                return _attempt(url, token_env, store, Download(last.kept), pinned)
            _check_status(response)
            path = draft_beside(store / "download") / _name(url, response)
            path.parent.mkdir(parents=True)
            try:
                _save(response, path, urls.public(url))
                _check_content(path)
                if last and not pinned and not _states_length(response):
                    _check_whole(path, last.kept.path(store))
                return Download(keep(path, store), _validators(response))
            finally:
                remove(path.parent)
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise _PassingError("the server did not answer in time. Try again later.") from None
    except requests.exceptions.SSLError:
        raise FetchError(
            "the server's certificate is not trusted. Point REQUESTS_CA_BUNDLE at its authority."
        ) from None
    except requests.ConnectionError:
        raise _PassingError("cannot reach the server. Check the address, or try again later.") from None
    except urllib3.exceptions.HTTPError:
        raise _PassingError("the download was truncated. Try again later.") from None
    except requests.RequestException as error:
        raise FetchError(f"the request failed ({type(error).__name__}). Check the address.") from None


def _request(url: str, token_env: str | None, validators: dict[str, str]) -> requests.Response:
    conditions = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
    headers = {conditions[name]: value for name, value in validators.items()}
    headers |= urls.authorisation(url, token_env)
    timeout = (CONNECT_SECONDS, SILENCE_SECONDS)
    return requests.get(urls.expanded(url), headers=headers, stream=True, timeout=timeout)


def _validators(response: requests.Response) -> dict[str, str]:
    headers = response.headers
    if "ETag" in headers:
        return {"ETag": headers["ETag"]}
    # A date in the very second of the download could also be the date of the next change.
    if "Last-Modified" in headers and headers["Last-Modified"] != headers.get("Date"):
        return {"Last-Modified": headers["Last-Modified"]}
    return {}


def _confirms(response: requests.Response, validators: dict[str, str]) -> bool:
    """Servers also answer "not modified" for other bytes with an older date, so the date must be repeated."""
    if not validators:
        raise FetchError("the server says that nothing changed, but was not asked. Tell its publisher.")
    return "ETag" in validators or response.headers.get("Last-Modified") == validators["Last-Modified"]


def _check_status(response: requests.Response) -> None:
    status = response.status_code
    if status in PASSING_STATUSES:
        raise _PassingError(f"the server answered with error {status}. Try again later.")
    if status != HTTPStatus.OK:
        raise FetchError(f"the server answered with status {status}. Check the address and any token.")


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
    deadline = time.monotonic() + WHOLE_SECONDS
    with path.open("wb") as file:
        # read1 returns what has arrived, so a server that trickles cannot outlast the deadline.
        while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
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


def _states_length(response: requests.Response) -> bool:
    return "Content-Length" in response.headers or bool(response.raw.chunked)


def _check_whole(path: Path, last: Path) -> None:
    """A connection that ends the file by closing looks the same when it breaks: judge by the kept copy."""
    new, old = path.read_bytes(), last.read_bytes()
    cut = len(new) < len(old) and (old.startswith(new) or len(new) < SHORTEST_SHARE * len(old))
    if cut or (old.endswith(b"\n") and not new.endswith(b"\n")):
        raise _PassingError(
            f"the download looks truncated ({len(new):,} bytes against {len(old):,} kept, and the server "
            "states no length). Try again later; if the file is whole, pin it with `sha256`."
        )
