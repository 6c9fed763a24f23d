"""dBase tables, read by GDAL, which leaves out deleted records."""

import re
import struct
import tempfile
import warnings
from pathlib import Path

import pyarrow as pa

from vicinal.errors import InputError
from vicinal.ingest.formats.cells import Cells, Described, Grid
from vicinal.ingest.formats.encoding import detect_encoding
from vicinal.ingest.formats.files import damaged
from vicinal.ingest.limits import check_limit

# The byte that names the code page. Many programs write "ANSI" there, whatever the language.
CODE_PAGE_AT, NO_CODE_PAGE, ANSI = 29, 0, 0x57
LATIN = {"cp1250", "cp1252", "cp1254", "cp1257", "iso8859-2"}
FIELD_BYTES = 32


def dbase_grid(content: bytes | bytearray, cpg: bytes | None, encoding: str | None, origin: str) -> Grid:
    """The table. `cpg` is the content of the file beside it that names its encoding."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    records, start, length = struct.unpack_from("<IHH", content, 4)
    if len(content) < start + records * length:
        raise damaged(origin, "dBase", f"it has too few bytes for its {records:,} records")
    check_limit("cells", records * (start // FIELD_BYTES - 1), origin)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        path = Path(folder, "table.dbf")
        path.write_bytes(content)
        try:
            if cpg is not None:
                path.with_suffix(".cpg").write_bytes(cpg)
            else:
                encoding = encoding or undeclared_encoding(path)
            table = pyogrio.read_arrow(path, encoding=encoding, read_geometry=False)[1]
            table.validate(full=True)
        except (UnicodeDecodeError, pa.ArrowInvalid):
            raise InputError(f"{origin}: its text is not in the encoding expected. Set `encoding`.") from None
        except (DataSourceError, DataLayerError, OSError, ValueError):
            raise damaged(origin, "dBase", "its fields cannot be read") from None
    # GDAL reads a cell that is no number as zero, and only warns.
    for warning in heard:
        if found := re.search(r"Value (.*) of field table\.(.*) parsed incompletely", str(warning.message)):
            raise InputError(
                f"{origin}, column {found[2]!r}: {found[1]} is no number, though the field is numeric. "
                "Correct or empty the cell, or download the file again."
            )
    pairs = zip(table.column_names, table.columns, strict=True)
    columns = [(name, Cells.from_arrow(column), Described()) for name, column in pairs]
    return Grid.from_columns(
        columns, origin, {"format": "dBase"} | ({"encoding": encoding} if encoding else {})
    )


def undeclared_encoding(path: Path) -> str | None:
    """The encoding of a .dbf without a .cpg, or None where GDAL gets it right alone."""
    import pyogrio

    table = path.read_bytes()
    records = table[int.from_bytes(table[8:10], "little") :]
    if records.isascii():
        return None
    guess = detect_encoding(records.replace(b"\0", b" ").rstrip(b"\x1a"))
    # Other text is hardly ever valid UTF-8, for which a DBF has no number.
    if guess == "utf-8" or table[CODE_PAGE_AT] == NO_CODE_PAGE:
        return guess
    if table[CODE_PAGE_AT] == ANSI:
        return "cp1252" if guess in LATIN else guess
    # GDAL hands over UTF-8 if it knows the code page.
    return None if pyogrio.read_info(path)["encoding"] == "UTF-8" else guess
