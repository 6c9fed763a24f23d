"""What a file calls the figures that are read from it, and the map's regions."""

import numpy as np
import pandas as pd

from vicinal.frames import Integers
from vicinal.ingest.formats.cells import Described
from vicinal.ingest.formats.numerals import matches
from vicinal.ingest.sheets.codes import as_texts, fold_codes
from vicinal.ingest.sheets.dictionary import UNIT_HEAD, unit_in
from vicinal.ingest.sheets.header import fold_name
from vicinal.ingest.sheets.sheet import Sheet
from vicinal.study.sources import Where

# A word with a small letter, or of a script without capitals. AL and BE21 are codes.
WORD = r"\pL\p{Ll}{2}|\p{Lo}|\p{Lu}{4}"


def label_and_unit(sheet: Sheet, position: int, rows: Integers, where: Where) -> tuple[str, str]:
    """Of the column at `position` in `rows`, which its own `where` picks. Either may be ""."""
    own = sheet.described.get(position, Described())
    names = [_level(sheet, sheet.header.find(name, "where"), rows)[1] for name in where]
    # A slice is not what the whole column is called.
    label = own.label if not where else ", ".join(names) if all(names) else ""
    for at, head in enumerate(sheet.header.names):
        described = sheet.described.get(at, Described())
        if not own.unit and (described.units or UNIT_HEAD.fullmatch(fold_name(head))):
            code, name = _level(sheet, at, rows)
            written = described.units.get(code, "") if described.units else name or code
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
    """The regions' names, if they have only codes and the table has nearly all.

    `regions` holds each place's region, by id. The names
    are in a column that has one text for each region, or in the rows of the regions' own totals.
    """
    regions = regions[regions != ""]
    codes = regions.unique()
    if matches(as_texts(codes), WORD).all():
        return {}
    row_codes = fold_codes(sheet.codes.texts).to_numpy(zero_copy_only=False)
    by_code = dict(zip(fold_codes(as_texts(regions.index)).to_pylist(), regions, strict=True))
    width = int(regions.index.str.len().max()) if len(regions) else 0
    totals = {
        spelling: code
        for code in codes
        for spelling in fold_codes(as_texts([code, code.ljust(width, "0")])).to_pylist()
        if spelling not in by_code
    }
    first = np.unique(sheet.codes.index, return_index=True)[1]
    found: list[dict[str, str]] = []
    for lookup in (by_code, totals):
        owner = pd.Series(row_codes[sheet.codes.index[first]]).map(lookup).dropna()
        for cells in sheet.columns:
            if (cells.matching(WORD) & ~cells.matching(r"\d"))[cells.index[first[owner.index]]].all():
                pairs = set(zip(owner, cells.at(first[owner.index]), strict=True))
                names = dict(sorted(pairs))
                if 1 < len(pairs) == len(names) == len(set(names.values())) and 10 * len(names) >= 9 * len(
                    codes
                ):
                    found.append(names)
    return max(found, key=lambda names: sum(map(len, names.values())), default={})
