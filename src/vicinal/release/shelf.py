"""An output folder: where its parts lie, and the releases in it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from vicinal.errors import InputError, some
from vicinal.files import read_json, sha256_of

FORMAT_VERSION = 1
PROVENANCE = "provenance.json"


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

    def damaged_files(self) -> list[str]:
        """The files that are gone or no longer as published."""
        try:
            files = self.provenance["files"].items()
        except NoReleaseError:
            return [PROVENANCE]
        return [
            name
            for name, digest in files
            if not (self.folder / name).is_file() or sha256_of(self.folder / name) != digest
        ]

    def has_whole_tables(self) -> bool:
        return not any(name == PROVENANCE or name.startswith("tables/") for name in self.damaged_files())


@dataclass(frozen=True)
class Shelf:
    """The output folder of one study."""

    root: Path

    @property
    def work(self) -> Path:
        return self.root / "work"

    @property
    def logs(self) -> Path:
        return self.work / "logs"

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

    def claim(self) -> None:
        """Make the folder ours, unless names that we write to are someone else's."""
        mark = self.root / ".vicinal"
        if mark.exists():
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
            mark.touch()
        except OSError as error:
            raise InputError(
                f"{self.root}: cannot write there ({error.strerror}). Choose another output folder."
            ) from None

    def latest(self) -> Release | None:
        if self.link.exists() and not self.link.is_symlink():
            raise InputError(
                f"{self.link}: should be a link to a release; a copy may have made it a folder. Move it away."
            )
        return Release(self.releases / self.link.readlink().name) if self.link.exists() else None

    def release(self, name: str | None) -> Release | None:
        """The release of that id, if it is still here."""
        return Release(self.releases / name) if name and (self.releases / name).exists() else None

    def all(self) -> list[Release]:
        """Every release, oldest first."""
        return [Release(path.parent) for path in sorted(self.releases.glob(f"[0-9]*/{PROVENANCE}"))]
