"""The shapes of a run, read in pieces. Whole, they take gigabytes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapely

SHAPES_AT_ONCE = 2000
BUFFER_BYTES = 1 << 20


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
