"""What jobs hand on: a folder of named items. Its tables/ and release/ are published.

Items are frames, arrays, JSON values and our own dataclasses of these. Nothing is pickled, since an output
folder may come from someone else.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
from pyarrow.parquet import ParquetFile, write_table

from vicinal.data.conform import conformed
from vicinal.data.tables import Table
from vicinal.errors import RunError
from vicinal.files import draft_beside, draft_of, fingerprint, read_json, remove, sha256_of, write_json

Read = Callable[[Path], pd.DataFrame]
SHAPES_AT_ONCE = 2000


def read_frame(path: Path, columns: list[str] | None = None) -> pd.DataFrame:
    """As `pandas.read_parquet`, without its import of Arrow's datasets."""
    frame: pd.DataFrame = ParquetFile(path).read(columns).to_pandas()
    return frame


def _write_frame(frame: pd.DataFrame, path: Path) -> None:
    """Looking for repeats among measurements takes most of a write's time, and saves nothing."""
    repeating = [str(name) for name, kind in frame.dtypes.items() if kind.kind != "f"]
    frame.to_parquet(path, use_dictionary=repeating, write_statistics=False)


@dataclass(frozen=True)
class Folder:
    """The output of one job."""

    path: Path

    def save(self, **items: Any) -> None:
        """Keep items for later jobs."""
        for name, item in items.items():
            if isinstance(item, pd.DataFrame):
                _write_frame(item, self.path / f"{name}.parquet")
            else:
                parts = (self.path / f"{name}.{number}" for number in count())
                write_json(self.path / f"{name}.json", _packed(item, parts))

    def publish(self, declared: Iterable[Table] = (), /, **frames: pd.DataFrame) -> None:
        """Keep tables, or this job's rows of them, for the release. Those `declared` take that form."""
        forms = {table.name: table for table in declared}
        (self.path / "tables").mkdir(exist_ok=True)
        for name, frame in frames.items():
            path = self.path / "tables" / f"{name}.parquet"
            if name in forms:
                write_table(conformed(forms[name], frame), path)
            else:
                frame.to_parquet(path, index=False)

    def files(self) -> Path:
        """The folder whose content is copied into the release."""
        (self.path / "release").mkdir(exist_ok=True)
        return self.path / "release"


def save_by_content(work: Path, kind: str, **items: Any) -> Path:
    """Keep items in the folder `kind`-<their hash>. One that is there already is left as it is."""
    (unnamed := draft_beside(work / kind)).mkdir()
    try:
        Folder(unnamed).save(**items)
        path = (
            work / f"{kind}-{fingerprint({file.name: sha256_of(file) for file in sorted(unnamed.iterdir())})}"
        )
        if not path.exists():
            with draft_of(path) as draft:
                unnamed.rename(draft)
        return path
    finally:
        remove(unnamed)


def load(folders: Sequence[Folder], name: str) -> Any:
    """An item or a table of one rule. A frame may lie in parts, one for each batch of variables."""
    if (path := folders[0].path / f"{name}.json").exists():
        return _unpacked(read_json(path), path.parent)
    found = (folder.path / place / f"{name}.parquet" for folder in folders for place in ("", "tables"))
    return _whole([path for path in found if path.exists()], _read_item)


class Tables(Mapping[str, pd.DataFrame]):
    """The published tables of some folders, read on first use."""

    def __init__(self, folders: Iterable[Folder], read: Read = read_frame) -> None:
        self.paths: dict[str, list[Path]] = {}
        for path in (path for folder in folders for path in sorted(folder.path.glob("tables/*.parquet"))):
            self.paths.setdefault(path.stem, []).append(path)
        self._read = cache(lambda name: _whole(self.paths[name], read))

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._read(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.paths)

    def __len__(self) -> int:
        return len(self.paths)


def _whole(paths: Sequence[Path], read: Read) -> pd.DataFrame:
    parts = [read(path) for path in paths]
    if len(parts) == 1:
        return parts[0]
    return in_order(pd.concat([part for part in parts if len(part)] or parts))


def in_order(frame: pd.DataFrame) -> pd.DataFrame:
    """By variable, so that no byte depends on which job did which."""
    return frame.sort_values("variable", kind="stable", ignore_index=True)


def _read_item(path: Path) -> pd.DataFrame:
    file = ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
    if b"geo" not in (metadata := file.schema_arrow.metadata or {}):
        return read_frame(path)
    import geopandas
    import shapely

    geo, names = json.loads(metadata[b"geo"]), file.schema_arrow.names
    frame = read_frame(path, [name for name in names if name not in geo["columns"]])
    for name, about in geo["columns"].items():
        # In batches, since a large map's bytes would otherwise be held twice beside its shapes.
        batches = file.iter_batches(SHAPES_AT_ONCE, columns=[name], use_threads=False)
        shapes = [shapely.from_wkb(batch[name].to_numpy(zero_copy_only=False)) for batch in batches]
        frame[name] = geopandas.array.GeometryArray(
            np.concatenate([np.empty(0, object), *shapes]), about["crs"]
        )
    in_place = frame[[name for name in names if name in frame]]
    return geopandas.GeoDataFrame(in_place, geometry=geo["primary_column"])


def _packed(item: Any, parts: Iterator[Path]) -> Any:
    """JSON in which everything but a plain value is a pair of its kind and its content."""
    if is_dataclass(item):
        content = {field.name: _packed(getattr(item, field.name), parts) for field in fields(item)}
        return [f"{type(item).__module__}:{type(item).__name__}", content]
    if isinstance(item, Mapping):
        return ["dict", [[key, _packed(inner, parts)] for key, inner in item.items()]]
    if isinstance(item, list | tuple):
        return ["list" if isinstance(item, list) else "tuple", [_packed(inner, parts) for inner in item]]
    if isinstance(item, pd.Index | pd.Series):
        return ["index" if isinstance(item, pd.Index) else "series", _packed(item.to_frame(), parts)]
    if hasattr(item, "indptr"):
        return ["sparse", _packed((item.data, item.indices, item.indptr, item.shape), parts)]
    if isinstance(item, pd.DataFrame):
        _write_frame(item, path := next(parts))
        return ["frame", path.name]
    if isinstance(item, np.ndarray):
        with (path := next(parts)).open("wb") as file:
            np.save(file, item, allow_pickle=False)
        return ["array", path.name]
    return item.item() if isinstance(item, np.generic) else item


def _unpacked(packed: Any, folder: Path) -> Any:
    match packed:
        case ["dict", pairs]:
            return {key: _unpacked(inner, folder) for key, inner in pairs}
        case ["list" | "tuple" as kind, items]:
            return (list if kind == "list" else tuple)(_unpacked(inner, folder) for inner in items)
        case ["index", frame]:
            return _unpacked(frame, folder).index
        case ["series", frame]:
            return _unpacked(frame, folder).iloc[:, 0]
        case ["sparse", arrays]:
            from scipy.sparse import csr_array

            *content, shape = _unpacked(arrays, folder)
            return csr_array(tuple(content), shape)
        case ["frame", name]:
            return read_frame(folder / name)
        case ["array", name]:
            return np.load(folder / name)
        case [name, content]:
            kind = resolve_name(name) if name.startswith("vicinal.") else None
            if not (isinstance(kind, type) and is_dataclass(kind)):
                raise RunError(f"{folder.name} holds a {name}, which jobs cannot hand on. Return a frame.")
            return kind(**{key: _unpacked(inner, folder) for key, inner in content.items()})
    return packed
