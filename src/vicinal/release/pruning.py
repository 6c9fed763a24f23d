"""Deleting what is no longer needed: outdated work at once, and releases only on request."""

from collections.abc import Mapping
from pathlib import Path

from vicinal.files import DRAFT_PATTERN, FINGERPRINT_DIGITS, draft_beside, read_json, remove
from vicinal.release.shelf import Release, Shelf


def prune_work(shelf: Shelf, current: Mapping[str, list[str]]) -> None:
    """Delete the folders and logs of these steps that have another hash than their current ones."""
    for name, keys in current.items():
        pattern = f"{name}-" + "[0-9a-f]" * FINGERPRINT_DIGITS
        for path in (*shelf.work.glob(pattern), *shelf.logs.glob(f"{pattern}.log")):
            if path.stem.removeprefix(f"{name}-") not in keys:
                _remove_at_once(path)


def remove_drafts(shelf: Shelf) -> None:
    """Delete what killed jobs were writing. No job may be running."""
    parts = (
        shelf.work,
        shelf.logs,
        shelf.inputs,
        *shelf.inputs.glob("*/"),
        shelf.releases,
        shelf.simulations,
    )
    for folder in (shelf.root, *parts):
        for path in list(folder.glob(DRAFT_PATTERN)):
            remove(path)


def prune_releases(shelf: Shelf, keep: int) -> list[Release]:
    """Delete all but the newest `keep` releases and the latest, and the inputs that only they used."""
    latest, releases = shelf.latest(), shelf.all()
    doomed = [release for release in releases[: max(len(releases) - keep, 0)] if release != latest]
    spared = {read_json(path)["kept"]["sha256"] for path in shelf.inputs.glob("urls/*.json")}
    for release in releases:
        if release not in doomed:
            spared |= {entry["sha256"] for entry in release.provenance["inputs"]}
    for release in doomed:
        _remove_at_once(release.folder)
    for path in list(shelf.inputs.glob("[0-9a-f]" * 64)):
        if path.name not in spared:
            _remove_at_once(path)
    return doomed


def _remove_at_once(path: Path) -> None:
    """A half-deleted folder must not keep its name, which says that it is whole."""
    remove(path.rename(draft_beside(path)))
