"""What each command does to an output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from vicinal.analyses.registry import load_study, parse_study
from vicinal.driver.launch import Execution, launch, launch_dry
from vicinal.driver.lock import LockOwner, holding, locked
from vicinal.driver.status import Status
from vicinal.errors import InputError, RunError, some
from vicinal.ingest.sources.copies import InputFile, keep
from vicinal.ingest.sources.gather import public_study, remember
from vicinal.pipeline.digests import plugin_records, software_digest
from vicinal.pipeline.dry_runs import stand_in
from vicinal.pipeline.plan import Plan, check_claim, claim_for, plan_release, plan_study
from vicinal.release.folders import OutputFolder, Release
from vicinal.release.links import mend_latest
from vicinal.release.ownership import check_owner
from vicinal.release.pruning import prune_releases


@contextmanager
def _holding_for(
    study_file: Path, outdir: OutputFolder, execution: Execution, adopt: bool = False
) -> Iterator[LockOwner]:
    with holding(outdir) as owner:
        claim_for(
            outdir, study_file, lambda: load_study(study_file, execution.registry), study_file.parent, adopt
        )
        yield owner


@contextmanager
def _standing_in(outdir: OutputFolder) -> Iterator[OutputFolder]:
    with TemporaryDirectory() as folder:
        yield stand_in(outdir, Path(folder))


def run(
    study_file: Path,
    outdir: OutputFolder,
    execution: Execution,
    status: Status,
    refresh: bool = False,
    accept: bool = False,
    adopt: bool = False,
) -> None:
    """Publish the study's release, unless the latest one is it already."""
    if execution.dry:
        _run_dry(study_file, outdir, execution, refresh, adopt)
        return
    if not outdir.root.exists():
        load_study(study_file, execution.registry)  # A mistyped path should leave no folder behind.
    with _holding_for(study_file, outdir, execution, adopt) as owner, status.kept_in(outdir):
        latest = outdir.latest()
        status.release = latest.id if latest else None
        study = load_study(study_file, execution.registry)
        status.is_confidential = study.confidential is not None
        plan = plan_study(study, execution.registry, study_file.parent, outdir, outdir.inputs, refresh)
        if plan.is_latest and not execution.arguments:
            remember(plan.downloads, outdir.inputs)
        else:
            launch(replace(plan, guarded=refresh and not accept), outdir, owner, execution)
        now = outdir.latest()
        if now and now != latest:
            status.outcome, status.release, status.changes = "published", now.id, now.provenance["changes"]
            status.probable_errors = now.provenance.get("probable_errors", 0)
        else:
            status.outcome = "unchanged" if plan.is_latest else "unfinished"


def _run_dry(
    study_file: Path, outdir: OutputFolder, execution: Execution, refresh: bool, adopt: bool
) -> None:
    study = load_study(study_file, execution.registry)
    check_claim(outdir, study_file, lambda: study, study_file.parent, adopt)
    with _standing_in(outdir) as scratch:
        launch_dry(
            plan_study(study, execution.registry, study_file.parent, outdir, scratch.inputs, refresh),
            scratch,
            execution,
        )


def prune(outdir: OutputFolder, keep: int) -> list[Release]:
    if not outdir.releases.is_dir():
        raise InputError(f"{outdir.root}: no releases/ here. Name a study's output folder.")
    with locked(outdir):
        mend_latest(outdir)
        return prune_releases(outdir, keep)


def simulate(
    kind: str, study_file: Path | None, replicates: int | None, outdir: OutputFolder, execution: Execution
) -> None:
    """Run one experiment on the study's map, or on the built-in grids."""
    study = load_study(study_file, execution.registry) if study_file else None

    def plan_in(store: Path) -> Plan:
        if study and study_file:
            return replace(
                plan_study(study, execution.registry, study_file.parent, outdir, store), replicates=replicates
            )
        return Plan(simulate_on_study=False, replicates=replicates)

    if execution.dry:
        with _standing_in(outdir) as scratch:
            launch_dry(plan_in(scratch.inputs), scratch, execution, f"simulate_{kind}")
        return
    with _holding_for(study_file, outdir, execution) if study_file else holding(outdir) as owner:
        launch(plan_in(outdir.inputs), outdir, owner, execution, f"simulate_{kind}")


def reproduce(release: Release, store: Path, outdir: OutputFolder, execution: Execution) -> int:
    """Rebuild a release from the inputs kept in `store`. Returns the number of tables, which all agree."""
    provenance = release.provenance
    if damaged := release.damaged_files():
        raise InputError(
            f"{release.folder}: {some(damaged)} are gone or not as published. Restore them first."
        )
    if outdir.releases.resolve() == release.folder.parent:
        raise InputError(f"{outdir.root} holds the release itself. Reproduce it into another --output.")
    registry = execution.registry
    for name, plugin in provenance.get("plugins", {}).items():
        if not registry.plugin(name):
            raise InputError(
                f"{release.folder} was made with the analysis {name!r} of the plugin {plugin['source']}. "
                "A release runs no code of its own: install that package, or give the file with --plugin."
            )
    study = public_study(parse_study(provenance["study"], str(release.folder), registry))
    inputs = {
        entry["role"]: InputFile(entry["label"], entry["name"], entry["sha256"], entry["bytes"])
        for entry in provenance["inputs"]
    }
    for kept in inputs.values():
        if not kept.is_in(store):
            raise InputError(
                f"{kept.path(store)}: the kept copy of {kept.label} is missing or altered. "
                "Give --inputs the `inputs` folder that lay beside `releases`."
            )

    def plan_in(copies: Path) -> Plan:
        for kept in inputs.values():
            keep(kept.path(store), copies)
        return plan_release(study, inputs, outdir, registry)

    if execution.dry:
        with _standing_in(outdir) as scratch:
            launch_dry(plan_in(scratch.inputs), scratch, execution)
        return 0
    with holding(outdir) as owner:
        check_owner(outdir, None, lambda: provenance, "Reproduce the release into another --output.")
        mend_latest(outdir)
        launch(plan_in(outdir.inputs), outdir, owner, execution)
        return _compare_tables(release, outdir.link, plugin_records(registry))


def _compare_tables(release: Release, rebuilt: Path, plugins: dict[str, dict[str, str]]) -> int:
    files = release.provenance["files"]
    # These compare with the release before, which is not kept with this one and may have been pruned.
    relative = ["tables/changes.csv"]
    if release.previous or Release(rebuilt).previous:
        relative.append("tables/suspects.csv")
    tables = [name for name in files if name.startswith("tables/") and name not in relative]
    unequal = [name for name in tables if not Release(rebuilt).has_table_of(release, name)]
    if not unequal:
        return len(tables)
    used = release.provenance.get("plugins", {})
    if edited := [it["source"] for name, it in used.items() if it["hash"] != plugins[name]["hash"]]:
        remedy = f"The code of {some(edited)} is not that which made the release."
    elif release.provenance["software"] == software_digest():
        remedy = "The software is the same, so the release was probably made on another kind of CPU."
    else:
        remedy = "The software differs: install the versions in the release's provenance.json."
    raise RunError(f"Rebuilt in {rebuilt}, but {some(unequal)} differ from the release's. {remedy}")
