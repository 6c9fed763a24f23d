"""Web addresses in a study: their secrets, and how to show them without."""

import json
import os
import re
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from vicinal.data.periods import PERIOD
from vicinal.errors import InputError

HIDDEN = "***"
VARIABLE = re.compile(r"\$\{(\w+)\}")


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def public(source: str) -> str:
    """A source as releases and logs show it: a file's name, or a URL without user and query values.

    `{period}` stays, since it tells that the study has dates.
    """
    if not is_url(source):
        parts = PurePosixPath(source).parts
        return "/".join(parts[next((at for at, part in enumerate(parts) if PERIOD.search(part)), -1) :])
    scheme, _, rest = re.split("[?#]", source, maxsplit=1)[0].partition("://")
    authority, slash, path = rest.partition("/")
    host, path = authority.rpartition("@")[2], path.partition(";")[0]
    if not re.fullmatch(r"([^:\s]+|\[[\w:.]+\])(:(\d+|\$\{\w+\}))?", host):
        raise InputError(
            "A source's URL has no valid host and port. In a password, write / ? # as %2F %3F %23."
        )
    query = source.partition("?")[2].partition("#")[0]
    # Any value may be a key to the server, so none is shown.
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    shown = "&".join(f"{key}={HIDDEN}" if value.strip("=") else HIDDEN for key, _, value in pairs)
    address = f"{scheme}://{host}{slash}{path}" + (f"?{shown}" if shown else "")
    return address + "#{period}" * bool(PERIOD.search(source) and not PERIOD.search(address))


def file_name(url: str) -> str:
    """The last part of the URL's path."""
    return safe_name(unquote(urlsplit(public(url)).path))


def safe_name(offered: str) -> str:
    """A name from a server, made fit for a file in one folder."""
    return re.sub(r"[^\w .()+-]", "_", PurePosixPath(offered).name).lstrip(".")[-100:] or "download"


def expanded(url: str) -> str:
    """`url` with each `${NAME}` taken from the environment, and percent-encoded for its place."""

    def filled(part: str, safe: str) -> str:
        return VARIABLE.sub(lambda name: quote(os.fsencode(_secret(name[1], url)), safe), part)

    login, host, path, query = re.findall(r"(?s)^(\w+://(?:[^/?#]*@)?)([^/?#]*)([^?#]*)(.*)", url)[0]
    # An international host name is IDNA's to encode.
    return filled(login, "") + unquote(filled(host, "")) + filled(path, "/") + filled(query, "")


def expanded_body(post: str, url: str) -> str:
    """JSON with each `${NAME}` in its strings taken from the environment."""
    return VARIABLE.sub(lambda name: json.dumps(_secret(name[1], url), ensure_ascii=False)[1:-1], post)


def variables(text: str, url: str) -> list[str]:
    """The values of the `${NAME}`s in `text`."""
    return [_secret(name, url) for name in VARIABLE.findall(text)]


def query(address: str) -> dict[str, str]:
    """The parameters that have a value, by their names in lower case."""
    return {name.lower(): value for name, value in parse_qsl(urlsplit(address).query)}


def with_query(address: str, changes: Mapping[str, object]) -> str:
    """`address` with these parameters set, or removed by None. The others stay as they are spelt."""
    start, _, given = address.partition("#")[0].partition("?")
    names = {name.lower() for name in changes}
    kept = [pair for pair in given.split("&") if unquote(pair.partition("=")[0]).lower() not in names]
    added = urlencode(
        {name: it for name, it in changes.items() if it is not None}, safe="$*,", quote_via=quote
    )
    return f"{start}?{'&'.join(filter(None, [*kept, added]))}" if changes else address


def with_path(address: str, path: str) -> str:
    return urlsplit(address)._replace(path=path, fragment="").geturl()


def authorisation(url: str, token_env: str | None) -> dict[str, str]:
    """The header that carries a bearer token."""
    if token_env is None:
        return {}
    if not url.lower().startswith("https://") and not _is_this_machine(urlsplit(url).hostname or ""):
        raise InputError(f"{public(url)}: plain http would expose the token in {token_env}. Use https.")
    return {"Authorization": f"Bearer {_secret(token_env, url)}"}


def _secret(name: str, url: str) -> str:
    value = os.environ.get(name, "").strip()
    if not value:
        raise InputError(
            f"{public(url)}: the environment variable {name} is not set. Export it and run again."
        )
    return value


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
