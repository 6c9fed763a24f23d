"""Writing files so that a crash leaves the old content or the new, and naming them without the user."""

import hashlib
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

DRAFT_PATTERN = ".draft-" + "[0-9a-f]" * 32
FINGERPRINT_DIGITS = 16


def draft_beside(path: Path) -> Path:
    """A free name that recovery recognises as unfinished work."""
    return path.with_name(f".draft-{uuid.uuid4().hex}")


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A free name beside `path`. The file, folder or link made there replaces `path` by one rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_beside(path)
    try:
        yield draft
        if not draft.is_symlink():
            for written in (*draft.rglob("*"), draft):
                _flush(written)
        draft.replace(path)
        _flush(path.parent)
    finally:
        remove(draft)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(path: Path) -> None:
    """Delete a file, link or folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_at_once(path: Path) -> None:
    """A half-deleted folder must not keep its name, which says that it is whole."""
    remove(path.rename(draft_beside(path)))


def point(link: Path, target: Path) -> None:
    """Make `link` lead to `target`, relatively, so that the folder holding both can move."""
    with draft_of(link) as draft:
        draft.symlink_to(os.path.relpath(target, link.parent), target_is_directory=True)


def write_json(path: Path, content: object) -> None:
    with draft_of(path) as draft:
        draft.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*content: object) -> str:
    """A short hash of JSON-able values. The order of keys counts, as it does among a study's variables."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:FINGERPRINT_DIGITS]


def without_home(text: str) -> str:
    """`text` with `~` for the home folder, whose path names the user."""
    home = os.path.expanduser("~")  # noqa: PTH111  Path.home() fails for a user without one.
    for spelling in {home, os.path.realpath(home)} - {os.sep}:
        text = re.sub(rf"(?<![\w.-]){re.escape(spelling)}(?![\w-]|\.\w)", "~", text)
    return text
