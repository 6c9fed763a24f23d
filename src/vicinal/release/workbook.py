"""Rows as an xlsx workbook, in which text stays text."""

import io
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from vicinal.errors import InputError
from vicinal.files import draft_of

Cell = str | float | None

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
NARROWEST, WIDEST, BUTTON = 9, 60, 2
# The rows that settle the widths.
MEASURED = 200


@dataclass(frozen=True)
class Sheet:
    """Its first row is the header, and names the columns below."""

    name: str
    rows: Sequence[Sequence[Cell]]
    choices: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By column, its drop-down list."""
    to_fill: Collection[str] = ()
    """The columns that are tinted for the reader to write in."""
    texts: Collection[str] = ()
    """The columns in which a spreadsheet must not take what is typed for a number or a date."""
    hidden: Collection[str] = ()
    folded: Collection[int] = ()
    """The positions of the rows that are folded under the one above."""
    filtered: bool = False
    """Whether the header has buttons to sort and filter by."""


def write_workbook(path: Path, sheets: Sequence[Sheet]) -> None:
    """The same sheets give the same bytes, and a crash leaves the old file."""
    from xlsxwriter import Workbook

    content = io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})
        for sheet in sheets:
            if len(sheet.rows) > MOST_ROWS:
                raise InputError(f"{path}: {len(sheet.rows):,} rows are more than a sheet holds.")
            page, bold = book.add_worksheet(sheet.name), book.add_format({"bold": True, "bottom": 1})
            page.freeze_panes(1, 0)
            page.outline_settings(symbols_below=False)
            if sheet.filtered:
                page.autofilter(0, 0, len(sheet.rows) - 1, len(sheet.rows[0]) - 1)
            for column, name in enumerate(sheet.rows[0]):
                longest = max(len(_shown(row[column])) for row in sheet.rows[:MEASURED])
                longest = max(longest, len(_shown(name)) + BUTTON * sheet.filtered)
                style = {"valign": "top", "text_wrap": longest > WIDEST}
                tint = {"bg_color": "#FFF8DC"} if name in sheet.to_fill else {}
                form = book.add_format(style | tint | ({"num_format": "@"} if name in sheet.texts else {}))
                width = min(max(longest + 2, NARROWEST), WIDEST)
                page.set_column(column, column, width, form, {"hidden": name in sheet.hidden})
                if name in sheet.choices:
                    listed = {"validate": "list", "source": list(sheet.choices[str(name)])}
                    page.data_validation(1, column, MOST_ROWS - 1, column, listed)
            for at, row in enumerate(sheet.rows):
                if at in sheet.folded or at + 1 in sheet.folded:
                    folding = {"level": 1, "hidden": True} if at in sheet.folded else {"collapsed": True}
                    page.set_row(at, options=folding)
                for column, cell in enumerate(row):
                    if isinstance(cell, str) and cell.startswith("<r>"):
                        # XlsxWriter would take it for the XML of rich text.
                        page.write_rich_string(at, column, cell[0], cell[1], cell[2:])
                    elif isinstance(cell, str) and cell:
                        page.write_string(at, column, cell, None if at else bold)
                    elif isinstance(cell, int | float) and math.isfinite(cell):
                        page.write_number(at, column, cell)
    with draft_of(path) as draft:
        draft.write_bytes(content.getvalue())


def _shown(cell: Cell) -> str:
    return cell if isinstance(cell, str) else "" if cell is None else f"{cell:.9g}"
