"""The jobs of a rule, each with a folder named after all that it depends on.

Snakemake judges by dates and by records in the current directory, so it misses changed code, older files and
runs made from elsewhere. A folder's name holds a hash of its script, library code, settings and inputs, and
the folder appears by one rename. So one that exists is right, and one that is needed and missing is made.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vicinal.files import fingerprint
from vicinal.ingest.sources.copies import InputFile
from vicinal.pipeline.installed import script_digest
from vicinal.pipeline.plan import Plan
from vicinal.pipeline.resources import Load
from vicinal.release.folders import OutputFolder

Inputs = Mapping[str, "Step | list[Step] | InputFile | None"]
Settings = Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """What a rule declares. `jobs` holds each job's input folders and settings under its hash."""

    name: str
    work: Path
    logs: Path
    jobs: dict[str, tuple[dict[str, list[str]], Settings]]
    load: Load

    @property
    def folders(self) -> list[str]:
        return [str(self.work / f"{self.name}-{key}") for key in self.jobs]

    @property
    def output(self) -> str:
        return self.folders[0] if len(self.jobs) == 1 else str(self.work / f"{self.name}-{{key}}")

    @property
    def log(self) -> str:
        return str(self.logs / (f"{self.name}.log" if len(self.jobs) == 1 else f"{self.name}-{{key}}.log"))

    def input(self, wildcards: Any) -> dict[str, list[str]]:
        return self.jobs[self._key(wildcards)][0]

    def settings(self, wildcards: Any) -> Settings:
        return self.jobs[self._key(wildcards)][1]

    def _key(self, wildcards: Any) -> str:
        return next(iter(self.jobs)) if len(self.jobs) == 1 else str(wildcards.key)


@dataclass
class Steps:
    """The steps of one plan."""

    plan: Plan
    outdir: OutputFolder
    declared: list[Step] = field(default_factory=list)

    def one(self, name: str, load: Load, inputs: Inputs, script: str = "", **settings: Any) -> Step:
        """A rule with one job. Its script has its name, unless `script` gives another."""
        return self.many(name, load, [(inputs, settings)], script)

    def many(self, name: str, load: Load, jobs: Iterable[tuple[Inputs, Settings]], script: str = "") -> Step:
        """A rule that fans out."""
        keyed: dict[str, tuple[dict[str, list[str]], Settings]] = {}
        for inputs, settings in jobs:
            folders = {role: self._folders(source) for role, source in inputs.items()}
            kept = {role: asdict(source) for role, source in inputs.items() if isinstance(source, InputFile)}
            names = {role: [Path(folder).name for folder in found] for role, found in folders.items()}
            key = fingerprint(script_digest(script or name), names, kept, settings)
            keyed[key] = (folders, {**settings, **kept})
        self.declared.append(Step(name, self.outdir.work, self.outdir.logs, keyed, load))
        return self.declared[-1]

    def _folders(self, source: Step | list[Step] | InputFile | None) -> list[str]:
        if isinstance(source, list):
            return [folder for step in source for folder in step.folders]
        if isinstance(source, InputFile):
            return [str(source.path(self.outdir.inputs).parent)]
        return source.folders if source else []

    def current(self, *steps: Step) -> dict[str, list[str]]:
        """The hashes of these steps, or of all so far. Other folders of their names are out of date."""
        return {step.name: list(step.jobs) for step in steps or self.declared}
