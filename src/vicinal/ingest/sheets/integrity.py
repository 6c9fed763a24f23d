"""Signs that a text file is cut short, or that its cells have slipped into other columns."""

from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from vicinal.errors import InputError
from vicinal.frames import Integers
from vicinal.ingest.formats.cells import PADDING, Cells, Grid
from vicinal.ingest.formats.files import DOWNLOAD_AGAIN
from vicinal.ingest.sheets.codes import shapes_of


def check_quotes(grid: Grid, key: int, is_known: Callable[[list[str]], bool]) -> None:
    """Refuse a quotation mark that was never closed: one cell then holds the rows of other units."""
    if grid.widths is None or not grid.quoted:
        return
    usual = int(np.bincount(grid.widths).argmax())
    for column in grid.columns:
        for at in np.flatnonzero(column.matching(r"[\r\n]")):
            lines = [
                line.split(grid.detected["delimiter"]) for line in column.texts[at].as_py().splitlines()[1:]
            ]
            codes = [cells[key].strip(' "') for cells in lines if len(cells) >= max(usual, key + 1, 2)]
            if codes and is_known(codes):
                raise InputError(
                    f"{grid.origin}, row {np.argmax(column.index == at) + 1}: a quotation mark is not "
                    "closed, so one cell holds the rows after it. Close or remove it."
                )


def check_widths(grid: Grid, header: list[int], rows: Integers) -> list[str]:
    """Refuse matched `rows` with more or fewer cells than their like. Returns notes on those let through."""
    if grid.widths is None:
        return []
    widths = grid.widths[rows]
    named = max((_reach(grid, row) for row in header), default=0)
    spelt = int(grid.widths[header].max(initial=0))
    usual = int(np.bincount(widths).argmax())
    _check_excess(grid, rows, max(named, min(usual, spelt or usual)))
    _check_slipped(grid, grid.widths, rows[widths > max(usual, spelt)], rows[widths == usual])

    full = min(int(widths.max()), max(named, usual))
    short = rows[widths < min(full, named or full)]
    if not len(short):
        return []
    # Some programs leave out empty cells at the end of a row, but then they do so in every row.
    final = grid.columns[full - 1]
    if not final.filled[final.index[rows[widths >= full]]].all():
        raise InputError(
            f"{grid.origin}, row {short[0] + 1}: {grid.widths[short[0]]} cells, where other rows have "
            f"{full}. Add the missing cell, or set `delimiter` if it is wrong."
        )
    return [
        f"Rows that end early, read as if their last cells were empty: {len(short):,}, first row "
        f"{short[0] + 1}."
    ]


def _check_excess(grid: Grid, rows: Integers, width: int) -> None:
    for column in grid.columns[width:]:
        beyond = rows[column.filled[column.index[rows]]]
        if len(beyond):
            raise _too_wide(grid, beyond[0], _reach(grid, beyond[0]), width)


def _check_slipped(grid: Grid, widths: Integers, longer: Integers, usual: Integers) -> None:
    """A longer row may just end in a spare delimiter, but a word among numbers shows that cells moved."""
    for column in grid.columns if len(longer) else ():
        seen = np.bincount(column.index[usual], minlength=len(column.texts)) > 0
        novel = (~seen & ~column.numerals.number & column.matching(r"\pL{2}"))[column.index[longer]]
        if novel.any() and column.numerals.number[column.index[usual]].mean() > 0.5:
            row = longer[novel][0]
            raise _too_wide(grid, row, widths[row], widths[usual[0]])


def _too_wide(grid: Grid, row: int, cells: int, width: int) -> InputError:
    return InputError(
        f"{grid.origin}, row {row + 1}: {cells} cells, where the table has {width} columns. Put quotation "
        f"marks around cells that contain {grid.detected['delimiter']!r}, name every column, or set "
        "`delimiter` or `header`."
    )


def _reach(grid: Grid, row: int) -> int:
    """The number of cells up to the last one that is not empty."""
    return max((at + 1 for at, cells in enumerate(grid.columns) if cells.filled[cells.index[row]]), default=0)


def check_ending(grid: Grid, data: Integers) -> None:
    """Refuse a file that stops inside a row. In a long table, its sums would be short without a sign."""
    last = grid.height - 1
    whole = data[data < last]
    if grid.widths is None or not grid.last_line.strip(PADDING) or not len(whole) or whole[-1] != last - 1:
        return
    delimiter = grid.detected["delimiter"]
    _, quote, rest = f"{delimiter}{grid.last_line}".rpartition(f'{delimiter}"')
    unclosed = bool(quote) and '"' not in rest
    if (unclosed or grid.widths[last] < grid.widths[whole].min()) and (
        last in data or _begins_like(grid.columns[0], last, whole)
    ):
        raise InputError(
            f"{grid.origin}, row {last + 1}: the file ends in the middle of a row. {DOWNLOAD_AGAIN}"
        )


def _begins_like(first: Cells, row: int, others: Integers) -> bool:
    """Whether a row's first cell could be the start of a data row, which a footer's seldom could."""
    cell = first.take(slice(row, row + 1))
    texts = first.take(others).texts
    if cell.matching(r"\d")[0]:
        texts, start = shapes_of(texts), shapes_of(cell.texts)[0]
    else:
        start = cell.texts[0]
    return bool(pc.any(pc.starts_with(texts, start.as_py())).as_py())
