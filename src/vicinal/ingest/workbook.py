"""The sheets of xlsx, xls and ods workbooks as grids."""

import io
import re
from collections.abc import Iterator
from functools import reduce
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from vicinal.errors import InputError, suggestion
from vicinal.ingest.cells import Cells, Grid
from vicinal.ingest.files import DOWNLOAD_AGAIN, HEAD_BYTES, check_members
from vicinal.ingest.header import fold_name, position_of
from vicinal.ingest.limits import check_limit


def is_workbook(archive: ZipFile) -> bool:
    """Whether a zip archive is itself an xlsx, xlsb or ods file."""
    return any(re.fullmatch(r"xl/workbook\.\w+|content\.xml", name) for name in archive.namelist())


def check_extent(archive: ZipFile, origin: str) -> None:
    """Refuse a workbook that is too large. A sheet is held whole, up to its farthest cell."""
    check_members(archive, archive.namelist(), origin)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            with archive.open(name) as sheet:
                extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(HEAD_BYTES))
            if extent:
                width = reduce(lambda total, letter: total * 26 + letter - ord("A") + 1, extent[1], 0)
                check_limit("workbook cells", width * int(extent[2]), origin)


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
    if not found:
        raise InputError(f"{origin}: there is no `sheet` named {wanted!r}. {suggestion(wanted, names)}")
    return found
