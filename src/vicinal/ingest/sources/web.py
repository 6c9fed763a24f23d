"""One HTTP request: its credentials, and which of its failures are worth another attempt."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import mktime_tz, parsedate_tz
from http import HTTPStatus
from time import time
from typing import NoReturn

import requests
import urllib3

from vicinal.errors import FetchError, InputError, NotFoundError
from vicinal.ingest.sources.access import Access

CONNECT_SECONDS = 15
SILENCE_SECONDS = 120
ATTEMPTS = 3
# An export that the server is still preparing is no fault, and may take minutes.
ATTEMPTS_WHILE_PREPARING = 10
LONGEST_PAUSE_SECONDS = 600
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


class PassingError(FetchError):
    """A fault that another attempt may not meet. `pause` is the wait that the server asks for."""

    def __init__(self, message: str, pause: float = 0, attempts: int = ATTEMPTS) -> None:
        super().__init__(message)
        self.pause, self.attempts = pause, attempts


class _Session(requests.Session):
    def __init__(self, access: Access) -> None:
        super().__init__()
        self.access = access

    def authorised(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given to requests as `auth`, since it would otherwise offer .netrc to any host."""
        access, body = self.access, request.body
        access.check_leaving(str(request.url), body.decode() if isinstance(body, bytes) else "")
        request.headers.pop("Authorization", None)
        if access.trusts(str(request.url)):
            if access.token:
                request.headers.update(access.token)
            elif access.login:
                request.prepare_auth(access.login)
        return request

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        if response.request.body and response.status_code in (HTTPStatus.MOVED_PERMANENTLY, HTTPStatus.FOUND):
            raise FetchError("the server redirects, which would drop the query. Use the address it leads to.")
        self.authorised(prepared_request)


@contextmanager
def request(
    access: Access, address: str, body: str | None, headers: dict[str, str]
) -> Iterator[requests.Response]:
    """The response, with its body unread. Failures, also while reading it, become FetchErrors."""
    # The libraries' own messages quote the whole URL, secrets included, so none is passed on.
    try:
        with _Session(access) as session, _send(session, address, body, headers) as response:
            yield response
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise PassingError("the server did not answer in time. Try again later.") from None
    except requests.exceptions.SSLError as error:
        if _is_about_certificate(error):
            raise FetchError(
                "the server's certificate is not trusted. Point REQUESTS_CA_BUNDLE at its authority."
            ) from None
        raise PassingError("the TLS handshake broke off. Check the address, or try again later.") from None
    except requests.ConnectionError:
        raise PassingError("cannot reach the server. Check the address, or try again later.") from None
    except urllib3.exceptions.HTTPError:
        raise PassingError("the download was truncated. Try again later.") from None
    except requests.RequestException as error:
        raise FetchError(f"the request failed ({type(error).__name__}). Check the address.") from None


def _send(session: _Session, address: str, body: str | None, headers: dict[str, str]) -> requests.Response:
    answers: list[requests.Response] = []
    try:
        return session.request(
            "POST" if body else "GET",
            address,
            data=body.encode() if body else None,
            headers=headers | ({"Content-Type": "application/json"} if body else {}),
            auth=session.authorised,
            hooks={"response": lambda answer, **_: answers.append(answer)},
            stream=True,
            timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
        )
    except InputError:
        raise
    except ValueError:
        raise FetchError(
            "the server redirects to a malformed address. Use the file's own address, or tell its publisher."
            if answers
            else "the address or the token holds a character that cannot be sent. Check both."
        ) from None


def _is_about_certificate(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def refuse(response: requests.Response, explanation: str) -> NoReturn:
    """Name a status other than 200, with the server's own words."""
    status, said = response.status_code, f": {explanation}" if explanation else ""
    if status == HTTPStatus.NO_CONTENT:
        raise FetchError(
            "the service found no data for this query (status 204). Check its codes and periods."
        )
    if status == HTTPStatus.ACCEPTED:
        problem, attempts = "the server is still preparing the file (status 202)", ATTEMPTS_WHILE_PREPARING
    elif status in PASSING_STATUSES:
        problem, attempts = f"the server answered with error {status}{said}", ATTEMPTS
    else:
        raise (NotFoundError if status == HTTPStatus.NOT_FOUND else FetchError)(
            f"the server answered with status {status}{said}. Check the address, its query and any token."
        )
    pause = _retry_after(response)
    if pause > LONGEST_PAUSE_SECONDS:
        raise FetchError(f"{problem}, and asks to wait {pause / 60:,.0f} minutes. Try again then.")
    raise PassingError(f"{problem}. Try again later.", pause, attempts)


def _retry_after(response: requests.Response) -> float:
    """In seconds. A date counts from the server's own clock, which may differ from ours."""
    asked = response.headers.get("Retry-After", "")
    then, now = parsedate_tz(asked), parsedate_tz(response.headers.get("Date", ""))
    with suppress(ValueError, OverflowError):
        return mktime_tz(then) - (mktime_tz(now) if now else time()) if then else float(int(asked))
    return 0
