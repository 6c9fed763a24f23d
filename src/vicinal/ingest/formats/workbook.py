"""The sheets of xlsx, xls and ods workbooks as grids."""

import io
import re
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import IO
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from vicinal.data.periods import PLACEHOLDER, periods_in
from vicinal.errors import InputError, suggestion
from vicinal.ingest.formats.cells import Cells, Grid
from vicinal.ingest.formats.files import BLOCK_BYTES, DOWNLOAD_AGAIN, HEAD_BYTES, check_members
from vicinal.ingest.limits import LIMITS, check_limit
from vicinal.ingest.sheets.header import fold_name, position_of

STATED_CORNER = re.compile(rb'<dimension ref="\w+:([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb'<c\s[^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<[^/]')


def is_workbook(archive: ZipFile) -> bool:
    """Whether a zip archive is itself an xlsx, xlsb or ods file."""
    return any(re.fullmatch(r"xl/workbook\.\w+|content\.xml", name) for name in archive.namelist())


def check_extent(archive: ZipFile, origin: str) -> None:
    """Refuse a workbook that is too large. A sheet is held whole, up to its farthest value."""
    check_members(archive, archive.namelist(), origin)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                stated = _area(STATED_CORNER.findall(sheet.read(HEAD_BYTES)))
                # The stated extent is free to read, but optional, and covers cells with only a format.
                if not 0 < stated <= LIMITS["workbook cells"]:
                    blocks = iter(partial(sheet.read, BLOCK_BYTES), b"")
                    # Counting is far quicker than finding the farthest.
                    check_limit("workbook cells", sum(block.count(b"</c>") for block in blocks), origin)
                    sheet.seek(0)
                    check_limit("workbook cells", _area(_filled_cells(sheet)), origin)


def _filled_cells(sheet: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    text = b""
    while block := sheet.read(BLOCK_BYTES):
        text = text[-HEAD_BYTES:] + block
        yield from FILLED_CELL.findall(text)


def _area(cells: Iterable[tuple[bytes, bytes]]) -> int:
    """The size of the range from A1 that covers `cells`, which are column letters and row numbers."""
    last, height = (0, b""), 0
    for letters, row in cells:
        last, height = max(last, (len(letters), letters)), max(height, int(row))
    return height * reduce(lambda total, letter: total * 26 + letter - ord("A") + 1, last[1], 0)


def workbook_grids(content: bytes | bytearray, sheet: str | None, origin: str) -> Iterator[Grid]:
    """The sheet named, or else every visible one that has cells."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in _sheet_names(workbook, sheet, origin):
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            if rows:
                check_limit("columns", len(rows[0]), origin)
                columns = [Cells.from_objects(column) for column in zip(*rows, strict=True)]
                yield Grid(columns, f"{origin}, sheet {name!r}", {"format": "workbook", "sheet": name})
    except CalamineError as error:
        raise InputError(
            f"{origin}: the workbook is cut short, damaged or locked by a password ({error}). "
            f"{DOWNLOAD_AGAIN}"
        ) from None


def _sheet_names(workbook: CalamineWorkbook, wanted: str | None, origin: str) -> list[str]:
    names = workbook.sheet_names
    if wanted is None:
        return [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    position = position_of(wanted)
    if position is not None and position < len(names):
        return [names[position]]
    found = [name for name in names if name == wanted] or [
        name for name in names if fold_name(name) == fold_name(wanted)
    ]
    if PLACEHOLDER in wanted:
        found = list(periods_in(wanted, names, origin))
    if not found:
        raise InputError(f"{origin}: there is no `sheet` named {wanted!r}. {suggestion(wanted, names)}")
    return found
