"""The JSON body of a request, from what a study gives under `post`."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

LITERAL = re.compile(r"(true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?)$")
# YAML's aliases can make a short file stand for a huge body.
MOST_PIECES = 2_000_000


class Unquoted(str):
    """Text that JSON would read as a number or boolean, and that the study has without quotes."""

    __slots__ = ()


def body_text(given: Any) -> Any:
    """JSON in which each number is spelt as in the study. Text must be JSON already."""
    try:
        if isinstance(given, dict | list):
            pieces = list(islice(_pieces(given), MOST_PIECES))
            if len(pieces) == MOST_PIECES:
                raise ValueError("the body is too large. Select with wildcards rather than lists")
            given = "".join(pieces)
        if given is None or isinstance(json.loads(given), dict | list):
            return given
    except (json.JSONDecodeError, TypeError, RecursionError):
        pass
    raise ValueError("this is no JSON object. Paste the query as the portal shows it, from { to }")


def _pieces(given: Any) -> Iterator[str]:
    if isinstance(given, dict):
        yield "{"
        for number, (key, member) in enumerate(given.items()):
            yield f"{', ' if number else ''}{json.dumps(str(key), ensure_ascii=False)}: "
            yield from _pieces(member)
        yield "}"
    elif isinstance(given, list):
        yield "["
        for number, member in enumerate(given):
            yield ", " if number else ""
            yield from _pieces(member)
        yield "]"
    else:
        yield given if isinstance(given, Unquoted) else json.dumps(given, ensure_ascii=False)
