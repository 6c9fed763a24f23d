"""A run's tables, of which the long ones are read narrow, with texts as categories, and are not kept."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from vicinal.report.stored import BUFFER_BYTES


def wanted_columns(wanted: Iterable[Mapping[str, Sequence[str]]]) -> dict[str, list[str]]:
    """By long table, the columns that any chapter uses."""
    chosen: dict[str, set[str]] = {"neighbours": {"id", "neighbour"}}
    for columns in wanted:
        for table, names in columns.items():
            chosen.setdefault(table, set()).update(names)
    return {table: sorted(names) for table, names in chosen.items()}


class RunTables(Mapping[str, pd.DataFrame]):
    """`wanted` names the long tables and their columns. The others are those of `whole`."""

    def __init__(
        self,
        whole: Mapping[str, pd.DataFrame],
        paths: Mapping[str, Sequence[Path]],
        wanted: Iterable[Mapping[str, Sequence[str]]],
    ) -> None:
        self._whole, self._paths, self._wanted = whole, paths, wanted_columns(wanted)
        self._latest = lru_cache(1)(self._read)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._latest(name) if name in self._wanted else self._whole[name]

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def _read(self, name: str) -> pd.DataFrame:
        """A column at a time, so that little is held twice."""
        self._latest.cache_clear()
        names = self._wanted[name]
        words = [it for it in names if not _names_places(it)]
        files = [
            pq.ParquetFile(path, read_dictionary=words, buffer_size=BUFFER_BYTES, pre_buffer=False)
            for path in self._paths[name]
        ]
        files = [file for file in files if file.metadata.num_rows] or files[:1]
        columns = {
            it.name: self._places(files, it.name)
            if _names_places(it.name) and it.type in (pa.string(), pa.large_string())
            else _column(files, it.name).to_pandas()
            for it in files[0].schema_arrow
            if it.name in names
        }
        pa.default_memory_pool().release_unused()
        return pd.DataFrame(columns, copy=False)

    def _places(self, files: list[pq.ParquetFile], name: str) -> pd.Categorical:
        """The categories start with the units' ids, so the codes are their positions."""
        kind, count = self._ids, len(self._ids.categories) - 1
        known = pa.table({name: kind.categories})[name].combine_chunks()
        known = known.cast(files[0].schema_arrow.field(name).type)
        blocks = (it for file in files for it in file.iter_batches(count, columns=[name], use_threads=False))
        # Most repeat the units in order, and comparing is far quicker than looking up.
        if all(block[name].equals(known[:count]) for block in blocks):
            codes = np.resize(np.arange(count, dtype=np.int32), sum(it.metadata.num_rows for it in files))
            return pd.Categorical.from_codes(codes, dtype=kind, validate=False)
        coded = pc.dictionary_encode(pa.chunked_array([known, *_column(files, name).chunks])).chunks
        if len(met := coded[0].dictionary) > len(known):
            kind = pd.CategoricalDtype(pd.Index(met.to_pandas()))
        codes = np.concatenate([it.indices.fill_null(-1) for it in coded])[len(known) :]
        return pd.Categorical.from_codes(codes, dtype=kind, validate=False)

    @cached_property
    def _ids(self) -> pd.CategoricalDtype:
        """Then "", for no place."""
        return pd.CategoricalDtype(pd.Index(self._whole["units"]["id"]).append(pd.Index([""])))


def _column(files: list[pq.ParquetFile], name: str) -> pa.ChunkedArray:
    return pa.concat_tables(file.read([name], use_threads=False) for file in files)[name]


def _names_places(column: str) -> bool:
    return column in ("id", "neighbour") or column.endswith("_id")
