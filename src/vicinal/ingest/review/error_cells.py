"""The cells of a workbook whose formula failed, which the reader of tables gives as empty."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile, is_zipfile

from vicinal.ingest.formats.files import reading

# Its row and column, from 0.
Position = tuple[int, int]


def error_cells(path: Path, sheet: str | None, label: str) -> dict[Position, str]:
    """What each shows, such as #REF!, on a sheet of an xlsx or ods file that has been read already."""
    if sheet is None or not is_zipfile(path):
        return {}
    with reading(label), ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return dict(_of_xlsx(archive, sheet))
        return dict(_of_ods(archive, sheet)) if "content.xml" in archive.namelist() else {}


def _attribute(element: Element, name: str, default: str = "") -> str:
    return next((text for key, text in element.items() if key.rpartition("}")[2] == name), default)


def _of_xlsx(archive: ZipFile, name: str) -> Iterator[tuple[Position, str]]:
    book, links = (fromstring(archive.read(f"xl/{it}")) for it in ("workbook.xml", "_rels/workbook.xml.rels"))
    link = next(_attribute(it, "id") for it in book.iterfind(".//{*}sheet") if it.get("name") == name)
    target = next(it.attrib["Target"] for it in links if it.get("Id") == link)
    sheet, number = fromstring(archive.read(str(PurePosixPath("/xl", target))[1:])), 0
    for row in sheet.iterfind(".//{*}row"):
        # A row or a cell without an address follows the last one.
        number, column = int(row.get("r", number + 1)), 0
        for cell in row.iterfind("{*}c"):
            letters = cell.get("r", "").rstrip("0123456789")[::-1]
            column = sum((ord(it) - ord("A") + 1) * 26**at for at, it in enumerate(letters)) or column + 1
            value, formula = cell.findtext("{*}v"), cell.findtext("{*}f")
            # A program that does not calculate saves a formula without its result.
            if cell.get("t") == "e" or (formula and not value and cell.get("t") != "str"):
                yield (number - 1, column - 1), value or f"={formula}"


def _of_ods(archive: ZipFile, name: str) -> Iterator[tuple[Position, str]]:
    tables, number = fromstring(archive.read("content.xml")).iterfind(".//{*}table"), 0
    for row in next(it for it in tables if _attribute(it, "name") == name).iterfind(".//{*}table-row"):
        column = 0
        for cell in row:
            if any(key.endswith("}value-type") and text == "error" for key, text in cell.items()):
                yield (number, column), cell.findtext("{*}p") or "#N/A"
            column += int(_attribute(cell, "number-columns-repeated", "1"))
        number += int(_attribute(row, "number-rows-repeated", "1"))
