"""Keep GDAL from calling servers and from rewriting codes."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import pandas as pd
import pyogrio

# GDAL has no switch for the network. Given a proxy of no known scheme, curl fails before it opens a socket.
NO_PROXY_AT_ALL = "offline://offline"
SETTINGS = {
    "GDAL_HTTP_PROXY": NO_PROXY_AT_ALL,
    "GDAL_HTTPS_PROXY": NO_PROXY_AT_ALL,
    "GDAL_HTTP_MAX_RETRY": "0",
    "GML_FIELDTYPES": "ALWAYS_STRING",
}
# curl goes straight to the hosts that these list.
EXEMPTIONS = ("no_proxy", "NO_PROXY")

NUMERIC_ID = re.compile(rb'("id"\s*:\s*)(-?\d+)(?=\s*[,}])')
LIKE_DATE_OR_FRACTION = re.compile(rb'(:\s*")(?= *\d+[-/:.eE]\d)')
GUARD = "\ufdd0"  # A noncharacter, which no text holds.


@contextmanager
def confined() -> Iterator[None]:
    """GDAL without a network, whatever schema, CRS or table a file links to."""
    before = {name: pyogrio.get_gdal_config_option(name) for name in SETTINGS}
    exemptions = {name: os.environ.pop(name) for name in EXEMPTIONS if name in os.environ}
    pyogrio.set_gdal_config_options(SETTINGS)
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options(before)
        os.environ.update(exemptions)


def guarded_json(content: bytes) -> bytes:
    """UTF-8 JSON whose ids and strings GDAL takes as they are; `unguarded` undoes it.

    GDAL takes numeric ids for row numbers, and makes up those that are missing or repeated. It reads
    "02-01-01" as a date, and "1.10" among numbers as 1.1. Esri JSON declares its types, and is safe.
    """
    if b'"esriFieldType' in content:
        return content
    content = NUMERIC_ID.sub(rb'\1"\2"', content)
    return LIKE_DATE_OR_FRACTION.sub(rb"\1" + GUARD.encode(), content)


def unguarded(frame: pd.DataFrame) -> None:
    """Restore the strings of a frame that was read from `guarded_json`."""
    for name in frame.select_dtypes("str"):
        frame[name] = frame[name].str.replace(GUARD, "")
    # Nested objects are only ever used as text.
    for name in frame.select_dtypes("object", exclude="str"):
        frame[name] = frame[name].map(lambda cell: str(cell).replace(ascii(GUARD)[1:-1], ""), "ignore")


def restore_numbers(frame: pd.DataFrame, codes: Collection[str]) -> None:
    """GML without a schema is read as text. Its columns of numbers become numbers, unless they are codes."""
    for name in frame.select_dtypes("str"):
        if name not in codes and not frame[name].str.match(r"0\d").any():
            with suppress(ValueError):
                frame[name] = pd.to_numeric(frame[name])
