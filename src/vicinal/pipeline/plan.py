"""Everything that one run depends on, settled before any job starts."""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from vicinal.files import fingerprint, read_json, write_json
from vicinal.ingest.kept import Kept
from vicinal.ingest.sources import gather, public_study
from vicinal.pipeline.installed import software_digest
from vicinal.release.shelf import Release, Shelf
from vicinal.study.model import Study


@dataclass(frozen=True)
class Plan:
    """A run. Jobs on other machines read it back, so that none looks at the user's files or the web.

    `study` has no secrets in it, and is None when simulating on the built-in grids.
    """

    study: dict[str, Any] | None = None
    inputs: dict[str, Kept] = field(default_factory=dict)
    downloads: dict[str, Any] = field(default_factory=dict)
    software: str = ""
    fingerprint: str = ""
    release: str = ""
    previous: str | None = None
    guarded: bool = False
    batches: int = 1
    replicates: int | None = None
    simulate_on_study: bool = True

    def identity(self) -> dict[str, Any]:
        """What goes into the release, without how it is run."""
        keys = ("study", "inputs", "software", "fingerprint", "release", "previous")
        return {key: value for key, value in asdict(self).items() if key in keys}

    def save(self, shelf: Shelf) -> None:
        write_json(_path(shelf), asdict(self))

    @classmethod
    def load(cls, shelf: Shelf) -> Self:
        content = read_json(_path(shelf))
        return cls(**content | {"inputs": {role: Kept(**kept) for role, kept in content["inputs"].items()}})


def _path(shelf: Shelf) -> Path:
    return shelf.work / "plan.json"


def plan_study(study: Study, base: Path, shelf: Shelf, fetch_again: bool = False) -> Plan:
    """Keep a copy of the study's sources, whose paths start at `base`, and plan its release."""
    gathered = gather(study, base, shelf.inputs, fetch_again)
    return plan_release(public_study(study), gathered.inputs, shelf, gathered.downloads)


def plan_release(
    study: dict[str, Any], inputs: dict[str, Kept], shelf: Shelf, downloads: dict[str, Any] | None = None
) -> Plan:
    """Name the release that these inputs give: the one that is there already, or a new one."""
    software = software_digest()
    mark = fingerprint(study, {role: asdict(kept) for role, kept in inputs.items()}, software)
    release, previous = _names(shelf, mark)
    return Plan(
        study,
        inputs,
        downloads or {},
        software=software,
        fingerprint=mark,
        release=release,
        previous=previous,
    )


def _names(shelf: Shelf, mark: str) -> tuple[str, str | None]:
    """The id of the release with this fingerprint, and of the one that it is compared with."""
    latest = shelf.latest()
    if latest and _is(latest, mark):
        return latest.id, latest.provenance["previous"]
    earlier = [latest, *(old for old in reversed(shelf.all()) if old.id < latest.id)] if latest else []
    previous = next((old.id for old in earlier if old.has_whole_tables()), None)
    # A run killed between its last two renames leaves a whole release that `latest` does not lead to yet.
    for newest in shelf.all()[-1:]:
        if _is(newest, mark) and newest.provenance["previous"] == previous:
            return newest.id, previous
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{mark[:8]}", previous


def _is(release: Release, mark: str) -> bool:
    return (
        release.id.endswith(mark[:8])
        and not release.damaged_files()
        and release.provenance["fingerprint"] == mark
    )
