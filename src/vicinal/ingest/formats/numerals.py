"""What a cell's text means as a number, under a decimal point and under a decimal comma."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.frames import Flags, Floats

SPACE = r"[ \x{a0}\x{2007}\x{2009}\x{202f}]"
GROUPER = r"[ \x{a0}\x{2007}\x{2009}\x{202f}'’]"
PLAIN = r"^-?\d+([.,]\d+)?$"
GROUP_DIGITS = 3
# Per-cent and currency signs, footnote stars, and quality flags such as "p" for provisional.
FLAGS = "[bcdefnprsu]{1,3}"
SUFFIX = rf"({SPACE}*[%\p{{Sc}}])?({SPACE}*[*†‡]+|{SPACE}+{FLAGS}|{SPACE}*\({FLAGS}\))?$"
PREFIX = rf"^\+?(-?){SPACE}*([%\p{{Sc}}]{SPACE}*)?"
FULL_WIDTH = r"^[ -~\x{ff01}-\x{ff5e}]*[０-９][ -~\x{ff01}-\x{ff5e}]*$"
SPACED_GROUPS = rf"^-?\d{{1,3}}({GROUPER}\d{{3}})+([.,]\d+)?$"
# Anything without a digit, a spreadsheet's error, or a bound such as "<5".
MARK = rf"^\P{{Nd}}*$|^#[A-Z]+/0!$|^[<≤]=?{SPACE}*\d[\d.,]*%?$"


@dataclass(frozen=True)
class Numerals:
    """One entry per text. A reading is NaN where the text is no number under it."""

    point: Floats
    comma: Floats
    mark: Flags
    """The text stands for a missing value. Empty texts do too."""
    percent: Flags
    """The text has a per-cent sign."""

    @cached_property
    def number(self) -> Flags:
        return ~(np.isnan(self.point) & np.isnan(self.comma))

    @cached_property
    def ambiguous(self) -> Flags:
        return ~np.isnan(self.point) & ~np.isnan(self.comma) & (self.point != self.comma)

    @cached_property
    def shown_decimals(self) -> set[str]:
        """The decimal marks that some text proves."""
        proofs = {".": self.number & np.isnan(self.comma), ",": self.number & np.isnan(self.point)}
        return {mark for mark, proof in proofs.items() if proof.any()}

    def read(self, decimal: str) -> Floats:
        return self.point if decimal == "." else self.comma


def matches(texts: pa.Array, pattern: str) -> Flags:
    """Whether `pattern` is found in each text. No texts cost nothing, not even the pattern's compilation."""
    return np.asarray(pc.match_substring_regex(texts, pattern)) if len(texts) else np.zeros(0, bool)


def read_numerals(texts: pa.Array, stored: Floats | None = None) -> Numerals:
    """Both readings of trimmed texts. `stored` numbers are taken as they are."""
    point = np.full(len(texts), np.nan) if stored is None else stored.copy()
    comma = point.copy()
    mark, percent = np.zeros((2, len(texts)), bool)
    unread = np.flatnonzero(np.isnan(point))
    texts = texts if len(unread) == len(texts) else texts.take(unread)

    plain = matches(texts, PLAIN)
    point[unread[plain]], comma[unread[plain]] = _read_plain(texts if plain.all() else texts.filter(plain))

    unread, texts = unread[~plain], texts.filter(~plain)
    mark[unread] = marks = matches(texts, MARK)
    percent[unread] = matches(texts, "%")
    hopeful = ~marks & ~matches(texts, "^[A-Za-z]")
    if hopeful.any():
        bare = _bare(texts.filter(hopeful))
        point[unread[hopeful]] = _read(bare, ".", ",")
        comma[unread[hopeful]] = _read(bare, ",", ".")
    point[np.isinf(point)] = comma[np.isinf(comma)] = np.nan
    return Numerals(point, comma, mark, percent)


def _read_plain(texts: pa.Array) -> tuple[Floats, Floats]:
    """Both readings of digits with at most one mark. Most cells are like this, and need no more patterns."""
    place = np.asarray(pc.find_substring(texts, "."))
    has_point = place >= 0
    if not has_point.all():
        texts = pc.replace_substring(texts, ",", ".")
        place = np.asarray(pc.find_substring(texts, "."))
    values = texts.cast(pa.float64()).to_numpy()

    # The mark may group thousands if three digits follow it, and one to three lead it without a zero.
    other = np.where(place < 0, values, np.nan)
    at = np.flatnonzero((place > 0) & (np.asarray(pc.binary_length(texts)) - place - 1 == GROUP_DIGITS))
    leading = place[at] - np.signbit(values[at])
    at = at[(leading <= GROUP_DIGITS) & (np.abs(values[at]) >= 10.0 ** (leading.clip(max=GROUP_DIGITS) - 1))]
    other[at] = np.round(values[at] * 10**GROUP_DIGITS)
    return np.where(has_point, values, other), np.where(has_point, other, values)


def _bare(texts: pa.Array) -> pa.Array:
    texts = pc.if_else(matches(texts, FULL_WIDTH), pc.utf8_normalize(texts, "NFKC"), texts)
    texts = pc.replace_substring_regex(texts, "^[−–‐‑]", "-")
    texts = pc.replace_substring_regex(texts, SUFFIX, "", max_replacements=1)
    texts = pc.replace_substring_regex(texts, PREFIX, r"\1", max_replacements=1)
    return pc.if_else(matches(texts, SPACED_GROUPS), pc.replace_substring_regex(texts, GROUPER, ""), texts)


def _read(texts: pa.Array, decimal: str, grouper: str) -> Floats:
    thousands = rf"[1-9]\d{{0,2}}([{grouper}]\d{{3}})+"
    lakhs = rf"[1-9]\d?([{grouper}]\d\d)+[{grouper}]\d{{3}}"
    grouped = rf"({thousands}|{lakhs})([{decimal}]\d+)?"
    ungrouped = rf"(\d+([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?"
    valid = matches(texts, f"^-?({grouped}|{ungrouped})$")
    standard = pc.replace_substring(pc.replace_substring(texts.filter(valid), grouper, ""), decimal, ".")
    values = np.full(len(texts), np.nan)
    values[valid] = standard.cast(pa.float64()).to_numpy()
    return values
