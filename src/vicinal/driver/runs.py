"""What each command does to an output folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vicinal.driver.launch import Execution, launch
from vicinal.driver.lock import Holder, holding, locked
from vicinal.driver.status import Status
from vicinal.errors import InputError, RunError, some
from vicinal.files import sha256_of
from vicinal.ingest.kept import Kept, keep
from vicinal.ingest.sources import public_study, remember
from vicinal.pipeline.installed import software_digest
from vicinal.pipeline.plan import Plan, claim_for, plan_release, plan_study
from vicinal.release.links import mend_latest
from vicinal.release.ownership import check_owner
from vicinal.release.pruning import prune_releases
from vicinal.release.shelf import Release, Shelf
from vicinal.study.load import load_study, parse_study


@contextmanager
def _holding_for(study_file: Path, shelf: Shelf, adopt: bool = False) -> Iterator[Holder]:
    with holding(shelf) as holder:
        claim_for(shelf, study_file, lambda: load_study(study_file), study_file.parent, adopt)
        yield holder


def run(
    study_file: Path,
    shelf: Shelf,
    execution: Execution,
    status: Status,
    refresh: bool = False,
    accept: bool = False,
    adopt: bool = False,
) -> None:
    """Publish the study's release, unless the latest one is it already."""
    if not shelf.root.exists():
        load_study(study_file)  # A mistyped path should leave no folder behind.
    with _holding_for(study_file, shelf, adopt) as holder, status.kept_in(shelf):
        latest = shelf.latest()
        status.release = latest.id if latest else None
        plan = plan_study(load_study(study_file), study_file.parent, shelf, fetch_again=refresh)
        if plan.release == status.release and not execution.arguments:
            remember(plan.downloads, shelf.inputs)
        else:
            launch(replace(plan, guarded=refresh and not accept), shelf, holder, execution)
        now = shelf.latest()
        if now and now != latest:
            status.outcome, status.release, status.changes = "published", now.id, now.provenance["changes"]
        else:
            status.outcome = "unchanged" if plan.release == status.release else "unfinished"


def prune(shelf: Shelf, keep: int) -> list[Release]:
    if not shelf.releases.is_dir():
        raise InputError(f"{shelf.root}: no releases/ here. Name a study's output folder.")
    with locked(shelf):
        mend_latest(shelf)
        return prune_releases(shelf, keep)


def simulate(
    kind: str, study_file: Path | None, replicates: int | None, shelf: Shelf, execution: Execution
) -> None:
    """Run one experiment on the study's map, or on the built-in grids."""
    study = load_study(study_file) if study_file else None
    with _holding_for(study_file, shelf) if study_file else holding(shelf) as holder:
        plan = (
            plan_study(study, study_file.parent, shelf)
            if study and study_file
            else Plan(simulate_on_study=False)
        )
        launch(replace(plan, replicates=replicates), shelf, holder, execution, target=f"simulate_{kind}")


def reproduce(release: Release, store: Path, shelf: Shelf, execution: Execution) -> int:
    """Rebuild a release from the inputs kept in `store`. Returns the number of tables, which all agree."""
    provenance = release.provenance
    if damaged := release.damaged_files():
        raise InputError(
            f"{release.folder}: {some(damaged)} are gone or not as published. Restore them first."
        )
    if shelf.releases.resolve() == release.folder.parent:
        raise InputError(f"{shelf.root} holds the release itself. Reproduce it into another --output.")
    study = public_study(parse_study(provenance["study"], str(release.folder)))
    inputs = {
        entry["role"]: Kept(entry["label"], entry["name"], entry["sha256"], entry["bytes"])
        for entry in provenance["inputs"]
    }
    for kept in inputs.values():
        if not kept.is_in(store):
            raise InputError(
                f"{kept.path(store)}: the kept copy of {kept.label} is missing or altered. "
                "Give --inputs the `inputs` folder that lay beside `releases`."
            )
    with holding(shelf) as holder:
        check_owner(shelf, None, lambda: provenance, "Reproduce the release into another --output.")
        mend_latest(shelf)
        for kept in inputs.values():
            keep(kept.path(store), shelf.inputs)
        launch(plan_release(study, inputs, shelf), shelf, holder, execution)
        return _compare_tables(release, shelf.link)


def _compare_tables(release: Release, rebuilt: Path) -> int:
    files = release.provenance["files"]
    tables = [name for name in files if name.startswith("tables/") and name != "tables/changes.csv"]
    unequal = [
        name for name in tables if not (rebuilt / name).exists() or sha256_of(rebuilt / name) != files[name]
    ]
    if not unequal:
        return len(tables)
    if release.provenance["software"] == software_digest():
        remedy = "The software is the same, so the release was probably made on another kind of CPU."
    else:
        remedy = "The software differs: install the versions in the release's provenance.json."
    raise RunError(f"Rebuilt in {rebuilt}, but {some(unequal)} differ from the release's. {remedy}")
