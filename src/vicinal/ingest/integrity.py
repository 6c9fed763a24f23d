"""Signs that a text file is cut short, or that its cells have slipped into other columns."""

import numpy as np

from vicinal.errors import InputError
from vicinal.frames import Integers
from vicinal.ingest.cells import Grid
from vicinal.ingest.files import DOWNLOAD_AGAIN


def check_quotes(grid: Grid, start: int, data: Integers) -> None:
    """Refuse a quotation mark that was never closed, since it swallows the rows after it."""
    if grid.widths is None or not len(data):
        return
    delimiter = f"\\x{{{ord(grid.detected['delimiter']):x}}}"
    whole_row = rf"[\r\n]([^\r\n{delimiter}]*{delimiter}){{{min(max(grid.widths[data[0]] - 1, 1), 20)}}}"
    for column in grid.columns:
        swallowing = column.matching(f"(?s){whole_row}.*{whole_row}|{delimiter}.*{whole_row}")
        if swallowing.any():
            rows = start + np.flatnonzero(swallowing[column.index[start:]])
            # A footnote may hold anything, but it stands alone in its row, below the data.
            rows = rows[(rows <= data[-1]) | (grid.count_filled(rows) > 1)]
            if len(rows):
                raise InputError(
                    f"{grid.origin}, row {rows[0] + 1}: a quotation mark is not closed, so one cell holds the "
                    "rows after it. Close or remove it."
                )


def check_widths(grid: Grid, header: list[int], rows: Integers) -> list[str]:
    """Refuse matched `rows` with more or fewer cells than their like. Returns notes on what was let through."""
    if grid.widths is None or not len(rows):
        return []
    widths = grid.widths[rows]
    named = max((_reach(grid, row) for row in header), default=0)
    spelt = int(grid.widths[header].max(initial=0))
    usual = int(np.bincount(widths).argmax())
    _check_excess(grid, rows, max(named, min(usual, spelt or usual)))

    full = min(int(widths.max()), max(named, usual))
    short = rows[widths < min(full, named or full)]
    last = rows[-1] == grid.height - 1 and grid.last_line
    if last and (short.tolist() == [rows[-1]] or _ends_in_open_quote(grid)):
        raise InputError(
            f"{grid.origin}, row {grid.height}: the file ends in the middle of a row. {DOWNLOAD_AGAIN}"
        )
    if not len(short):
        return []
    # Some programs leave out empty cells at the end of a row, but then they do so in every row.
    final = grid.columns[full - 1]
    if not final.filled[final.index[rows[widths >= full]]].all():
        raise InputError(
            f"{grid.origin}, row {short[0] + 1}: {grid.widths[short[0]]} cells, where other rows have {full}. "
            "Add the missing cell, or set `delimiter` if it is wrong."
        )
    return [
        f"Rows that end early, read as if their last cells were empty: {len(short):,}, first row {short[0] + 1}."
    ]


def _check_excess(grid: Grid, rows: Integers, width: int) -> None:
    for column in grid.columns[width:]:
        beyond = rows[column.filled[column.index[rows]]]
        if len(beyond):
            raise InputError(
                f"{grid.origin}, row {beyond[0] + 1}: {_reach(grid, beyond[0])} cells, where the table has {width} "
                f"columns. Put quotation marks around cells that contain {grid.detected['delimiter']!r}, "
                "name every column, or set `delimiter` or `header`."
            )


def _reach(grid: Grid, row: int) -> int:
    """The number of cells up to the last one that is not empty."""
    return max((at + 1 for at, cells in enumerate(grid.columns) if cells.filled[cells.index[row]]), default=0)


def _ends_in_open_quote(grid: Grid) -> bool:
    last_cell = grid.last_line.rpartition(grid.detected["delimiter"] + '"')
    return bool(last_cell[1]) and '"' not in last_cell[2]
