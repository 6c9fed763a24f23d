"""The requests for one source: each reply saved whole, within limits that hold for all together."""

import gzip
import re
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from vicinal.errors import FetchError
from vicinal.ingest.limits import check_limit
from vicinal.ingest.sources import faults, urls, web
from vicinal.ingest.sources.access import Access

FIRST_PAUSE_SECONDS = 1
LAST_PAUSE_SECONDS = 60
WHOLE_SECONDS = 3600
# With the pauses above, half an hour.
ATTEMPTS_WHILE_QUEUED = 36
CHUNK_BYTES = 1 << 20
START_BYTES = 1 << 16
WEB_PAGE = re.compile(rb"\W*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)?<(!doctype html|html|head|body)\b", re.I | re.S)
KEY_PAGE = re.compile(r"/(missing|invalid)_key\.html")


@dataclass(frozen=True)
class Reply:
    """A response, and its body in a file. `start` is the body's first bytes, unpacked."""

    response: requests.Response
    path: Path
    start: bytes = b""

    @property
    def marks_its_end(self) -> bool:
        response = self.response
        return "Content-Length" in response.headers or bool(response.raw.chunked or _gzip_layers(response))


@dataclass
class Client:
    """Saves replies in `folder`."""

    access: Access
    folder: Path
    headers: dict[str, str] = field(default_factory=dict)
    replies: int = 0
    received: int = 0
    deadline: float = field(default_factory=lambda: time.monotonic() + WHOLE_SECONDS)

    def get(
        self,
        address: str,
        body: str | None = None,
        conditions: Mapping[str, str] | None = None,
        check: Callable[[Reply], None] = lambda _: None,
    ) -> Reply:
        """Data, or with `conditions` perhaps "not modified". A `check` may ask for another attempt."""
        attempts = Retrying(
            retry=retry_if_exception_type(web.PassingError),
            stop=lambda state: state.attempt_number >= _failure(state).attempts,
            wait=_pause,
            reraise=True,
        )
        reply = attempts(self._attempt, address, body, conditions or {}, check)
        self.replies += 1
        self.received += reply.path.stat().st_size
        ticket = faults.ticket_in(reply.start)
        if not ticket or "/async/" in address:
            return reply
        # Eurostat's queue lies beside its SDMX interface.
        queue = re.split(r"/(?:sdmx|statistics)/|\?", reply.response.url)[0] + "/1.0/async"
        self.get(f"{queue}/status/{ticket}", check=_check_available)
        return self.get(f"{queue}/data/{ticket}", check=check)

    def check_limit(self, what: str, size: int) -> None:
        check_limit(what, size, urls.public(self.access.url))

    def _attempt(
        self, address: str, body: str | None, conditions: Mapping[str, str], check: Callable[[Reply], None]
    ) -> Reply:
        path = self.folder / f".reply-{self.replies}"
        path.touch()
        headers = {**self.headers, **conditions, "Accept-Encoding": "gzip"}
        with web.request(self.access, address, body, headers) as response:
            _check_key(response)
            if response.status_code == HTTPStatus.NOT_MODIFIED:
                if not conditions:
                    raise FetchError(
                        "the server says that nothing changed, but was not asked. Tell its publisher."
                    )
                return Reply(response, path)
            if response.status_code != HTTPStatus.OK:
                web.refuse(response, self._explanation(response))
            self._save(response, path)
        reply = Reply(response, path, _start(path))
        self._check_content(reply.start)
        check(reply)
        return reply

    def _explanation(self, response: requests.Response) -> str:
        """What the server says beside an error status, unless that is a web page."""
        start = response.raw.read(START_BYTES, decode_content=True)
        if fault := faults.fault_in(start):
            if fault.is_queued:
                raise _queued()
            return self.access.quoted(fault.message)
        text = start.decode("utf-8-sig", "replace").strip()
        return self.access.quoted(text) if text and not re.search("[\0\ufffd]|^<", text) else ""

    def _check_content(self, start: bytes) -> None:
        if not start.strip():
            raise FetchError("the server sent an empty file. Try again later.")
        if WEB_PAGE.match(start[:2048]):
            raise FetchError(
                "the server sent a web page, not data. Use the file's own address, or try later."
            )
        if fault := faults.fault_in(start):
            if fault.is_queued:
                raise _queued()
            problem = f"the service answered with an error: {self.access.quoted(fault.message)}."
            if fault.status in map(str, web.PASSING_STATUSES):
                raise web.PassingError(f"{problem} Try again later.")
            raise FetchError(f"{problem} Check the address, its query and any key.")

    def _save(self, response: requests.Response, path: Path) -> None:
        stated = response.headers.get("Content-Length", "")
        self.check_limit("bytes", self.received + (int(stated) if stated.isdecimal() else 0))
        # read1 returns what has arrived, so a server that trickles cannot outlast the deadline.
        self._write(partial(response.raw.read1, decode_content=False), path)
        # urllib3 would unpack a gzip stream as far as it goes, without missing its end.
        for _ in range(_gzip_layers(response)):
            try:
                with gzip.open(path.replace(path.with_name(".packed"))) as packed:
                    self._write(packed.read, path)
            except (EOFError, gzip.BadGzipFile, zlib.error):
                raise web.PassingError("the download was truncated or damaged. Try again later.") from None

    def _write(self, read: Callable[[int], Any], path: Path) -> None:
        with path.open("wb") as file:
            while chunk := read(CHUNK_BYTES):
                file.write(chunk)
                self.check_limit("bytes", self.received + file.tell())
                if time.monotonic() > self.deadline:
                    raise FetchError("the download took over an hour. Fetch it by hand and name the file.")


def _failure(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _pause(state: RetryCallState) -> float:
    ours = wait_exponential(multiplier=FIRST_PAUSE_SECONDS, max=LAST_PAUSE_SECONDS)
    return max(ours(state), _failure(state).pause)


def _queued() -> web.PassingError:
    return web.PassingError(
        "the service is still preparing the data after half an hour. Try again later, or ask for less.",
        attempts=ATTEMPTS_WHILE_QUEUED,
    )


def _check_available(reply: Reply) -> None:
    status = faults.ticket_status(reply.start)
    if status in ("SUBMITTED", "PROCESSING"):
        raise _queued()
    if status != "AVAILABLE":
        raise FetchError(f"the service queued the request, and then reported {status}. Try again later.")


def _check_key(response: requests.Response) -> None:
    if KEY_PAGE.search(response.url) or any(
        "X-DataWebAPI-KeyError" in answer.headers for answer in [*response.history, response]
    ):
        raise FetchError("the service wants a valid key. End the address in `&key=${NAME}`, and export NAME.")


def _start(path: Path) -> bytes:
    with suppress(EOFError, gzip.BadGzipFile, zlib.error), gzip.open(path) as packed:
        return packed.read(START_BYTES)
    with path.open("rb") as file:
        return file.read(START_BYTES)


def _gzip_layers(response: requests.Response) -> int:
    codings = re.findall(r"\w+", response.headers.get("Content-Encoding", "").lower())
    if unasked := {"deflate", "br", "zstd", "compress"}.intersection(codings):
        raise FetchError(
            f"the server packed the file as {min(unasked)}, which was not asked for. "
            "Fetch it by hand and name the file."
        )
    return codings.count("gzip")
