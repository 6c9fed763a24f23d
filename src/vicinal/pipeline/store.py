"""What jobs hand on: a folder of frames and JSON values. Its tables/ and release/ are published."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pandas as pd

from vicinal.files import read_json, write_json

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

Record = TypeVar("Record")


@dataclass(frozen=True)
class Folder:
    """The output of one job."""

    path: Path

    def save(self, **items: Any) -> None:
        """Keep frames, with their index, and JSON-able values for later jobs."""
        for name, item in items.items():
            if isinstance(item, pd.DataFrame):
                item.to_parquet(self.path / f"{name}.parquet")
            else:
                write_json(self.path / f"{name}.json", item)

    def publish(self, **tables: pd.DataFrame) -> None:
        """Keep tables, or this job's rows of them, for the release."""
        (self.path / "tables").mkdir(exist_ok=True)
        for name, table in tables.items():
            table.to_parquet(self.path / "tables" / f"{name}.parquet", index=False)

    def files(self) -> Path:
        """The folder whose content is copied into the release."""
        (self.path / "release").mkdir(exist_ok=True)
        return self.path / "release"

    def table(self, name: str) -> pd.DataFrame:
        return self.frame(f"tables/{name}")

    def frame(self, name: str) -> pd.DataFrame:
        return pd.read_parquet(self.path / f"{name}.parquet")

    def restore(self, kind: type[Record]) -> Record:
        """A dataclass whose fields were saved under their names."""
        names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
        is_frame = {path.stem for path in self.path.glob("*.parquet")}
        return kind(**{name: self.frame(name) if name in is_frame else self.value(name) for name in names})

    def shapes(self) -> "GeoDataFrame":
        import geopandas

        return geopandas.read_parquet(self.path / "shapes.parquet")

    def value(self, name: str) -> Any:
        return read_json(self.path / f"{name}.json")


def merged(batches: Iterable[Folder], names: Container[str] | None = None) -> dict[str, pd.DataFrame]:
    """The tables that batches of variables wrote parts of, in an order that the split does not change."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for batch in batches:
        for name in Tables([batch]):
            if names is None or name in names:
                parts.setdefault(name, []).append(batch.table(name))
    whole = {name: pd.concat([part for part in found if len(part)] or found) for name, found in parts.items()}
    return {
        name: table.sort_values("variable", kind="stable", ignore_index=True) for name, table in whole.items()
    }


class Tables(Mapping[str, pd.DataFrame]):
    """The published tables of some folders, read on first use. Of two with one name, the later counts."""

    def __init__(
        self, folders: Iterable[Folder], read: Callable[[Path], pd.DataFrame] = pd.read_parquet
    ) -> None:
        found = (path for folder in folders for path in sorted(folder.path.glob("tables/*.parquet")))
        self.paths = {path.stem: path for path in found}
        self._read = cache(read)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._read(self.paths[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)
