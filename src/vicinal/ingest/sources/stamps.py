"""Whether two replies differ in nothing but the time at which they were made."""

import gzip
import hashlib
import json
import re
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from vicinal.errors import InputError
from vicinal.ingest.formats import files

# A workbook in a zip archive in a gzip stream.
DEEPEST_ARCHIVE = 3
SDMX_HEADER = re.compile(rb'\W*DATAFLOW"?([,;\t])"?LAST UPDATE\b')
PX_HEADER = re.compile(rb"\W*(CHARSET|AXIS-VERSION|CODEPAGE|LANGUAGE|CREATION-DATE|MATRIX|DECIMALS)\s*=")
PX_DATE = re.compile(rb'\b((?:CREATION-DATE|LAST-UPDATED|NEXT-UPDATE)[^=;]*=)\s*"[\d :./-]*"')
WFS_STAMP = re.compile(rb"""(<(?:[\w.-]+:)?FeatureCollection\b[^>]*?)\stimeStamp=["'][^"']*["']""")


def only_dates_differ(old: Path, new: Path) -> bool:
    """A damaged archive differs from everything, so that its reader gets to name the fault."""
    try:
        with files.reading(new.name):
            return _digest(old.read_bytes(), old.name) == _digest(new.read_bytes(), new.name)
    except (InputError, ValueError):
        return False


def _digest(content: bytes, name: str, depth: int = 0) -> object:
    if depth < DEEPEST_ARCHIVE and re.match(files.SIGNATURES["gzip"], content):
        return _digest(bytes(files.unpacked(gzip.GzipFile(fileobj=BytesIO(content)), name)), name, depth + 1)
    if depth < DEEPEST_ARCHIVE and re.match(files.SIGNATURES["zip"], content):
        with ZipFile(BytesIO(content)) as archive:
            # A workbook's properties hold its date and author.
            members = [member for member in archive.namelist() if member != "docProps/core.xml"]
            files.check_members(archive, members, name)
            return {member: _digest(archive.read(member), member, depth + 1) for member in members}
    return hashlib.sha256(_undated(content, name)).digest()


def _undated(content: bytes, name: str) -> bytes:
    head = content[: files.HEAD_BYTES]
    if name.lower().endswith(".dbf"):
        return content[:1] + content[4:]
    if sdmx := SDMX_HEADER.match(head):
        return re.sub(rb'(?m)^([^\n%b]*%b)"?[\d/:TZ. +-]*"?(?=%b)' % ((sdmx[1],) * 3), rb"\1", content)
    if PX_HEADER.match(head):
        return PX_DATE.sub(rb"\1", content)
    if re.match(files.SIGNATURES["xml"], head):
        return WFS_STAMP.sub(rb"\1", content, count=1)
    if re.match(rb"(\xef\xbb\xbf)?\s*\{", head) and re.search(rb'"(updated|timeStamp)"', content):
        reply = json.loads(content, parse_float=lambda digits: [digits])
        reply.pop("timeStamp", None)
        # JSON-stat 1 holds its datasets one level down.
        for dataset in [reply, *reply.values()]:
            if isinstance(dataset, dict) and "dimension" in dataset:
                _undate_dataset(dataset)
        return json.dumps(reply).encode()
    return content


def _undate_dataset(dataset: dict[str, Any]) -> None:
    """Eurostat repeats the date among its annotations."""
    dataset.pop("updated", None)
    extension = dataset.get("extension")
    notes = extension.get("annotation") if isinstance(extension, dict) else None
    for note in notes if isinstance(notes, list) else ():
        if isinstance(note, dict):
            note.pop("date", None)
