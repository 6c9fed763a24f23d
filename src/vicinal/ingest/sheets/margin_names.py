"""The names of columns that give the error of another."""

import re
from collections.abc import Collection

from vicinal.ingest.sheets.roles import spaced_words

_BOUND = r"\bci ?\d* ?({0}b|{0}\b|{1})|\b{0}c[li]\b|\b({1})\w* (\d+ ?%? )?(ci|confidence)\b"
_BOUND += r"|\b(confidence|confiance|ci|ic|konfidenz\w*)\b.*\b({1})|\b({1})\w* (bound|limit)$|\b{0}b$"
KINDS = {
    "lower": re.compile(_BOUND.format("l", "low|inf|unter")),
    "upper": re.compile(_BOUND.format("u", "upp|high|sup|ober")),
    "standard_error": re.compile(
        r"\b(standard error|std ?err\w*|erreur type|standaardfout|standardfehler|se$)"
    ),
    "margin": re.compile(r"\b(margins? of error|moe|marge d.erreur|margen de error|foutmarge)\b"),
    "other": re.compile(
        r"\b(confidence (interval|limit)|coefficient of variation|relative standard error|cv$)"
    ),
}


def plainly_names_error(name: str, label: str, others: Collection[str]) -> bool:
    """Two letters, such as SE and LB, are not enough, since they also stand for countries."""
    found = (words.search(spaced_words(f"{name} {label}").strip()) for words in KINDS.values())
    suffixed = re.search(r"_\d+P?M$", name) and name[:-1] + "E" in others
    return bool(suffixed) or any(match and len(match[0]) > 2 for match in found)
