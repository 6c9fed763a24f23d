"""Deleting what is no longer needed: outdated work at once, and releases only on request."""

import re
from collections.abc import Collection

from vicinal.files import DRAFT_PATTERN, FINGERPRINT_DIGITS, read_json, remove, remove_at_once
from vicinal.release.folders import OutputFolder, Release
from vicinal.release.ownership import resembles


def prune_work(outdir: OutputFolder, jobs: str, current: Collection[str] = ()) -> None:
    """Delete the folders, logs and benchmarks of the jobs that match a pattern, but for the current ones."""
    for path in [
        path for folder in (outdir.work, outdir.logs, outdir.benchmarks) for path in folder.glob("*")
    ]:
        if (
            re.fullmatch(rf"(?:{jobs})-[0-9a-f]{{{FINGERPRINT_DIGITS}}}", path.stem)
            and path.stem not in current
        ):
            remove_at_once(path)


def remove_drafts(outdir: OutputFolder) -> None:
    """Delete what killed jobs were writing. No job may be running."""
    parts = (
        outdir.work,
        outdir.logs,
        outdir.benchmarks,
        outdir.inputs,
        *outdir.inputs.glob("*/"),
        outdir.releases,
        outdir.simulations,
    )
    for folder in (outdir.root, *parts):
        for path in list(folder.glob(DRAFT_PATTERN)):
            remove(path)


def prune_releases(outdir: OutputFolder, keep: int) -> list[Release]:
    """Delete all but the study's last `keep` releases and the latest, and the inputs that only they used."""
    latest, foreign = outdir.latest(), foreign_releases(outdir)
    releases = outdir.all()
    doomed = [
        release for release in [it for it in releases if it not in foreign][:-keep] if release != latest
    ]
    spared = {read_json(path)["kept"]["sha256"] for path in outdir.inputs.glob("urls/*.json")}
    # The jobs of a killed Snakemake may still be reading these.
    if outdir.plan.exists():
        spared |= {kept["sha256"] for kept in read_json(outdir.plan)["inputs"].values()}
    for release in releases:
        if release not in doomed:
            spared |= {entry["sha256"] for entry in release.provenance["inputs"]}
    for release in doomed:
        remove_at_once(release.folder)
    for path in list(outdir.inputs.glob("[0-9a-f]" * 64)):
        if path.name not in spared:
            remove_at_once(path)
    return doomed


def foreign_releases(outdir: OutputFolder) -> list[Release]:
    """Those that another study may have published here, at a time when nothing stopped it."""
    own: list[Release] = []
    foreign = []
    for release in (release for release in reversed(outdir.all()) if release.is_readable):
        is_checked = any(
            "study_checked" in it.provenance and release.id in (it.id, it.previous)
            for it in (release, *own[-1:])
        )
        if is_checked or not own or resembles(release.provenance, own[-1].provenance):
            own.append(release)
        else:
            foreign.append(release)
    return foreign
