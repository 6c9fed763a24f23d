"""Copies of raw inputs, filed by hash, so that a run never sees a file change under it."""

import hashlib
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from vicinal.errors import InputError
from vicinal.files import draft_of, remove, sha256_of
from vicinal.ingest.limits import check_limit

EXAMPLE_PREFIX = "libpysal:"
SIDE_FILES = {
    ".shp": {".shx", ".dbf", ".prj", ".cpg"},
    ".tab": {".dat", ".map", ".id", ".ind"},
    ".mif": {".mid"},
    ".gml": {".xsd", ".gfs"},
}


@dataclass(frozen=True)
class Kept:
    """One input. `label` is its name in messages and tables."""

    label: str
    name: str
    sha256: str
    bytes: int

    def path(self, store: Path) -> Path:
        return store / self.sha256 / self.name

    def is_in(self, store: Path) -> bool:
        """Whether the store has a copy that is still as it was."""
        return self.path(store).exists() and describe(self.path(store)).sha256 == self.sha256


def local_path(source: str, base: Path) -> Path:
    """The file that a study names: relative to `base`, or one of libpysal's bundled examples."""
    if source.startswith(EXAMPLE_PREFIX) and (package := find_spec("libpysal")) and package.origin:
        return Path(package.origin).parent / "examples" / source.removeprefix(EXAMPLE_PREFIX)
    return base / Path(source).expanduser()


def describe(path: Path) -> Kept:
    """Hash a file, a file with its side files, or a folder."""
    try:
        parts = _parts(path)
        size = sum(part.stat().st_size for part in parts)
        check_limit("bytes", size, path.name)
        hashes = [sha256_of(part) for part in parts]
    except OSError as error:
        raise InputError(
            f"{path}: cannot read the file ({error.strerror}). Check the path; it starts at the study file."
        ) from None
    whole = hashes[0] if parts == [path] else hashlib.sha256("".join(hashes).encode()).hexdigest()
    return Kept(path.name, path.name, whole, size)


def _parts(path: Path) -> list[Path]:
    if path.is_dir():
        return sorted(part for part in path.iterdir() if part.is_file())
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not an ordinary file. Save its content to a file and name that.")
    suffixes = SIDE_FILES.get(path.suffix.lower())
    beside = path.parent.iterdir() if suffixes else ()
    sides = [side for side in beside if side.stem == path.stem and side.suffix.lower() in (suffixes or ())]
    return [path, *sorted(sides)]


def keep(path: Path, store: Path) -> Kept:
    """Copy an input into `store`, unless it is there already."""
    kept = describe(path)
    copy = kept.path(store)
    if kept.is_in(store):
        return kept
    remove(copy)
    main, *sides = [path] if path.is_dir() else _parts(path)
    for side in sides:
        with draft_of(copy.with_name(side.name)) as draft:
            shutil.copyfile(side, draft)
    with draft_of(copy) as draft:
        if main.is_dir():
            draft.mkdir()
            for part in _parts(main):
                shutil.copyfile(part, draft / part.name)
        else:
            shutil.copyfile(main, draft)
    if not kept.is_in(store):
        remove(copy)
        raise InputError(f"{path}: the file changed while it was read. Run again once it is saved.")
    return kept
