"""A release's files, which share their room on disk with equal ones in earlier releases."""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from vicinal.files import sha256_of
from vicinal.release.folders import Release


def gather_files(sources: Iterable[Path], folder: Path, earlier: Sequence[Release]) -> dict[str, str]:
    """Give `folder` the content of other folders, and return its hashes. `earlier` ends with the latest."""
    hashes = {}
    for source in sources:
        for path in sorted(source.rglob("*")):
            name = path.relative_to(source).as_posix()
            if path.is_dir():
                (folder / name).mkdir(exist_ok=True)
                continue
            hashes[name] = sha256_of(path)
            if not _link(folder, name, hashes[name], earlier):
                shutil.copyfile(path, folder / name)
    return dict(sorted(hashes.items()))


def _link(folder: Path, name: str, digest: str, earlier: Sequence[Release]) -> bool:
    """Tables are never shared with the latest release, which must stand in if this one is damaged."""
    for twin in (it.folder / name for it in reversed(earlier) if it.provenance["files"].get(name) == digest):
        # The twin may be gone or edited, and the file system may have no links.
        with suppress(OSError):
            standby = earlier[-1].folder / name
            if name.startswith("tables/") and standby.exists() and twin.samefile(standby):
                continue
            if not twin.is_symlink() and sha256_of(twin) == digest:
                os.link(twin, folder / name)
                return True
    return False
