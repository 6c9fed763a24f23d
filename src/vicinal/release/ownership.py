"""Which study an output folder belongs to.

Any line of a study may be edited, and two studies may differ in one line, so a study is known by where its
file lies. Content decides only if that says nothing: after a move, and in a folder without a record.
"""

import filecmp
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from vicinal.errors import InputError
from vicinal.files import read_json, without_home, write_json
from vicinal.ingest.sources.gather import section_role, table_role
from vicinal.release.folders import OutputFolder, Release

# A provenance, or as much of one as is known before a run: `study`, and `inputs` with `role` and `sha256`.
Making = Mapping[str, Any]


def check_owner(outdir: OutputFolder, file: Path | None, making: Callable[[], Making], remedy: str) -> None:
    """Refuse a folder that holds another study's results. `file` is None for a study without one."""
    homes, surest = _homes(outdir)
    if file and surest and _is(file, surest):
        return
    latest = next((it for it in (outdir.latest(), *reversed(outdir.all())) if it and it.is_readable), None)
    if latest is None and not any(outdir.simulations.glob("*")):
        return
    if not homes or (file and any(_is(file, home) for home in homes)):
        if latest is None or resembles(latest.provenance, making()):
            return
    elif file and latest and _is_clone(file, homes, latest, making):
        return
    others = [home for home in homes if not (file and _is(file, home))]
    raise InputError(f"{outdir.root} holds the results of another study, {_named(others, latest)}. {remedy}")


def record_owner(outdir: OutputFolder, file: Path) -> None:
    """Note where the study lies, in ways that outlast a move of the folder and a move of both."""
    study, root = (without_home(_absolute(path)) for path in (file, outdir.root))
    # A path that leads into the home folder from outside would name the user.
    apart = study.startswith("~") and not root.startswith("~")
    relative = None if apart else os.path.relpath(file, outdir.root)
    write_json(outdir.mark, {"study": study, "from_here": relative, "here": root})


def _absolute(path: Path) -> str:
    return os.path.abspath(path)  # noqa: PTH100  A link such as `current` outlasts what it leads to.


def _is(path: Path, other: Path) -> bool:
    return path.exists() and path.samefile(other)


def _homes(outdir: OutputFolder) -> tuple[list[Path], Path | None]:
    """The files that lie where the folder's study did, and the one that is surely it."""
    try:
        record = read_json(outdir.mark)
        study, here = (Path(record[key]).expanduser() for key in ("study", "here"))
        beside = [Path(_absolute(outdir.root / record["from_here"]))] if record["from_here"] else []
    except (OSError, ValueError, KeyError, TypeError):
        return [], None
    homes = [path for path in (*beside, study) if os.access(path, os.R_OK)]
    # Two files and two folders are a project and its copy. With one folder, it may have been moved to either.
    is_sure = homes and (_is(homes[0], homes[-1]) or os.access(here / outdir.mark.name, os.R_OK))
    return homes, homes[0] if is_sure else None


def _is_clone(file: Path, homes: list[Path], latest: Release, making: Callable[[], Making]) -> bool:
    """The same text on the same data, while the original is still there."""
    with suppress(OSError):
        if any(filecmp.cmp(file, home, shallow=False) for home in homes):
            return not _data_differ(latest.provenance, making())
    return False


def resembles(old: Making, new: Making) -> bool:
    """Whether at most one of title, places, subjects and data differs."""
    before, after = old["study"], new["study"]
    subjects = _subjects(before)
    differences = [
        before["title"] != after["title"],
        any(before["boundaries"][key] != after["boundaries"][key] for key in ("source", "id", "where")),
        2 * len(subjects & _subjects(after)) < len(subjects),
        _data_differ(old, new),
    ]
    return sum(differences) <= 1


def _subjects(study: Mapping[str, Any]) -> set[str]:
    return set(study["variables"] or (table["source"] for table in study["tables"]))


def _data_differ(old: Making, new: Making) -> bool:
    """A download that has yet to be made has no hash, and is known by its address."""
    hashes = {entry["sha256"] for entry in new["inputs"]}
    awaited = {_sources(new).get(entry["role"]) for entry in new["inputs"] if entry["sha256"] is None}
    sources = _sources(old)
    return any(
        entry["sha256"] not in hashes and sources[section_role(entry["role"])] not in awaited
        for entry in old["inputs"]
        if section_role(entry["role"]) in sources
    )


def _sources(making: Making) -> dict[str, str]:
    return {role: section["source"] for role, section in data_sections(making["study"]).items()}


def data_sections(study: Mapping[str, Any]) -> dict[str, Any]:
    """The map and the tables, by role."""
    tables = {table_role(number): table for number, table in enumerate(study["tables"], 1)}
    return {"boundaries": study["boundaries"], **tables}


def _named(homes: list[Path], latest: Release | None) -> str:
    if homes or latest is None:
        return str(homes[0])
    study = latest.provenance["study"]
    return repr(study["title"]) if study["title"] else f"on {study['boundaries']['source']}"
