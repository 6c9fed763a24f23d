"""Links that an archive or a copy has turned into a folder or a text file, or has dropped."""

import filecmp
import uuid
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from vicinal.files import point, remove_at_once
from vicinal.release.folders import OutputFolder, target_of


def publishing(outdir: OutputFolder) -> FileLock:
    """Held while `latest` is moved."""
    return FileLock(outdir.work / "publishing.lock")


def mend_latest(outdir: OutputFolder) -> None:
    """Make `latest` a link again, to the release that it stood for."""
    if outdir.link.is_symlink() and outdir.link.exists():
        return
    with publishing(outdir):
        name = target_of(outdir.link)
        if name and outdir.link.is_dir() and not outdir.release(name):
            # The copy is all that is left of this release.
            outdir.releases.mkdir(exist_ok=True)
            point(outdir.link, outdir.link.rename(outdir.releases / name))
        elif latest := outdir.latest():
            relink(outdir.link, latest.folder, [latest.folder])


def relink(link: Path, target: Path, originals: Iterable[Path]) -> None:
    """Point `link` at `target`. What is in its way is kept beside it, unless it stood for an original."""
    if link.exists() and not link.is_symlink():
        if any(_stands_for(link, original) for original in originals):
            remove_at_once(link)
        else:
            link.rename(link.with_name(f"{link.name}.kept-{uuid.uuid4().hex[:8]}"))
    point(link, target)


def _stands_for(path: Path, original: Path) -> bool:
    if path.is_file():
        return target_of(path) == original.name
    pairs = [(file, original / file.relative_to(path)) for file in path.rglob("*") if not file.is_dir()]
    return all(twin.is_file() and filecmp.cmp(file, twin, shallow=False) for file, twin in pairs)
