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
UNIT = rf"{SPACE}*([%\p{{Sc}}]|eur|usd)$"
# Flags such as "p" for provisional. The letters of magnitudes and measures, k, m, g, h, l and t, are none.
LETTERS = "[bcdefnprsuz]{1,3}"
FOOTNOTE = r"\(\d{1,2}\)|\[\d{1,2}\]"
FLAG = (
    rf"[*†‡]+|{SPACE}{LETTERS}|\({LETTERS}\)|\[{LETTERS}\]|[A-E]|{FOOTNOTE}|{SPACE}\d{{1,2}}\)"
    r"|⁽?[¹²³⁴-⁹]+⁾|[¹⁴-⁹]"
)
FLAGGED = rf"^(?P<number>.*?[\d%\p{{Sc}}]){SPACE}*?(?P<flag>{FLAG})$"
FLAGGED_GAP = rf"^:{SPACE}*(?P<flag>[a-z]{{1,4}})$"
MINUS = rf"^[−–‐‑‒—﹣△▲]{SPACE}*"
FEW_FOOTNOTES = 3
PREFIX = rf"^(?:±|\+/-|\+)?(-?){SPACE}*([%\p{{Sc}}]{SPACE}*)?"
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
    flags: dict[int, str]
    """By position, the footnote marks and quality letters that texts end in."""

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
    if not len(texts):
        return np.zeros(0, bool)
    # Arrow compiles at every call, and a class of Unicode takes milliseconds unless it is matched to bytes.
    wide = r"\p" in pattern and pattern.isascii() and r"\x{" not in pattern
    if wide and pc.all(pc.string_is_ascii(texts)).as_py():
        texts = texts.cast(pa.large_binary())
    return np.asarray(pc.match_substring_regex(texts, pattern))


def read_numerals(texts: pa.Array, stored: Floats | None = None) -> Numerals:
    """Both readings of trimmed texts. `stored` numbers are taken as they are."""
    point = np.full(len(texts), np.nan) if stored is None else stored.copy()
    comma = point.copy()
    mark, percent = np.zeros((2, len(texts)), bool)
    unread = np.flatnonzero(np.isnan(point))
    texts = texts if len(unread) == len(texts) else texts.take(unread)

    plain = matches(texts, PLAIN)
    point[unread[plain]], comma[unread[plain]] = _read_plain(texts if plain.all() else texts.filter(plain))
    point[np.isinf(point)] = comma[np.isinf(comma)] = np.nan
    if plain.all():
        return Numerals(point, comma, mark, percent, {})

    unread, texts = unread[~plain], texts.filter(~plain)
    mark[unread] = marks = matches(texts, MARK)
    percent[unread] = matches(texts, "%")
    hopeful = ~marks & ~matches(texts, "^[A-Za-z]")
    flags = {}
    if (gaps := marks & matches(texts, FLAGGED_GAP)).any():
        letters = pc.extract_regex(texts.filter(gaps), FLAGGED_GAP).field("flag")
        flags = dict(zip(unread[gaps].tolist(), letters.to_pylist(), strict=True))
    if hopeful.any():
        numbers = int(np.count_nonzero(~np.isnan(point)) + hopeful.sum())
        bare, flagged, written = _split_flags(_narrow(texts.filter(hopeful)), numbers)
        flags |= zip(unread[hopeful][flagged].tolist(), written, strict=True)
        bare = _bare(bare, numbers)
        point[unread[hopeful]] = _read(bare, ".", ",")
        comma[unread[hopeful]] = _read(bare, ",", ".")
    point[np.isinf(point)] = comma[np.isinf(comma)] = np.nan
    return Numerals(point, comma, mark, percent, flags)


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


def _narrow(texts: pa.Array) -> pa.Array:
    return pc.if_else(matches(texts, FULL_WIDTH), pc.utf8_normalize(texts, "NFKC"), texts)


def _split_flags(texts: pa.Array, numbers: int) -> tuple[pa.Array, Flags, list[str]]:
    """The texts without their flags, which of them had one, and those flags. The column has `numbers` in all.

    What may be something else stays in its text, which is then no number.
    """
    flagged = matches(texts, FLAGGED) & ~matches(texts, UNIT)
    if not flagged.any():
        return texts, flagged, []
    parts = pc.extract_regex(texts.filter(flagged), FLAGGED)
    bare, flags = parts.field("number"), pc.replace_substring_regex(parts.field("flag"), SPACE, "")
    capitals, notes = matches(flags, "^[A-E]$"), matches(flags, FOOTNOTE)
    doubtful = matches(flags, r"^\W?bn\W?$")
    # Alone, A, B, C and D may be amperes, billions, degrees and days. 1A, 1B and 2A are classes.
    letters = set(flags.filter(capitals).unique().to_pylist())
    classes = capitals.sum() == numbers and not matches(bare, r"[.,]|\d{3}").any()
    if classes or (len(letters) == 1 and letters != {"E"}):
        doubtful |= capitals
    # Brackets after most numbers hold a percentage or an error.
    if 2 * notes.sum() > numbers and len(flags.filter(notes).unique()) >= FEW_FOOTNOTES:
        doubtful |= notes
    flagged[flagged] = ~doubtful
    texts = pc.replace_with_mask(texts, pa.array(flagged), bare.filter(~doubtful).cast(texts.type))
    return texts, flagged, flags.filter(~doubtful).to_pylist()


def _bare(texts: pa.Array, numbers: int) -> pa.Array:
    # A filled triangle before every number may as well mean a rise.
    if matches(texts, "^▲").sum() < numbers:
        texts = pc.replace_substring_regex(texts, MINUS, "-")
    texts = pc.replace_substring_regex(texts, UNIT, "", max_replacements=1)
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
