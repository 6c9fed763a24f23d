"""A release's files, which share their room on disk with equal ones where that is safe or asked for."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from vicinal.files import sha256_of

# Linux's request for a copy that shares its blocks until either file is written to.
FICLONE = 0x40049409


def gather_files(
    sources: Iterable[Path], folder: Path, published: Mapping[str, Path], hard_links: bool
) -> dict[str, str]:
    """Give `folder` the content of other folders, and return its hashes. `published` has files by hash."""
    hashes = {}
    share = os.link if hard_links else _clone
    for source in sources:
        for path in sorted(source.rglob("*")):
            name = path.relative_to(source).as_posix()
            if path.is_dir():
                (folder / name).mkdir(exist_ok=True)
                continue
            hashes[name] = digest = sha256_of(path)
            # The twin may be gone or edited, and the file system may share nothing.
            with suppress(OSError):
                if (twin := published.get(digest)) and not twin.is_symlink() and sha256_of(twin) == digest:
                    share(twin, folder / name)
                    continue
            try:
                _clone(path, folder / name)
            except OSError:
                shutil.copyfile(path, folder / name)
    return dict(sorted(hashes.items()))


def _clone(source: Path, path: Path) -> None:
    with source.open("rb") as original, path.open("wb") as clone:
        fcntl.ioctl(clone, FICLONE, original.fileno())
