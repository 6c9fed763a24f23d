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
    ".dbf": {".cpg"},
    ".tab": {".dat", ".map", ".id", ".ind"},
    ".mif": {".mid"},
    ".gml": {".xsd", ".gfs"},
}
# SQLite, and so a GeoPackage that is open in a GIS, holds saved edits in a file of this ending.
EDITS = "-wal"


@dataclass(frozen=True)
class InputFile:
    """One input. `label` is its name in messages and tables."""

    label: str
    name: str
    sha256: str
    bytes: int

    def path(self, store: Path) -> Path:
        return store / self.sha256 / self.name

    def is_in(self, store: Path) -> bool:
        """Whether the store has a copy that is still as it was.

        Releases of format 1 let GDAL write a .gfs beside the copy. If only that spoils the hash, it goes.
        """
        path = self.path(store)
        if not path.exists():
            return False
        if describe(path).sha256 == self.sha256:
            return True
        files, stray = parts(path), path.with_suffix(".gfs")
        if files.pop(stray.name, None) and _whole_hash(path, files) == self.sha256:
            stray.unlink()
            return True
        return False


def local_path(source: str, base: Path) -> Path:
    """The file that a study names: relative to `base`, or one of libpysal's bundled examples."""
    if source.startswith(EXAMPLE_PREFIX) and (package := find_spec("libpysal")) and package.origin:
        return Path(package.origin).parent / "examples" / source.removeprefix(EXAMPLE_PREFIX)
    return base / Path(source).expanduser()


def describe(path: Path) -> InputFile:
    """Hash a file, a file with its side files, or a folder."""
    try:
        files = parts(path)
        size = sum(file.stat().st_size for file in files.values())
        check_limit("bytes", size, path.name)
        return InputFile(path.name, path.name, _whole_hash(path, files), size)
    except OSError as error:
        raise InputError(
            f"{path}: cannot read the file ({error.strerror}). Check the path; it starts at the study file."
        ) from None


def _whole_hash(path: Path, files: dict[str, Path]) -> str:
    hashes = [sha256_of(file) for file in files.values()]
    return hashes[0] if [*files.values()] == [path] else hashlib.sha256("".join(hashes).encode()).hexdigest()


def parts(path: Path) -> dict[str, Path]:
    """The files of an input by name: those in a folder, or a file and then its side files."""
    if path.is_dir():
        return {part.name: part for part in sorted(path.iterdir()) if part.is_file()}
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: not an ordinary file. Save its content to a file and name that.")
    suffixes = SIDE_FILES.get(path.suffix.lower())
    beside = path.parent.iterdir() if suffixes else ()
    sides = [side for side in beside if side.stem == path.stem and side.suffix.lower() in (suffixes or ())]
    files = {file.name: file for file in [path, *sorted(sides)]}
    edits = Path(f"{path.resolve()}{EDITS}")
    return files | {path.name + EDITS: edits} if edits.is_file() and edits.stat().st_size else files


def keep(path: Path, store: Path) -> InputFile:
    """Copy an input into `store`, unless it is there already."""
    kept = describe(path)
    copy = kept.path(store)
    if kept.is_in(store):
        return kept
    remove(copy)
    files = parts(path)
    for name, side in [] if path.is_dir() else list(files.items())[1:]:
        with draft_of(copy.with_name(name)) as draft:
            shutil.copyfile(side, draft)
    with draft_of(copy) as draft:
        if path.is_dir():
            draft.mkdir()
            for name, part in files.items():
                shutil.copyfile(part, draft / name)
        else:
            shutil.copyfile(path, draft)
    if not kept.is_in(store):
        remove(copy)
        raise InputError(f"{path}: the file changed while it was read. Run again once it is saved.")
    return kept
