"""Propose how a long table, with several rows per unit, becomes columns."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from vicinal.errors import InputError, some
from vicinal.frames import Integers
from vicinal.ingest.join.aggregate import sample_rows, total_level, varying_columns
from vicinal.ingest.propose.draft import Draft
from vicinal.ingest.sheets.amounts import names_a_rate
from vicinal.ingest.sheets.codes import match_codes
from vicinal.ingest.sheets.numbers import NumberFormat
from vicinal.ingest.sheets.roles import PERIOD_WORDS, name_words, non_measure
from vicinal.ingest.sheets.sheet import Sheet

YEAR = r"(?:^|\D)((?:19|20)\d\d)(?:\D|$)"
MOST_COLUMNS = 300
MOST_SHARES = 12
FULL_PERIOD = 0.9


def propose_slices(sheet: Sheet, ids: pa.Array, draft: Draft) -> None:
    """Adds `where`, `aggregate` and slices to the draft, if units have several rows."""
    rows: Integers = np.flatnonzero((match_codes(sheet.codes.texts, ids) >= 0)[sheet.codes.index])
    if not _repeats(sheet, rows):
        return
    dimensions, measures = _split_columns(sheet, rows[sample_rows(sheet, rows)])
    names = sheet.header.names
    where = {}
    for position in dimensions:
        if _is_period(sheet, position):
            where[names[position]] = period = _latest(sheet, position, rows)
            rows = _having(sheet, position, period, rows)
    comment = "CHECK: the latest period that most units have" if where else "CHECK: the rows of totals"

    dimensions = _distinct(sheet, dimensions, rows)

    if len(dimensions) == 1 and _can_widen(sheet, dimensions[0], len(measures), rows):
        _add_slices(sheet, draft, measures, dimensions[0], _levels(sheet, dimensions[0], rows))
    elif _repeats(sheet, rows):
        for position in dimensions if measures else ():
            if (total := _total(sheet, position, measures, rows)) is not None:
                where[names[position]] = total
                rows = _having(sheet, position, total, rows)
        if _repeats(sheet, rows):
            _sum(sheet, draft, _distinct(sheet, dimensions, rows), measures, rows)
    if where:
        draft.add("where", where, comment)


def _sum(sheet: Sheet, draft: Draft, dimensions: list[int], measures: list[int], rows: Integers) -> None:
    """Totals of a cube, and its first measure by each short dimension."""
    names = sheet.header.names
    if not dimensions:
        code = sheet.codes.index[rows]
        repeated = sheet.codes.texts.take(np.flatnonzero(np.bincount(code) > 1)).to_pylist()
        raise InputError(
            f"{sheet.origin}: duplicate codes {some(sorted(repeated))}, and no column says how their rows "
            "differ. Remove the extra rows."
        )
    rates = [measure for measure in measures if names_a_rate(sheet.header.labels[measure])]
    if rates and rates != measures:
        draft.remarks.append(
            f"Left out, since their rows cannot be added up: {some(names[at] for at in rates)}."
        )
        measures = [measure for measure in measures if measure not in rates]
    over = some(names[position] for position in dimensions)
    draft.add("aggregate", "sum", f"CHECK: adds up each unit's rows, over {over}")
    draft.slices.update({names[measure]: names[measure] for measure in measures})
    for position in dimensions:
        levels = _levels(sheet, position, rows)
        if len(levels) <= MOST_SHARES:
            _add_slices(sheet, draft, measures[:1], position, levels)


def _add_slices(sheet: Sheet, draft: Draft, measures: list[int], position: int, levels: list[str]) -> None:
    names = sheet.header.names
    for level in levels:
        for measure in measures:
            title = level if re.search(r"[^\W\d]{3}", level) else f"{names[position]} {level}"
            title = title if len(measures) == 1 else f"{title}: {names[measure]}"
            draft.slices[title] = {"column": names[measure], "where": {names[position]: level}}


def _split_columns(sheet: Sheet, sample: Integers) -> tuple[list[int], list[int]]:
    """The columns that tell a unit's rows apart, and those that hold its numbers."""
    codes = sheet.codes.texts.take(sheet.codes.index[sample])
    dimensions, measures = [], []
    for position in varying_columns(sheet, sample):
        cells = sheet.columns[position].take(sample)
        numeric = (
            cells.numerals.number[cells.index].sum()
            > (cells.filled & ~cells.numerals.number)[cells.index].sum()
        )
        shared = len(cells.texts) <= len(sample) / 2
        if (
            numeric
            and not non_measure(sheet.header.names[position], cells, codes)
            and not _is_period(sheet, position)
        ):
            measures.append(position)
        elif shared:
            dimensions.append(position)
    # Ages and classes are numbers too. The one with the fewest values is the likeliest to be no measure.
    while _repeats(sheet, sample, dimensions) and len(measures) > 1:
        fewest = min(measures, key=lambda position: len(sheet.columns[position].texts))
        if len(np.unique(sheet.columns[fewest].index[sample])) > len(sample) / 4:
            break
        measures.remove(fewest)
        dimensions.append(fewest)
    return dimensions, measures


def _repeats(sheet: Sheet, rows: Integers, dimensions: list[int] | None = None) -> bool:
    """Whether two of the rows agree in their code and in all `dimensions`."""
    keys = [sheet.codes, *(sheet.columns[position] for position in dimensions or ())]
    return bool(pd.DataFrame({at: cells.index[rows] for at, cells in enumerate(keys)}).duplicated().any())


def _levels(sheet: Sheet, position: int, rows: Integers) -> list[str]:
    return sorted(set(sheet.columns[position].take(rows).texts.to_pylist()))


def _having(sheet: Sheet, position: int, level: str, rows: Integers) -> Integers:
    cells = sheet.columns[position]
    return rows[(cells.texts.to_numpy(zero_copy_only=False) == level)[cells.index[rows]]]


def _is_period(sheet: Sheet, position: int) -> bool:
    """Years, dates and codes such as 2015JJ00."""
    cells = sheet.columns[position]
    return bool(
        len(cells.texts) < len(cells.index) / 2
        and cells.matching(YEAR)[cells.filled].all()
        and cells.filled.any()
    )


def _can_widen(sheet: Sheet, position: int, measures: int, rows: Integers) -> bool:
    """Whether each value of a dimension can have columns of its own. Months are better added up."""
    months = name_words(sheet.header.names[position]) & PERIOD_WORDS
    few = len(_levels(sheet, position, rows)) * measures <= MOST_COLUMNS
    return few and not months and not _repeats(sheet, rows, [position])


def _latest(sheet: Sheet, position: int, rows: Integers) -> str:
    """The latest period, unless it has far fewer rows than others, as a year in progress does."""
    counts = pd.Series(sheet.columns[position].at(rows)).value_counts()
    full = counts.index[(counts >= FULL_PERIOD * counts.max()) & (counts.index != "")]
    return str(
        max(full if len(full) else counts.index, key=lambda period: (re.findall(YEAR, period), period))
    )


def _distinct(sheet: Sheet, dimensions: list[int], rows: Integers) -> list[int]:
    """The dimensions that still vary, less those that follow from another, as a code from its label."""
    sample = rows[sample_rows(sheet, rows)]
    varying = set(varying_columns(sheet, sample))
    index = {
        position: sheet.columns[position].index[sample] for position in dimensions if position in varying
    }

    def merit(position: int) -> tuple[int, bool]:
        return len(np.unique(index[position])), bool(sheet.columns[position].matching(r"\pL{4}").any())

    kept: list[int] = []
    for position in sorted(index, key=merit, reverse=True):
        pairs = (len(np.unique(np.stack([index[position], index[other]]), axis=1).T) for other in kept)
        if not any(count == merit(other)[0] for count, other in zip(pairs, kept, strict=True)):
            kept.append(position)
    return sorted(kept)


def _total(sheet: Sheet, position: int, measures: list[int], rows: Integers) -> str | None:
    sample = rows[sample_rows(sheet, rows)]
    numbers = NumberFormat(
        [sheet.columns[at] for at in measures], sheet.origin, sheet.detected.get("delimiter")
    )
    values = numbers.read(
        sheet.columns[measures[0]], sample, sheet.rows, sheet.header.names[measures[0]]
    ).values
    return total_level(sheet, position, sample, values)
