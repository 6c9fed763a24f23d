"""What services send in place of data, often with status 200."""

import html
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

XML_FAULT = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!(--.*?--|DOCTYPE[^>]*)>\s*)*"
    r"<([\w.-]+:)?(\w*ExceptionReport|Fault|[Ee]rror|Envelope(?=.*?[<:]Fault\b))[\s>]",
    re.S,
)
ERROR_MEMBERS = ("error", "errors", "odata.error", "warning")
DATA_MEMBERS = {"value", "features", "dimension", "dataset", "data", "results"}
WORDS = ("message", "label", "title", "description", "detail", "details", "value", "text")


@dataclass(frozen=True)
class Fault:
    """A service's own words, and the HTTP status that it gives among them."""

    message: str
    status: str = ""
    is_queued: bool = False


def fault_in(start: bytes) -> Fault | None:
    """The error that a reply states, given its first bytes."""
    text = start.decode("utf-8-sig", "replace")
    if XML_FAULT.match(text):
        text = re.sub(r"<!\[CDATA\[|\]\]>", "", text)
        return Fault(html.unescape(re.sub(r"<[^<>]*>", " ", text)))
    reply = None
    with suppress(ValueError, RecursionError):
        reply = json.loads(text)
    if not isinstance(reply, dict) or any(reply.get(name) for name in DATA_MEMBERS):
        return None
    for name in ERROR_MEMBERS:
        if error := reply.get(name):
            first = error[0] if isinstance(error, list) else error
            status = str(first.get("status", first.get("code"))) if isinstance(first, dict) else ""
            message = _words(error) or json.dumps(error)
            queued = "ASYNCHRONOUS_RESPONSE" in message or (name, status) == ("warning", "413")
            return Fault(message, status, queued)
    # The problem details of RFC 9457, and the exception of OGC API.
    if re.fullmatch(r"[45]\d\d", str(reply.get("status"))) or reply.keys() == {"code", "description"}:
        return Fault(_words(reply), str(reply.get("status")))
    return None


def _words(error: Any) -> str:
    if isinstance(error, dict):
        error = [error[name] for name in WORDS if error.get(name)]
    return " ".join(dict.fromkeys(map(_words, error))) if isinstance(error, list) else str(error)


def ticket_in(start: bytes) -> str | None:
    """The number under which an SDMX service has queued a request."""
    ticket = re.match(
        rb"(?s)\W*<.{0,500}?syncResponse\b.*?<(?:\w+:)?queued>.*?<(?:\w+:)?id>\s*([\w-]+)\s*<", start
    )
    return ticket[1].decode() if ticket else None


def ticket_status(start: bytes) -> str:
    status = re.search(rb"<(?:\w+:)?status>\s*([A-Z_]{1,30})\s*<", start)
    return status[1].decode() if status else "no status"
