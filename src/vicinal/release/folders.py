"""An output folder: where its parts lie, and the releases in it."""

import gzip
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vicinal.errors import InputError, some
from vicinal.files import read_json, sha256_of
from vicinal.release.history import in_order, last_of

# A release that is not compressed keeps the first format, which every version reads.
PLAIN_FORMAT, FORMAT_VERSION = 1, 2
PROVENANCE, UNITS_FILE = "provenance.json", "units.gpkg"
RELEASE_ID = r"\d{8}T\d{6}Z-\w+"
LONGEST_LINK = 4096


class NoReleaseError(InputError):
    """A folder has no readable provenance."""


@dataclass(frozen=True)
class Release:
    """A published release."""

    folder: Path

    @cached_property
    def provenance(self) -> dict[str, Any]:
        path = self.folder / PROVENANCE
        try:
            provenance: dict[str, Any] = read_json(path)
            version = int(provenance["format_version"])
        except (OSError, ValueError, KeyError, TypeError):
            raise NoReleaseError(f"{path}: missing or damaged. Name a folder under `releases/`.") from None
        if version > FORMAT_VERSION:
            raise InputError(f"{path}: format {version} is newer than this Vicinal reads. Upgrade Vicinal.")
        return provenance

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def is_readable(self) -> bool:
        with suppress(NoReleaseError):
            return bool(self.provenance)
        return False

    @property
    def previous(self) -> str | None:
        return self.provenance.get("previous") if self.is_readable else None

    def path_of(self, table: str) -> Path:
        packed = self.folder / "tables" / f"{table}.csv.gz"
        return packed if packed.exists() else packed.with_suffix("")

    def damaged_files(self, under: str = "") -> list[str]:
        """The files, or those `under` a folder, that are gone or no longer as published."""
        if not self.is_readable:
            return [PROVENANCE]
        return [
            name
            for name, digest in self.provenance["files"].items()
            if name.startswith(under)
            and (not (self.folder / name).is_file() or sha256_of(self.folder / name) != digest)
        ]

    def has_table_of(self, other: "Release", file: str) -> bool:
        """Whether it has the bytes that `other` published as `file`, however each was compressed."""
        own, theirs = self.path_of(table_in(file)), other.folder / file
        return own.exists() and (
            sha256_of(own) == other.provenance["files"][file]
            or (not other.damaged_files(file) and _unpacked_hash(own) == _unpacked_hash(theirs))
        )

    def has_whole_tables(self) -> bool:
        return not self.damaged_files("tables/")


def table_in(file: str) -> str:
    """The name of the table in a file of tables/."""
    return Path(file).name.partition(".")[0]


def _unpacked_hash(path: Path) -> str:
    with gzip.GzipFile(path) if path.suffix == ".gz" else path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def target_of(link: Path) -> str | None:
    """The name that a link leads to, also once an archive has made it a text file or a copy of a release."""
    if link.is_symlink():
        return link.readlink().name
    with suppress(OSError, ValueError, KeyError, NoReleaseError):
        if link.is_dir():
            name = str(Release(link).provenance["release"])
            return name if re.fullmatch(RELEASE_ID, name) else None
        if link.stat().st_size <= LONGEST_LINK:
            found = re.fullmatch(r"(?:.*[/\\])?(\w[\w-]*)/?", link.read_text(encoding="utf-8").strip())
            return found[1] if found else None
    return None


@dataclass(frozen=True)
class OutputFolder:
    """The output folder of one study."""

    root: Path

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def logs(self) -> Path:
        return self.work / "logs"

    @property
    def benchmarks(self) -> Path:
        return self.work / "benchmarks"

    @property
    def inputs(self) -> Path:
        return self.root / "inputs"

    @property
    def releases(self) -> Path:
        return self.root / "releases"

    @property
    def simulations(self) -> Path:
        return self.root / "simulations"

    @property
    def link(self) -> Path:
        return self.root / "latest"

    @property
    def status(self) -> Path:
        return self.root / "status.json"

    @property
    def lock(self) -> Path:
        return self.root / ".lock"

    @property
    def plan(self) -> Path:
        return self.work / "plan.json"

    @property
    def mark(self) -> Path:
        """Says that the folder is Vicinal's, and whose results it holds."""
        return self.root / ".vicinal"

    def claim(self) -> None:
        """Make the folder ours, unless names that we write to are someone else's."""
        if self.mark.exists():
            return
        taken = [
            path.name
            for path in (self.work, self.inputs, self.releases, self.simulations, self.link, self.status)
            if path.exists()
        ]
        if taken and not self.all():
            raise InputError(
                f"{self.root} holds {some(taken)}, which Vicinal did not write. Choose another output folder."
            )
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            self.mark.touch()
        except OSError as error:
            raise InputError(
                f"{self.root}: cannot write there ({error.strerror}). Choose another output folder."
            ) from None

    def latest(self) -> Release | None:
        """The release that `latest` stands for or, if it is lost, the one that no other follows."""
        return self.release(target_of(self.link)) or self.release(last_of(self._previous()))

    def last_whole(self) -> Release | None:
        """The release to compare with: the latest, or the nearest before it whose tables are as published."""
        latest = self.latest()
        if latest is None or latest.has_whole_tables():
            return latest
        releases = self.all()
        earlier = releases[: releases.index(latest)] if latest in releases else releases
        return next((release for release in reversed(earlier) if release.has_whole_tables()), None)

    def release(self, name: str | None) -> Release | None:
        """The release of that id, if it is still here."""
        return Release(self.releases / name) if name and (self.releases / name).exists() else None

    def all(self) -> list[Release]:
        """Every release, oldest first."""
        latest = self.latest()
        return [
            Release(self.releases / name)
            for name in in_order(self._previous(), latest.id if latest else None)
        ]

    def _previous(self) -> dict[str, str | None]:
        releases = (Release(path.parent) for path in self.releases.glob(f"[0-9]*/{PROVENANCE}"))
        return {release.id: release.previous for release in releases}
