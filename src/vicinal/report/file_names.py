"""Names of files and fields made from users' text."""

import re
import unicodedata
from collections.abc import Iterable

# File systems allow 255 bytes, and a letter takes up to four.
MOST_LETTERS = 50
LATIN_ACCENTS = re.compile(r"[\u0300-\u036f]")


def slug(text: str) -> str:
    """Lower-case letters and digits of any script, joined by hyphens: no path, no dot, never empty."""
    plain = unicodedata.normalize(
        "NFC", LATIN_ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    ).casefold()
    words = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in plain).split()
    return "-".join(words)[:MOST_LETTERS].rstrip("-") or "unnamed"


def distinct(names: Iterable[str], separator: str) -> list[str]:
    """The names, numbered from 2 where they repeat in any letter case."""
    taken: set[str] = set()
    result = []
    for name in names:
        candidate, number = name, 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{name}{separator}{number}"
        taken.add(candidate.casefold())
        result.append(candidate)
    return result
