"""Turning finished work into a release. Readers of `latest` see the old one or the new one, whole."""

import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pyarrow import concat_tables, parquet

from vicinal.data.tables import Table
from vicinal.errors import RunError
from vicinal.files import draft_of, sha256_of, write_json
from vicinal.release.csv_tables import columns_of, write_csv
from vicinal.release.datapackage import DATAPACKAGE, datapackage, resource
from vicinal.release.folders import PROVENANCE, OutputFolder, Release
from vicinal.release.links import publishing, relink

READ_ONLY = 0o444


def publish(
    outdir: OutputFolder,
    provenance: dict[str, Any],
    tables: Mapping[str, list[Path]],
    files: Iterable[Path],
    declared: Mapping[str, Table],
) -> None:
    """Write the release that `provenance` names, unless it is there, and make it the latest."""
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
                _assemble(draft, tables, files)
                _describe(draft, provenance["study"]["title"], [declared[name] for name in sorted(tables)])
                _seal(draft, provenance)
        relink(outdir.link, folder, [latest.folder] if latest else [])


def publish_simulation(
    outdir: OutputFolder, kind: str, version: str, tables: Mapping[str, list[Path]], files: Iterable[Path]
) -> None:
    """Keep an experiment's result as simulations/`kind`-`version`, and point simulations/`kind` at it."""
    folder = outdir.simulations / f"{kind}-{version}"
    if not folder.exists():
        with draft_of(folder) as draft:
            _assemble(draft, tables, files)
    relink(outdir.simulations / kind, folder, outdir.simulations.glob(f"{kind}-*"))


def _assemble(folder: Path, tables: Mapping[str, list[Path]], files: Iterable[Path]) -> None:
    """Write Parquet `tables`, which may lie in batches, as CSV. Copy `files`, which may be folders."""
    (folder / "tables").mkdir(parents=True)
    for name, parts in tables.items():
        table = concat_tables(map(parquet.read_table, parts), promote_options="permissive")
        write_csv(table.sort_by("variable") if parts[1:] else table, folder / "tables" / f"{name}.csv")
    for path in files:
        copy = shutil.copytree if path.is_dir() else shutil.copyfile
        copy(path, folder / path.name)


def _describe(folder: Path, title: str | None, tables: Iterable[Table]) -> None:
    resources = [resource(table, columns_of(Release(folder).path_of(table.name))) for table in tables]
    write_json(folder / DATAPACKAGE, datapackage(title, resources))


def _seal(folder: Path, provenance: dict[str, Any]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    hashes = {path.relative_to(folder).as_posix(): sha256_of(path) for path in files}
    write_json(folder / PROVENANCE, provenance | {"files": hashes})
    for path in (*files, folder / PROVENANCE):
        path.chmod(path.stat().st_mode & READ_ONLY)
