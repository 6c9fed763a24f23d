"""Turning finished work into a release. Readers of `latest` see the old one or the new one, whole."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from vicinal.errors import RunError
from vicinal.files import draft_of, write_json
from vicinal.release.csv_tables import write_tables
from vicinal.release.folders import PROVENANCE, OutputFolder
from vicinal.release.links import publishing, relink
from vicinal.release.sharing import gather_files

READ_ONLY = 0o444


def publish(outdir: OutputFolder, provenance: dict[str, Any], files: Iterable[Path]) -> None:
    """Make the release that `provenance` names the latest. `files` are the folders that it gathers."""
    folder = outdir.releases / provenance["release"]
    with publishing(outdir):
        latest = outdir.latest()
        if (
            latest
            and latest.id not in (provenance["previous"], provenance["release"])
            and latest.has_whole_tables()
        ):
            raise RunError("Another run published a release meanwhile. Run again, to compare with that one.")
        if not folder.exists():
            with draft_of(folder) as draft:
                draft.mkdir()
                earlier = [it for it in outdir.all() if it.is_readable and provenance["study"]["hard_links"]]
                hashes = gather_files(files, draft, earlier)
                write_json(draft / PROVENANCE, provenance | {"files": hashes})
                for path in (draft / name for name in (*hashes, PROVENANCE)):
                    path.chmod(path.stat().st_mode & READ_ONLY)
        relink(outdir.link, folder, [latest.folder] if latest else [])


def publish_simulation(
    outdir: OutputFolder, kind: str, version: str, tables: Mapping[str, list[Path]], files: Iterable[Path]
) -> None:
    """Keep an experiment's result as simulations/`kind`-`version`, and point simulations/`kind` at it."""
    folder = outdir.simulations / f"{kind}-{version}"
    if not folder.exists():
        with draft_of(folder) as draft:
            write_tables(tables, draft)
            for path in files:
                shutil.copyfile(path, draft / path.name)
    relink(outdir.simulations / kind, folder, outdir.simulations.glob(f"{kind}-*"))
