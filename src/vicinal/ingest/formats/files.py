"""Tell what a file is from its first bytes, and take files out of archives."""

import gzip
import re
import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy
from io import BufferedIOBase, BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from isal import igzip, isal_zlib

from vicinal.errors import InputError, suggestion
from vicinal.ingest.limits import check_limit

HEAD_BYTES = 4096
BLOCK_BYTES = 1 << 18
GZIP_HEADER = b"\x1f\x8b\x08" + bytes(7)
DOWNLOAD_AGAIN = "Download it again."

SIGNATURES = {
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "gzip": rb"\x1f\x8b",
    "xls": rb"\xd0\xcf\x11\xe0",
    "parquet": rb"PAR1",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01[\x00\x01]",
    "SPSS": rb"\$FL[23]@",
    # The version, the date, two reserved bytes and the type of the first field.
    "dBase": rb"(?s)[\x03-\x05\x30-\x32\x43\x63\x83\x8b\x8e\xcb\xf5\xfb]"
    rb".[\0-\x0c][\0-\x1f].{8}\0\0.{29}[A-Z]",
    "PC-Axis": rb'(\xef\xbb\xbf)?\s*(([A-Z-]+(\[\w+\])? *= *("[^"]*"[\s,]*)+|[A-Z-]+ *= *\w+);\s*){2}',
    "pdf": rb"%PDF-",
    "pointer": rb"version https://git-lfs",
    "html": rb"(?is)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*"
    rb"<(!doctype html|html|head|body|title|meta|script|table|div|h1|error)\b",
    "xml": rb"(\xef\xbb\xbf)?\s*<[?A-Za-z][^>\n]*>",
    "json": rb'(\xef\xbb\xbf|\x1e)?\s*((\[\s*)?\{\s*"|\[\s*\[\s*"|(\[\s*\]|\{\s*\})\s*\Z)',
    "empty": rb"(\xef\xbb\xbf|\xff\xfe)?\s*\Z",
}
NO_DATA = {
    "html": "this is a web page, perhaps an error or login page saved in place of the data. "
    "Open it in a browser and download the file itself.",
    "pdf": "this is a PDF document. Download the data as CSV, a workbook or a map file.",
    "pointer": "this is a Git LFS pointer, not the data. Run `git lfs pull`.",
    "empty": f"the file is empty. {DOWNLOAD_AGAIN}",
}


def file_kind(head: bytes, origin: str) -> str:
    """A key of SIGNATURES, or "other". Names are not trusted: downloads often have the wrong one or none."""
    kind = next((kind for kind, signature in SIGNATURES.items() if re.match(signature, head)), "other")
    if kind in NO_DATA:
        raise InputError(f"{origin}: {NO_DATA[kind]}")
    return kind


def damaged(origin: str, kind: str, cause: object) -> InputError:
    """The error for a file that starts as a `kind` of file should, and does not go on so."""
    return InputError(f"{origin}: the {kind} file is cut short or damaged ({cause}). {DOWNLOAD_AGAIN}")


def not_a_table(origin: str, kind: str, words: str = "") -> InputError:
    """The error for what a service may have sent in place of the data, with the `words` that it holds."""
    said = f" It says {' '.join(words.split())[:300]!r}." if words else ""
    return InputError(
        f"{origin}: this is {kind}, not a table; a server may have sent it in place of the data.{said} "
        "Check the query, or download the table as CSV, JSON-stat or a workbook."
    )


def no_sheets(sheet: str | None, origin: str) -> None:
    """Refuse `sheet` for a file that holds one table."""
    if sheet is not None:
        raise InputError(f"{origin}: `sheet` only applies to workbooks, and this is none. Remove it.")


@contextmanager
def reading(origin: str) -> Iterator[None]:
    """Reports an unreadable file or a damaged archive as bad input."""
    try:
        yield
    except (BadZipFile, gzip.BadGzipFile, zlib.error, isal_zlib.error, EOFError) as error:  # type: ignore[misc]
        raise InputError(f"{origin}: the file is cut short or damaged ({error}). {DOWNLOAD_AGAIN}") from None
    except NotImplementedError as error:
        raise InputError(f"{origin}: cannot unzip it ({error}). Unzip it and name the file inside.") from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{origin}: cannot read the file ({error.strerror}). Check `source`.") from None


def file_head(path: Path, origin: str) -> bytes:
    """The first bytes of a file that is within the size limit."""
    with reading(origin), path.open("rb") as file:
        check_limit("bytes", path.stat().st_size, origin)
        return file.read(HEAD_BYTES)


def unpacked(stream: IO[bytes] | BufferedIOBase, origin: str) -> bytearray:
    """All of a compressed stream, unless it grows beyond the limit."""
    content = bytearray()
    with reading(origin), stream:
        while block := stream.read(BLOCK_BYTES):
            content += block
            check_limit("unzipped bytes", len(content), origin)
    return content


def open_member(archive: ZipFile, name: str) -> IO[bytes]:
    """As `archive.open`, but inflated by ISA-L, which is three times as fast and reads gzip's wrapping."""
    entry = archive.getinfo(name)
    if entry.compress_type != ZIP_DEFLATED:
        return archive.open(entry)
    deflated = copy(entry)
    deflated.compress_type, deflated.file_size = ZIP_STORED, entry.compress_size
    del deflated.CRC  # It is that of the inflated bytes, and is checked as gzip's.
    trailer = struct.pack("<II", entry.CRC, entry.file_size % 2**32)
    stream: IO[bytes] = igzip.open(BytesIO(b"".join([GZIP_HEADER, archive.read(deflated), trailer])))
    return stream


def check_members(archive: ZipFile, names: Collection[str], origin: str) -> None:
    """Refuse members that are too large or locked, before any is unzipped."""
    entries = [archive.getinfo(name) for name in names]
    check_limit("unzipped bytes", sum(entry.file_size for entry in entries), origin)
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError(f"{origin}: the archive has a password. Unzip it and name the file inside.")


def member_names(archive: ZipFile) -> list[str]:
    """The archive's files, without those that operating systems add."""
    return sorted(
        entry.filename
        for entry in archive.infolist()
        if not entry.is_dir() and not re.search(r"(^|/)(__MACOSX/|\.[^./]|~\$)", entry.filename)
    )


def named_member(wanted: str, names: Collection[str], origin: str) -> str:
    """The member that `member` names, with or without its folder."""
    if wanted in names:
        return wanted
    folded = wanted.casefold()
    found = [name for name in names if folded in (name.casefold(), PurePosixPath(name).name.casefold())]
    if len(found) != 1:
        raise InputError(f"{origin}: `member: {wanted}` names no single file. {suggestion(wanted, names)}")
    return found[0]
