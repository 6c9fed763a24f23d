"""Every table in a file, whatever its format and packing."""

import gzip
import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

import pyarrow as pa

from vicinal.errors import InputError, some
from vicinal.ingest.formats import files
from vicinal.ingest.formats.cells import Cells, Grid
from vicinal.ingest.formats.delimited import delimited_grid
from vicinal.ingest.formats.workbook import check_extent, is_workbook, workbook_grids
from vicinal.ingest.limits import check_limit
from vicinal.study.sources import TableFile

TABLE_SUFFIXES = {"", ".csv", ".tsv", ".tab", ".psv", ".txt", ".dat", ".parquet"}
WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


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
        content = files.unpacked(gzip.open(path), label) if kind == "gzip" else path.read_bytes()  # noqa: SIM115
        yield from _grids(content, spec, label)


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
        content = files.unpacked(archive.open(name), origin)
        try:
            for grid in _grids(content, spec, origin):
                yield replace(grid, detected={"member": name, **grid.detected})
        except InputError as error:
            yield error


def _grids(content: bytes | bytearray, spec: TableFile, origin: str) -> Iterator[Grid]:
    kind = files.file_kind(bytes(content[: files.HEAD_BYTES]), origin)
    if kind == "zip":
        with files.reading(origin), ZipFile(io.BytesIO(content)) as archive:
            if not is_workbook(archive):
                raise InputError(f"{origin}: this is an archive inside an archive. Unzip the outer one.")
            check_extent(archive, origin)
    if kind in ("zip", "xls"):
        yield from workbook_grids(content, spec.sheet, origin)
    elif spec.sheet is not None:
        raise InputError(f"{origin}: `sheet` only applies to workbooks, and this is none. Remove it.")
    elif kind == "parquet":
        yield _parquet_grid(content, origin)
    elif kind in ("json", "xml", "gzip"):
        raise InputError(
            f"{origin}: this is {kind.upper()}, not a table; a server may have sent it in place of the data. "
            "Download the table as CSV, a workbook or Parquet."
        )
    else:
        yield delimited_grid(content, spec, origin)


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
    columns = [Cells.from_arrow(column).under(name) for name, column in pairs]
    return Grid(columns, origin, {"format": "parquet", "header": [1]})
