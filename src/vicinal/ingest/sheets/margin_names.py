"""The names of columns that give the error of another."""

import re
from collections.abc import Collection, Iterable, Sequence

from vicinal.data.names import spaced_words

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
_NUMBER = r"(?<![\d.,])([5-9]\d(?:[.,]\d)?)(?!\d)"
_PERCENT = r" ?-?(?:%|per ?cent|pct)"
_CONFIDENCE = r"(?:confidence|confian[cz][ea]|confidenza|konfidenz|betrouwbaarheid)"
LEVEL = re.compile(
    rf"(?<![a-z])(?:ci|ic|[lu]c[li]) ?\(?{_NUMBER}"
    rf"|{_NUMBER}(?:{_PERCENT})?[ -]?(?:(?:lower|upper) )?(?:ci\b|{_CONFIDENCE})"
    rf"|{_NUMBER}{_PERCENT} (?:margin|moe)"
    rf"|(?:{_CONFIDENCE}|margins? of error|moe)(?: ?(?:level|interval+e?s?|limits?|of|is|at|de|à|[(,:=]))* ?"
    rf"{_NUMBER}{_PERCENT}"
)
_INTERVALS = re.compile(r"(?i)marg|interval|bound|limit|\b(ci|moe)s?\b")
# The American Community Survey publishes all its margins at 90%, under codes such as B19013_001M.
ACS_MARGIN = re.compile(r"([BC]\d{5}[A-Z]{0,3}|S\d{4}[A-Z]{0,2}_C\d\d|DP\d\d)_\d{3,4}P?M|HC\d\d_MOE_VC\d+")


def without_levels(text: str) -> str:
    return LEVEL.sub(" ", _plain(text))


def stated_levels(text: str) -> set[float]:
    """The confidence levels in a heading or a note, in per cent."""
    return {float("".join(groups).replace(",", ".")) for groups in LEVEL.findall(_plain(text))}


def noted_levels(rows: Iterable[Sequence[str]], headings: Collection[str]) -> frozenset[float]:
    """The levels that the notes around a table give for all its margins, so in a row that names no column."""
    notes = (cell for cells in rows if not any(it in headings for it in cells) for cell in cells)
    return frozenset(level for note in notes if _INTERVALS.search(note) for level in stated_levels(note))


def _plain(text: str) -> str:
    return re.sub(r"[\s_]+", " ", text.casefold())


def plainly_names_error(name: str, label: str, others: Collection[str]) -> bool:
    """Two letters, such as SE and LB, are not enough, since they also stand for countries."""
    found = (words.search(spaced_words(f"{name} {label}").strip()) for words in KINDS.values())
    suffixed = re.search(r"_\d+P?M$", name) and name[:-1] + "E" in others
    return bool(suffixed) or any(match and len(match[0]) > 2 for match in found)
