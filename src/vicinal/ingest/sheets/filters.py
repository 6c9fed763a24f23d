"""The rows that a `where` keeps."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from vicinal.errors import InputError, some, suggestion
from vicinal.frames import Flags
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.sheets.codes import among, as_texts, listed
from vicinal.ingest.sheets.header import fold_name
from vicinal.study.sources import Except, Range, Where


def kept_rows(
    where: Where,
    column: Callable[[str, str], Cells],
    height: int,
    decimal: Callable[[Cells], str],
    origin: str,
) -> Flags:
    """Whether each row meets every condition. A value that occurs nowhere is taken for a typing error."""
    kept = np.ones(height, bool)
    for name, condition in where.items():
        cells = column(name, "where")
        place = f"{origin}, column {name!r}"
        if isinstance(condition, Range):
            meets = _within(cells, condition, decimal, place)
        else:
            excepts = isinstance(condition, Except)
            values = condition.not_ if isinstance(condition, Except) else listed(condition)
            meets = np.logical_or.reduce([_equal(cells, value.strip(), place) for value in values]) != excepts
        kept &= meets.take(cells.index)
    if where and not kept.any():
        raise InputError(f"{origin}: no row meets the conditions of `where` on {some(where)}. Loosen them.")
    return kept


def _equal(cells: Cells, value: str, place: str) -> Flags:
    """Values match as codes do, so 3000 finds 03000. Where both occur they are two values."""
    exact = np.asarray(pc.equal(cells.texts, value))
    alike = among(as_texts(map(fold_name, cells.texts.to_pylist())), as_texts([fold_name(value)]))
    if not alike.any():
        choices = sorted(cells.texts.to_pylist())
        hint = f"It holds {some(choices, limit=12)}." if value.isdigit() else suggestion(value, choices)
        raise InputError(f"{place}: no row holds {value!r}, which `where` asks for. {hint}")
    other_zeros = cells.matching(r"^\d+$") & ~exact
    return alike & ~other_zeros if exact.any() else alike


def _within(cells: Cells, limits: Range, decimal: Callable[[Cells], str], place: str) -> Flags:
    numbers = cells.numerals.read(decimal(cells))
    unread = np.isnan(numbers) & cells.matching(r"\d")
    if unread.any():
        raise InputError(
            f"{place}: `where` gives a range, but {some(cells.texts.filter(unread).to_pylist())} cannot be "
            "read as a number. List the values to keep instead."
        )
    low = -np.inf if limits.min is None else limits.min
    high = np.inf if limits.max is None else limits.max
    return (numbers >= low) & (numbers <= high)
