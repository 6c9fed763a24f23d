"""Why a unit has several rows, where adding them up would be wrong."""

import numpy as np
import pandas as pd

from vicinal.errors import some
from vicinal.frames import Flags, Integers
from vicinal.ingest.sheets.categories import ROUNDING
from vicinal.ingest.sheets.sheet import Sheet


def holds_totals(sheet: Sheet, rows: Integers, total: Flags | None = None) -> bool:
    """Whether, in some column, most units have a row that adds up their others: `total`, or the largest."""
    code = sheet.codes.index[rows]
    for cells in sheet.columns:
        for reading in (cells.numerals.point, cells.numerals.comma):
            values = pd.Series(np.nan_to_num(reading)[cells.index[rows]])
            whole = values.groupby(code).max() if total is None else (values * total).groupby(code).sum()
            fits = (values.groupby(code).sum() - 2 * whole).abs() <= ROUNDING * whole
            # Two equal rows are no total and its part.
            telling = (values > 0).groupby(code).sum() > 2
            if fits[telling].mean() > 0.5:
                return True
    return False


def why_not_summed(sheet: Sheet, rows: Integers) -> str:
    """The cause of repeated codes and its remedy, if they are blocks or include totals. Otherwise ""."""
    totals = "One of a unit's rows is the sum of its others. " * holds_totals(sheet, rows)
    if blocks := _blocks(sheet, rows):
        return (
            f"The places repeat in {len(blocks)} blocks under heading rows: {some(blocks)}. {totals}"
            "Keep one block in the file, or add a column that gives each row its block's heading."
        )
    return totals and f"{totals}Keep only the totals, or only one kind of the other rows."


def _blocks(sheet: Sheet, rows: Integers) -> list[str]:
    """The runs of rows in which each unit comes once, if a row that is not data parts each from the next."""
    code = pd.Series(sheet.codes.index[rows])
    turn = code.groupby(code).cumcount()
    spans = pd.Series(sheet.rows[rows]).groupby(turn).agg(["min", "max", "size"])
    first, last, size = spans.to_numpy().T
    data_between = np.searchsorted(sheet.rows, first[1:]) - np.searchsorted(sheet.rows, last[:-1])
    if len(spans) < 2 or size.min() < 2 or not turn.is_monotonic_increasing:
        return []
    parted = (first[1:] - last[:-1] > data_between).all()
    return [f"rows {a + 1} to {b + 1}" for a, b in zip(first, last, strict=True)] if parted else []
