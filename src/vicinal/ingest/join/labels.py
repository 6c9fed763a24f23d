"""What a file calls the figures that are read from it, and the map's regions."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from vicinal.frames import Integers
from vicinal.ingest.formats.cells import Cells, Described
from vicinal.ingest.formats.numerals import matches
from vicinal.ingest.sheets.codes import as_texts, fold_codes
from vicinal.ingest.sheets.dictionary import UNIT_HEAD, unit_in
from vicinal.ingest.sheets.header import fold_name
from vicinal.ingest.sheets.sheet import Sheet
from vicinal.study.sources import Where

# A word with a small letter, or of a script without capitals. AL and BE21 are codes.
WORD = r"\pL\p{Ll}{2}|\p{Lo}|\p{Lu}{4}"


def unit_columns(sheet: Sheet) -> list[int]:
    """Those that may give the unit of a row's figures."""
    return [
        at
        for at, head in enumerate(sheet.header.names)
        if sheet.described.get(at, Described()).units or UNIT_HEAD.fullmatch(fold_name(head))
    ]


def label_and_unit(
    sheet: Sheet, position: int, rows: Integers, where: Where, with_units: Iterable[int]
) -> tuple[str, str]:
    """Of the column at `position` in `rows`, which its own `where` picks. Either may be ""."""
    own = sheet.described.get(position, Described())
    names = [_level(sheet, sheet.header.find(name, "where"), rows)[1] for name in where]
    # A slice is not what the whole column is called.
    label = own.label if not where else ", ".join(names) if all(names) else ""
    for at in () if own.unit else with_units:
        units, (code, name) = sheet.described.get(at, Described()).units, _level(sheet, at, rows)
        written = units.get(code, "") if units else name or code
        # A code such as THS_PER would tell readers nothing.
        if unit := unit_in(written) or ("" if written.isupper() or written.isdigit() else written):
            return label, unit
    return label, own.unit


def _level(sheet: Sheet, position: int, rows: Integers) -> tuple[str, str]:
    """The one text that a column has in `rows`, and the file's name for it."""
    cells = sheet.columns[position]
    if not len(rows) or (cells.index[rows] != cells.index[rows[0]]).any():
        return "", ""
    code = cells.at(rows[:1])[0]
    return code, sheet.described.get(position, Described()).labels.get(code, "")


def region_names(sheet: Sheet, regions: pd.Series) -> dict[str, str]:
    """The names of the regions that have only codes, if the table has nearly all.

    `regions` holds each place's region, by id. The names
    are in a column that has one text for each region, in the rows of the regions' own totals, or after the
    places' own names.
    """
    regions = regions[regions != ""]
    codes = regions.unique()
    if matches(as_texts(codes), WORD).all():
        return {}
    row_codes = fold_codes(sheet.codes.texts).to_numpy(zero_copy_only=False)
    by_code = dict(zip(fold_codes(as_texts(regions.index)).to_pylist(), regions, strict=True))
    width = int(regions.index.str.len().max())
    padded = fold_codes(as_texts([it for code in codes for it in (code, code.ljust(width, "0"))]))
    spellings = zip(padded.to_pylist(), np.repeat(codes, 2), strict=True)
    totals = {spelling: code for spelling, code in spellings if spelling not in by_code}
    first = np.unique(sheet.codes.index, return_index=True)[1]
    own = pd.Series(row_codes[sheet.codes.index[first]], first)
    found = (
        names_by_code(sheet.columns, own.map(lookup).dropna(), len(codes)) for lookup in (by_code, totals)
    )
    return max(found, key=_length) or names_by_code(_tails(sheet), own.map(by_code).dropna(), len(codes))


def _tails(sheet: Sheet) -> Iterator[Cells]:
    """What follows the last comma, as in "Autauga County, Alabama"."""
    for cells in sheet.columns:
        if cells.matching(r", \pL").mean() > 0.5:
            yield Cells.from_arrow(pc.replace_substring_regex(cells.texts, "^.*, ", "").take(cells.index))


def names_by_code(columns: Iterable[Cells], owner: pd.Series, count: int) -> dict[str, str]:
    """From the fullest column of words that goes one to one with nearly all of `count` regions.

    `owner` is the region of some rows, by their position. Regions that have names already are left out.
    """
    rows, codes = owner.index.to_numpy(), owner.unique()
    bare = set(codes[~matches(as_texts(codes), WORD)])
    if not bare or len(codes) < max(2, 0.9 * count):
        return {}
    found = []
    for cells in columns:
        used = np.unique(cells.index[rows])
        if len(used) == len(codes) and (cells.matching(WORD) & ~cells.matching(r"\d"))[used].all():
            pairs = set(zip(owner, cells.at(rows), strict=True))
            if len(pairs) == len(codes):
                found.append({code: name for code, name in sorted(pairs) if code in bare})
    return max(found, key=_length, default={})


def _length(names: dict[str, str]) -> int:
    return sum(map(len, names.values()))
