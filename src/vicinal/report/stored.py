"""The tables and shapes of a run, read in the pieces that the report needs. Whole, they take gigabytes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

SHAPES_AT_ONCE = 2000
BUFFER_BYTES = 1 << 20


def wanted_columns(wanted: Iterable[Mapping[str, Sequence[str]]]) -> dict[str, list[str]]:
    """By long table, the columns that any chapter uses."""
    chosen: dict[str, set[str]] = {"neighbours": {"id", "neighbour"}}
    for columns in wanted:
        for table, names in columns.items():
            chosen.setdefault(table, set()).update(names)
    return {table: sorted(names) for table, names in chosen.items()}


def reader(wanted: Iterable[Mapping[str, Sequence[str]]]) -> Callable[[Path], pd.DataFrame]:
    """Reads stored tables. Of those that `wanted` names: only these columns, with texts as categories."""
    chosen = wanted_columns(wanted)

    def read(path: Path) -> pd.DataFrame:
        names = chosen.get(path.stem, [])
        file = pq.ParquetFile(path, read_dictionary=names)
        table = file.read(names or None, use_threads=False).to_pandas(use_threads=False)
        pa.default_memory_pool().release_unused()
        return table

    return read


class Shapes:
    """The `geometry` of a GeoParquet file. `crs` is PROJJSON, or None; `types` are as in "MultiPolygon"."""

    def __init__(self, source: Path | IO[bytes]) -> None:
        self._file = pq.ParquetFile(source, buffer_size=BUFFER_BYTES, pre_buffer=False)
        about = json.loads(self._file.schema_arrow.metadata[b"geo"])["columns"]["geometry"]
        self.crs: str | None = about["crs"] and json.dumps(about["crs"])
        self.types: list[str] = about["geometry_types"]

    def batches(self) -> Iterator[np.ndarray]:
        return (shapely.from_wkb(batch.to_numpy(zero_copy_only=False)) for batch in self.encoded())

    def encoded(self) -> Iterator[pa.Array]:
        """The same batches as WKB."""
        for batch in self._file.iter_batches(SHAPES_AT_ONCE, columns=["geometry"], use_threads=False):
            yield batch["geometry"]
