"""Everything that one run depends on, settled before any job starts."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from vicinal.analyses.registry import BUILT_IN_ONLY, Registry
from vicinal.data.periods import PERIOD
from vicinal.files import fingerprint, read_json, write_json
from vicinal.ingest.sources.copies import InputFile, describe, local_path
from vicinal.ingest.sources.gather import gather, public_study
from vicinal.ingest.sources.urls import is_url
from vicinal.pipeline.digests import plugin_records, software_digest
from vicinal.release.folders import OutputFolder
from vicinal.release.links import mend_latest
from vicinal.release.naming import find_release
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
    plugins: dict[str, dict[str, str]] = field(default_factory=dict)
    """Their names and hashes, for the record. Code is never loaded from a plan."""
    fingerprint: str = ""
    release: str | None = None
    """The release that is this one already. A new one is named when it is published."""
    is_latest: bool = False
    previous: str | None = None
    guarded: bool = False
    batches: int = 1
    replicates: int | None = None
    simulate_on_study: bool = True
    dry: bool = False

    def identity(self) -> dict[str, Any]:
        """What goes into the release, without how it is run."""
        keys = ("study", "inputs", "software", "plugins", "fingerprint", "previous")
        return {key: value for key, value in asdict(self).items() if key in keys}

    def file(self, role: str) -> dict[str, Any]:
        """The label, name and hash of the input in this role; nothing if the study has none."""
        return asdict(self.inputs[role]) if role in self.inputs else {}

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        content = read_json(path)
        return cls(
            **content | {"inputs": {role: InputFile(**kept) for role, kept in content["inputs"].items()}}
        )


def claim_for(
    outdir: OutputFolder, file: Path | None, study: Callable[[], Study], base: Path, adopt: bool
) -> None:
    """Make the folder this study's, unless it is another's."""
    check_claim(outdir, file, study, base, adopt)
    mend_latest(outdir)
    if file and file.exists():
        record_owner(outdir, file)


def check_claim(
    outdir: OutputFolder, file: Path | None, study: Callable[[], Study], base: Path, adopt: bool
) -> None:
    """Refuse another study's folder. The study is read only in case of doubt."""
    if not adopt:
        check_owner(outdir, file, lambda: _making(study(), base), ANOTHER_FOLDER)


def _making(study: Study, base: Path) -> Making:
    """Nothing is copied or downloaded, since the folder may be another's."""
    from vicinal.ingest.sources.editions import local_editions

    def hashes(source: str) -> list[str | None]:
        if is_url(source):
            return [None]
        path = local_path(source, base)
        paths = local_editions(path, study.periods).values() if PERIOD.search(source) else [path]
        return [describe(it).sha256 for it in paths]

    sections = data_sections(study.model_dump(mode="json"))
    inputs = [
        {"role": role, "sha256": it} for role, keys in sections.items() for it in hashes(keys["source"])
    ]
    return {"study": public_study(study), "inputs": inputs}


def plan_study(
    study: Study, registry: Registry, base: Path, outdir: OutputFolder, store: Path, fetch_again: bool = False
) -> Plan:
    """Keep a copy in `store` of the study's sources, whose paths start at `base`, and plan its release."""
    gathered = gather(study, base, store, fetch_again)
    return plan_release(public_study(study), gathered.inputs, outdir, registry, gathered.downloads)


def plan_release(
    study: dict[str, Any],
    inputs: dict[str, InputFile],
    outdir: OutputFolder,
    registry: Registry = BUILT_IN_ONLY,
    downloads: dict[str, Any] | None = None,
) -> Plan:
    """Plan the release that these inputs give: the one that is there already, or a new one."""
    software, plugins = software_digest(), plugin_records(registry)
    mark = fingerprint(study, {role: asdict(kept) for role, kept in inputs.items()}, software, plugins)
    release, previous = find_release(outdir, mark)
    latest = outdir.latest()
    return Plan(
        study,
        inputs,
        downloads or {},
        software=software,
        plugins=plugins,
        fingerprint=mark,
        release=release,
        is_latest=latest is not None and latest.id == release,
        previous=previous,
    )
