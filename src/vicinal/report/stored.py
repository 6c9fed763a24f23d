"""The tables and shapes of a run, read in the pieces that the report needs. Whole, they take gigabytes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

# Of the tables with a row per link, or per place and variable: the columns of repeated text, and the others.
LONG_TABLES = {
    "local_moran": (["id", "variable", "rank_cluster", "reason"], ["value", "lag", "rank_borderline"]),
    "hot_spots": (["id", "variable", "rank_spot"], []),
    "neighbours": (["id", "neighbour"], []),
}
SHAPES_AT_ONCE = 2000
BUFFER_BYTES = 1 << 20


def read_table(path: Path) -> pd.DataFrame:
    """A stored table; of the long ones, only the columns that the report uses."""
    texts, numbers = LONG_TABLES.get(path.stem, ([], []))
    file = pq.ParquetFile(path, read_dictionary=texts)
    table = file.read(texts + numbers or None, use_threads=False).to_pandas(use_threads=False)
    pa.default_memory_pool().release_unused()
    return table


class Shapes:
    """The `geometry` of a GeoParquet file. `crs` is PROJJSON, or None; `types` are as in "MultiPolygon"."""

    def __init__(self, source: Path | IO[bytes]) -> None:
        self._file = pq.ParquetFile(source, buffer_size=BUFFER_BYTES, pre_buffer=False)
        about = json.loads(self._file.schema_arrow.metadata[b"geo"])["columns"]["geometry"]
        self.crs: str | None = about["crs"] and json.dumps(about["crs"])
        self.types: list[str] = about["geometry_types"]

    def batches(self) -> Iterator[np.ndarray]:
        for batch in self._file.iter_batches(SHAPES_AT_ONCE, columns=["geometry"], use_threads=False):
            yield shapely.from_wkb(batch["geometry"].to_numpy(zero_copy_only=False))
