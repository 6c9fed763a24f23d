"""The flags of a table's values: those in their cells, and those in columns of their own."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from vicinal.data.codes import Flag
from vicinal.data.names import spaced_words
from vicinal.frames import Flags, Integers
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.sheets.legend import DASHES, SDMX_CONFIDENTIALITY, SDMX_STATUS, Legend, meaning_of
from vicinal.ingest.sheets.numbers import Numbers
from vicinal.ingest.sheets.sheet import Sheet
from vicinal.study.sources import Column, Table

STANDARDS = dict.fromkeys(["obs flag", "obs status"], SDMX_STATUS)
STANDARDS |= dict.fromkeys(["conf status", "obs conf"], SDMX_CONFIDENTIALITY)
FLAG_WORDS = re.compile(
    r"\b(flags?( and footnotes)?|status|statut|symbole?|s[ií]mbolo|at+r[iy]bute?|qualifier|vlag)\b"
)
VALUE_NAMES = {"obs value", "value"}
LONGEST_MARK = 4
WITHHELD = (Flag.CONFIDENTIAL, Flag.UNAVAILABLE)


@dataclass(frozen=True)
class FlagColumn:
    position: int
    qualifies: int | None
    """The position of the values that it is about."""


def flag_columns(sheet: Sheet) -> list[FlagColumn]:
    """The columns of flags that need no naming.

    Beside a cube's and SDMX's, they are those that are called so, hold short marks, and are empty for some
    values. A dimension that is called status, such as marital status, has no empty cells.
    """
    names = [_plain(name) for name in sheet.header.names]
    stated = {at: it.of for at, it in sheet.described.items() if it.kind == "flag"}
    found = [
        at
        for at, name in enumerate(names)
        if name in STANDARDS
        or at in stated
        or (FLAG_WORDS.search(name) and at not in sheet.key and _holds_marks(sheet.columns[at]))
    ]
    return [
        FlagColumn(at, _qualified(sheet, names, at, found) if stated.get(at) is None else stated[at])
        for at in found
    ]


def _plain(name: str) -> str:
    """SDMX-CSV may write `OBS_FLAG: Observation status`."""
    return " ".join(spaced_words(name.split(":")[0]).split())


def _holds_marks(cells: Cells) -> bool:
    long = cells.matching(rf".{{{LONGEST_MARK + 1}}}|\pL{{4}}")
    return not (cells.filled.all() or long.any() or (cells.numerals.number & ~cells.matching("^0")).any())


def _qualified(sheet: Sheet, names: list[str], position: int, flags: list[int]) -> int | None:
    """`rate` for `rate_flag`, else the column called value, else the nearest numbers to the left."""
    stem = re.sub(r"\W+", " ", FLAG_WORDS.sub("", names[position])).strip()
    others = [at for at in range(len(names)) if at not in flags and at not in sheet.key]
    before = [at for at in reversed(others) if at < position]
    named = [at for at in others if names[at] == stem] or [at for at in others if names[at] in VALUE_NAMES]
    return next((at for at in named or before if named or _has_numbers(sheet.columns[at])), None)


def _has_numbers(cells: Cells) -> bool:
    return bool(cells.numerals.number.any() or not cells.matching(r"\pL{2}").any())


def _column_flags(
    sheet: Sheet, position: int, legend: Legend, values: Cells, rows: Integers
) -> tuple[dict[str, Flags], Flags]:
    """By flag, the `rows` that have it in the column at `position`; and those where a zero is no value.

    A mark that nothing explains withholds its zeros if it stands beside no other number in the file.
    """
    cells = sheet.columns[position]
    if described := sheet.described.get(position):
        legend = legend.over({mark: meaning_of(words) for mark, words in described.labels.items()})
    legend = legend.over(STANDARDS.get(_plain(sheet.header.names[position]), {}))
    index = cells.index[rows]
    texts = cells.texts.to_pylist()
    meant = [legend.flags(text) for text in texts]
    withheld = np.array([any(flag in WITHHELD for flag in flags) for flags in meant])
    unknown = np.array([bool(flags) and not set(flags) & {*Flag} for flags in meant])
    unknown &= ~cells.matching(f"^[{DASHES}0]") & ~np.isin(texts, list(legend.meanings))
    if unknown.any():
        other = (np.abs(np.fmax(values.numerals.point, values.numerals.comma)) > 0)[values.index]
        withheld |= unknown & (np.bincount(cells.index[other], minlength=len(texts)) == 0)
    by_flag = {
        flag: np.array([flag in flags for flags in meant])[index]
        for flag in {flag for flags in meant for flag in flags}
    }
    return by_flag, withheld[index]


class TableFlags:
    """Applies a table's columns of flags to its values."""

    def __init__(self, sheet: Sheet, spec: Table, legend: Legend) -> None:
        self.sheet, self.legend, self.named = sheet, legend, spec.flag
        self.found = flag_columns(sheet) if spec.flag is None else []
        own = [column.flag for column in (spec.columns or {}).values() if isinstance(column, Column)]
        self.positions = {column.position for column in self.found}
        self.positions |= {at for names in (spec.flag, *own) for at in self._find(names or [])}

    def _find(self, names: list[str]) -> list[int]:
        return [self.sheet.header.find(name, "flag") for name in names]

    def applied(self, numbers: Numbers, position: int, rows: Integers, named: list[str] | None) -> Numbers:
        """The `numbers` of a column with its flags, and without withheld zeros. `named` is its own `flag`."""
        named = self.named if named is None else named
        found = [column.position for column in self.found if column.qualifies == position]
        for at in found if named is None else self._find(named):
            if at == position or not self.sheet.columns[at].filled.any():
                continue
            flags, withheld = _column_flags(self.sheet, at, self.legend, self.sheet.columns[position], rows)
            withheld &= numbers.values == 0
            marks = Counter(f"0 {mark}" for mark in self.sheet.columns[at].at(rows[withheld]))
            flags = {flag: has | numbers.flags.get(flag, False) for flag, has in flags.items()}
            numbers = replace(
                numbers,
                values=np.where(withheld, np.nan, numbers.values),
                marks=numbers.marks | marks,
                flags=numbers.flags | flags,
            )
        return numbers
