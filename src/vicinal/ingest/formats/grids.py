"""Every table in a file, whatever its format and packing."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import pyarrow as pa
from isal import igzip

from vicinal.errors import InputError, some
from vicinal.ingest.formats import files
from vicinal.ingest.formats.cells import Cells, Described, Grid
from vicinal.ingest.formats.dbase import dbase_grid
from vicinal.ingest.formats.delimited import delimited_grid
from vicinal.ingest.formats.encoding import decoded, detect_encoding
from vicinal.ingest.formats.json_tables import json_grids
from vicinal.ingest.formats.pcaxis import pcaxis_grid
from vicinal.ingest.formats.readstat import readstat_grid
from vicinal.ingest.formats.workbook import check_extent, is_workbook, workbook_grids
from vicinal.ingest.limits import check_limit
from vicinal.study.sources import TableFile

TABLE_SUFFIXES = {"", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".parquet"}
TABLE_SUFFIXES |= {".json", ".px", ".dbf", ".dta", ".sav", ".zsav"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
CPG = (".cpg", ".CPG")
FAULT = re.compile(r"<(?:\w+:)?(?:faultstring|ExceptionText|message|Text|status)\b[^>]*>([^<]+)")
PLAIN_ERROR = re.compile(rb"(?i)\s*error:[^\n]*\s*")


def read_grids(path: Path, spec: TableFile, label: str) -> Iterator[Grid | InputError]:
    """One grid per sheet and member that `spec` allows. A member that is no table gives its error instead."""
    kind = files.file_kind(files.file_head(path, label), label)
    with files.reading(label):
        if kind == "zip":
            with ZipFile(path) as archive:
                if not is_workbook(archive):
                    yield from _member_grids(archive, spec, label)
                    return
        if spec.member is not None:
            raise InputError(f"{label}: `member` only applies to zip archives, and this is none. Remove it.")
        content = files.unpacked(igzip.open(path), label) if kind == "gzip" else path.read_bytes()
        cpg = next((side.read_bytes() for side in map(path.with_suffix, CPG) if side.is_file()), None)
        yield from _grids(content, spec, label, cpg)


def _member_grids(archive: ZipFile, spec: TableFile, label: str) -> Iterator[Grid | InputError]:
    names = files.member_names(archive)
    if spec.member is not None:
        tables = [files.named_member(spec.member, names, label)]
    else:
        suffixes = TABLE_SUFFIXES | WORKBOOK_SUFFIXES
        tables = [name for name in names if PurePosixPath(name).suffix.lower() in suffixes or len(names) == 1]
    if not tables:
        raise InputError(f"{label}: no table among its files ({some(names) or 'none'}). Set `member`.")
    files.check_members(archive, tables, label)
    for name in tables:
        origin = f"{label}, member {name!r}"
        content = files.unpacked(files.open_member(archive, name), origin)
        sides = [side for suffix in CPG if (side := str(PurePosixPath(name).with_suffix(suffix))) in names]
        files.check_members(archive, sides, label)
        try:
            for grid in _grids(content, spec, origin, archive.read(sides[0]) if sides else None):
                yield replace(grid, detected={"member": name, **grid.detected})
        except InputError as error:
            yield error


def _grids(content: bytes | bytearray, spec: TableFile, origin: str, cpg: bytes | None) -> Iterator[Grid]:
    head = bytes(content[: files.HEAD_BYTES])
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", errors="ignore").encode()
    kind = files.file_kind(head, origin)
    if kind == "zip":
        with files.reading(origin), ZipFile(io.BytesIO(content)) as archive:
            if not is_workbook(archive):
                raise InputError(f"{origin}: this is an archive inside an archive. Unzip the outer one.")
            check_extent(archive, origin)
    if kind in ("zip", "xls"):
        yield from workbook_grids(content, spec.sheet, origin)
    elif kind == "json":
        check_limit("bytes of JSON", len(content), origin)
        text = decoded(content, spec.encoding or detect_encoding(content), origin)
        yield from json_grids(text, spec.sheet, origin)
    elif kind in ("xml", "gzip"):
        fault = FAULT.search(head.decode(errors="replace"))
        raise files.not_a_table(origin, kind.upper(), fault[1] if fault else "")
    elif PLAIN_ERROR.fullmatch(head):
        raise files.not_a_table(origin, "a message", head.decode(errors="replace"))
    else:
        files.no_sheets(spec.sheet, origin)
        yield _only_grid(content, kind, spec, origin, cpg)


def _only_grid(
    content: bytes | bytearray, kind: str, spec: TableFile, origin: str, cpg: bytes | None
) -> Grid:
    match kind:
        case "parquet":
            return _parquet_grid(content, origin)
        case "PC-Axis":
            return pcaxis_grid(content, spec.encoding, origin)
        case "dBase":
            return dbase_grid(content, cpg, spec.encoding, origin)
        case "Stata" | "SPSS":
            return readstat_grid(content, kind, spec.encoding, origin)
        case _:
            return delimited_grid(content, spec, origin)


def _parquet_grid(content: bytes | bytearray, origin: str) -> Grid:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(pa.py_buffer(content)))
        check_limit("columns", file.metadata.num_columns, origin)
        check_limit("cells", file.metadata.num_columns * file.metadata.num_rows, origin)
        table = file.read()
        table.validate(full=True)
        pairs = list(zip(table.column_names, table.columns, strict=True))
    except (pa.ArrowException, OSError, UnicodeDecodeError):
        raise InputError(
            f"{origin}: the Parquet file is cut short or damaged. {files.DOWNLOAD_AGAIN}"
        ) from None
    columns = [(name, Cells.from_arrow(column), Described()) for name, column in pairs]
    return Grid.from_columns(columns, origin, {"format": "parquet"})
