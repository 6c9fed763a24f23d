"""A release as it is read back: its tables with their types, and its shapes."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from vicinal.analyses.registry import BUILT_IN_ONLY
from vicinal.data.tables import Table
from vicinal.errors import InputError, suggestion
from vicinal.files import read_json, sha256_of
from vicinal.release.csv_tables import columns_of, read_csv
from vicinal.release.datapackage import DATAPACKAGE, described
from vicinal.release.folders import PROVENANCE, UNITS_FILE, OutputFolder, Release, table_in

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


class LazyTables(Mapping[str, pd.DataFrame]):
    """Tables by name, each read on first use."""

    def __init__(self, names: Iterable[str], read: Callable[[str], pd.DataFrame]) -> None:
        self._names, self._read = sorted(names), cache(read)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise KeyError(f"The release has no table {name!r}. {suggestion(name, self._names)}")
        return self._read(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<tables: {', '.join(self)}>"


class OpenedRelease(Release):
    """`tables`, `units` and `provenance`. A file that is no longer as published is refused."""

    @cached_property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """Those of tables/, by name. Ids are text, empty text is "", and integers and flags are nullable."""
        return LazyTables(self._table_files, self.read)

    @cached_property
    def units(self) -> "GeoDataFrame":
        """The shapes with their values and findings, a row per row of `tables["units"]`."""
        import geopandas

        return geopandas.read_file(self.units_file())

    def units_file(self) -> Path:
        return self.checked(f"{UNITS_FILE}.zip" if self.provenance.get("compressed") else UNITS_FILE)

    def read(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        """A table, or some of its columns. What is declared today and the release lacks is empty."""
        path = self.checked(self._table_files[name]) if name in self.tables else self.path_of(name)
        return read_csv(path, BUILT_IN_ONLY.tables.get(name) or self._described(name), columns)

    def checked(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_file() or sha256_of(path) != self.provenance["files"].get(name):
            raise InputError(f"{path}: missing, or changed since it was published. Restore it from a copy.")
        return path

    @cached_property
    def _table_files(self) -> dict[str, str]:
        return {table_in(file): file for file in self.provenance["files"] if file.startswith("tables/")}

    def _described(self, name: str) -> Table:
        """A plugin's table. Without a description, its columns are text."""
        has_package = DATAPACKAGE in self.provenance["files"]
        for resource in read_json(self.checked(DATAPACKAGE))["resources"] if has_package else ():
            if resource["name"] == name:
                return described(resource, columns_of(self.path_of(name)))
        return Table(name, "", ())


def open_release(path: str | os.PathLike[str]) -> OpenedRelease:
    """A release's `tables`, `units` and `provenance`.

    `path` is a folder under releases/, or `latest`, or the output folder that holds them. It stays the same
    release when a later one is published.

    Returns an `OpenedRelease`. Its files are read on first use. With a run of the demo:

    >>> import subprocess, sysconfig, tempfile
    >>> command = Path(sysconfig.get_path("scripts"), "vicinal")
    >>> with tempfile.TemporaryDirectory() as output:
    ...     _ = subprocess.run([command, "demo", "--output", output], check=True, capture_output=True)
    ...     len(open_release(output).tables["units"])
    262
    """
    folder = Path(path)
    if not (folder / PROVENANCE).exists():
        # An archive may have made `latest` a text file.
        latest = OutputFolder(folder.parent if folder.name == "latest" else folder).latest()
        folder = latest.folder if latest else folder
    release = OpenedRelease(folder.resolve())
    _ = release.provenance
    return release
