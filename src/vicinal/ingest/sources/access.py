"""A source's credentials, and where they may go."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qsl, unquote, unquote_plus, urljoin, urlsplit

import requests

from vicinal.errors import FetchError
from vicinal.ingest.sources import urls

KEY_NAME = re.compile(r"(?i)(key|token|secret|passw(or)?d|pwd|auth|sig|signature|user_?id)$")
# Shorter text turns up in an address or a message by chance.
TELLING_LENGTH = 8
QUOTED_LENGTH = 300


@dataclass(frozen=True)
class Access:
    """How a study asks for a source. `url` and `post` are as written, with their `${NAME}`s."""

    url: str
    token_env: str | None = None
    post: str | None = None

    @cached_property
    def address(self) -> str:
        return urls.expanded(self.url)

    @cached_property
    def body(self) -> str | None:
        return self.post and urls.expanded_body(self.post, self.url)

    @cached_property
    def token(self) -> dict[str, str]:
        return urls.authorisation(self.url, self.token_env)

    @cached_property
    def login(self) -> tuple[str, str] | None:
        """The address's user and password, or else those of .netrc."""
        given = requests.utils.get_auth_from_url(self.address)
        return given if any(given) else requests.utils.get_netrc_auth(self.address)

    @cached_property
    def keys(self) -> dict[str, str]:
        """The query's parameters that are named like keys."""
        return {name: value for name, value in _pairs(self.address) if KEY_NAME.search(name)}

    @cached_property
    def secrets(self) -> set[str]:
        posted = re.findall(r'"(\w+)"\s*:\s*("(?:[^"\\]|\\.)*")', self.body or "")
        return {
            *self.keys.values(),
            *urls.variables(self.url.partition("?")[2] + (self.post or ""), self.url),
            *(json.loads(value) for name, value in posted if KEY_NAME.search(name)),
            *(header.removeprefix("Bearer ") for header in self.token.values()),
            *(self.login or ())[1:],
        } - {""}

    def trusts(self, address: str) -> bool:
        """Whether `address` has the source's host, port and scheme, or is its https form."""
        with requests.Session() as session:
            return not session.should_strip_auth(self.address, address)

    def check_leaving(self, address: str, body: str = "") -> None:
        """Refuse to carry a secret elsewhere. Leaving it out could ask for other data."""
        if self.trusts(address):
            return
        values, text = {value for _, value in _pairs(address)}, unquote(unquote(address))
        if any(
            secret in values
            or json.dumps(secret, ensure_ascii=False)[1:-1] in body
            or (len(secret) >= TELLING_LENGTH and secret in text)
            for secret in self.secrets
        ):
            parts = urlsplit(address)
            site = self.quoted(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}")
            raise FetchError(
                f"the server leads on to {site}, which would get your key or a `${{NAME}}` value. "
                "If you trust that server, give its https address as `source`."
            )

    def linked(self, page: str, link: str) -> str:
        """Where a link on `page` leads. Servers leave keys out of links, and say http behind a proxy."""
        try:
            address = urljoin(page, link)
            if address.startswith("http:") and self.trusts(secure := "https" + address[4:]):
                address = secure if page.startswith("https:") else address
            if not urls.is_url(address):
                raise ValueError
            self.check_leaving(address)
        except ValueError:
            raise FetchError("the server links to a malformed address. Tell its publisher.") from None
        given = urls.query(address)
        lacking = {name: value for name, value in self.keys.items() if name.lower() not in given}
        return urls.with_query(address, lacking) if self.trusts(address) else address

    def quoted(self, message: str) -> str:
        """A server's words as one short line, without control characters or anything that may be a key."""
        long = {value for _, value in _pairs(self.address) if len(value) >= TELLING_LENGTH}
        hidden = self.secrets | long | set(urls.variables(self.url, self.url))
        message = re.sub(r"(?i)(?<=://)\S*@|(?<=\S)\?\S+=\S*|(?<=Basic )\S{8,}", urls.HIDDEN, message)
        message = re.sub(r"\S*%[0-9a-fA-F]{2}\S*", lambda word: unquote_plus(word[0]), message)
        for secret in sorted(hidden, key=len, reverse=True):
            message = message.replace(secret, urls.HIDDEN)
        line = " ".join("".join(it if it.isprintable() else " " for it in message).split())
        return f'"{line[:QUOTED_LENGTH]}{"..." if len(line) > QUOTED_LENGTH else ""}"'


def _pairs(address: str) -> list[tuple[str, str]]:
    return parse_qsl(urlsplit(address).query)
