"""Everything that one run depends on, settled before any job starts."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from vicinal.files import fingerprint, read_json, write_json
from vicinal.ingest.sources.copies import InputFile, describe, local_path
from vicinal.ingest.sources.gather import gather, public_study
from vicinal.ingest.sources.urls import is_url
from vicinal.pipeline.digests import software_digest
from vicinal.release.folders import OutputFolder, Release
from vicinal.release.links import mend_latest
from vicinal.release.ownership import Making, check_owner, data_sections, record_owner
from vicinal.study.model import Study

ANOTHER_FOLDER = (
    "Give this one its own: --output DIR, or `output` in Snakemake's configuration. "
    "If it is that very study, moved and edited, run it once with --adopt (`adopt=True`)."
)


@dataclass(frozen=True)
class Plan:
    """A run. Jobs on other machines read it back, so that none looks at the user's files or the web.

    `study` has no secrets in it, and is None when simulating on the built-in grids.
    """

    study: dict[str, Any] | None = None
    inputs: dict[str, InputFile] = field(default_factory=dict)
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

    def file(self, role: str) -> dict[str, Any]:
        """The label, name and hash of the input in this role; nothing if the study has none."""
        return asdict(self.inputs[role]) if role in self.inputs else {}

    def save(self, outdir: OutputFolder) -> None:
        write_json(outdir.plan, asdict(self))

    @classmethod
    def load(cls, outdir: OutputFolder) -> Self:
        content = read_json(outdir.plan)
        return cls(
            **content | {"inputs": {role: InputFile(**kept) for role, kept in content["inputs"].items()}}
        )


def claim_for(
    outdir: OutputFolder, file: Path | None, study: Callable[[], Study], base: Path, adopt: bool
) -> None:
    """Make the folder this study's, unless it is another's. The study is read only in case of doubt."""
    if not adopt:
        check_owner(outdir, file, lambda: _making(study(), base), ANOTHER_FOLDER)
    mend_latest(outdir)
    if file and file.exists():
        record_owner(outdir, file)


def _making(study: Study, base: Path) -> Making:
    """Nothing is copied or downloaded, since the folder may be another's."""
    inputs = [
        {
            "role": role,
            "sha256": None if is_url(it["source"]) else describe(local_path(it["source"], base)).sha256,
        }
        for role, it in data_sections(study.model_dump(mode="json")).items()
    ]
    return {"study": public_study(study), "inputs": inputs}


def plan_study(study: Study, base: Path, outdir: OutputFolder, fetch_again: bool = False) -> Plan:
    """Keep a copy of the study's sources, whose paths start at `base`, and plan its release."""
    gathered = gather(study, base, outdir.inputs, fetch_again)
    return plan_release(public_study(study), gathered.inputs, outdir, gathered.downloads)


def plan_release(
    study: dict[str, Any],
    inputs: dict[str, InputFile],
    outdir: OutputFolder,
    downloads: dict[str, Any] | None = None,
) -> Plan:
    """Name the release that these inputs give: the one that is there already, or a new one."""
    software = software_digest()
    mark = fingerprint(study, {role: asdict(kept) for role, kept in inputs.items()}, software)
    release, previous = _names(outdir, mark)
    return Plan(
        study,
        inputs,
        downloads or {},
        software=software,
        fingerprint=mark,
        release=release,
        previous=previous,
    )


def _names(outdir: OutputFolder, mark: str) -> tuple[str, str | None]:
    """The id of the release with this fingerprint, and of the one that it is compared with."""
    latest = outdir.latest()
    if latest and _is(latest, mark):
        return latest.id, latest.provenance["previous"]
    whole = outdir.last_whole()
    previous = whole.id if whole else None
    # A run killed between its last two renames leaves a whole release that `latest` does not lead to yet.
    for newest in outdir.all()[-1:]:
        if _is(newest, mark) and newest.provenance["previous"] == previous:
            return newest.id, previous
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{mark[:8]}", previous


def _is(release: Release, mark: str) -> bool:
    return (
        release.id.endswith(mark[:8])
        and not release.damaged_files()
        and release.provenance["fingerprint"] == mark
    )
