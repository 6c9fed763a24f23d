"""A release's CSV files: full precision, empty where undefined, and no cell that a spreadsheet runs."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from csv import reader
from itertools import accumulate, groupby
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv
from pyarrow.parquet import ParquetFile

from vicinal.data.conform import ARROW_TYPES
from vicinal.data.tables import Table
from vicinal.errors import InputError, suggestion

# Text that starts like a formula gets a leading apostrophe. So does text that starts with apostrophes and
# then like a formula, so that removing one always gives the original.
FORMULA = r"^('*[\s\x{feff}]*[=+\-@＝＋－＠]|'*[\t\r])"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
CELLS_AT_ONCE, ROWS_SORTED_AT_ONCE = 2_000_000, 2_000_000
NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def write_tables(tables: Mapping[str, Sequence[Path]], folder: Path) -> None:
    """Parquet tables, each of which may lie in parts, as the files of `folder`/tables."""
    (folder / "tables").mkdir(parents=True)
    for name, parts in tables.items():
        files = [ParquetFile(part, pre_buffer=False) for part in parts]
        schema = pa.unify_schemas([file.schema_arrow for file in files], promote_options="permissive")
        rows = _by_variable(files, schema) if files[1:] else _batches(files[0])
        _write(schema, rows, folder / "tables" / f"{name}.csv")


def write_csv(table: pa.Table, path: Path) -> None:
    _write(table.schema, table.to_batches(_rows_at_once(table.schema)), path)


def _rows_at_once(schema: pa.Schema) -> int:
    return max(CELLS_AT_ONCE // max(len(schema), 1), 1)


def _batches(file: ParquetFile) -> Iterator[pa.RecordBatch]:
    yield from file.iter_batches(_rows_at_once(file.schema_arrow), use_threads=False)


def _by_variable(files: Sequence[ParquetFile], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """So that no byte depends on which job did which. Only a few variables are in memory at a time."""
    counted = (pc.value_counts(file.read(["variable"])["variable"]).to_pylist() for file in files)
    held = [Counter({it["values"]: it["counts"] for it in counts}) for counts in counted]
    rows = sum(held, Counter[str]())
    ends = dict(zip(sorted(rows), accumulate(rows[name] for name in sorted(rows)), strict=True))
    for _, group in groupby(ends, lambda name: ends[name] // ROWS_SORTED_AT_ONCE):
        names = list(group)
        parts = (
            pa.table(batch.filter(pc.is_in(batch["variable"], pa.array(names))))
            for file, own in zip(files, held, strict=True)
            if own.keys() & names
            for batch in _batches(file)
        )
        table = pa.concat_tables([schema.empty_table(), *parts], promote_options="permissive")
        yield from table.sort_by("variable").to_batches(_rows_at_once(schema))


def _write(schema: pa.Schema, batches: Iterable[pa.RecordBatch], path: Path) -> None:
    with path.open("wb") as file:
        csv.write_csv(pa.table([pa.nulls(0)] * len(schema), header_of(schema.names)), file)
        for batch in batches:
            columns = [_guarded_column(column) for column in batch.columns]
            csv.write_csv(pa.table(columns, schema.names), file, csv.WriteOptions(include_header=False))


def header_of(names: Sequence[str]) -> list[str]:
    """Columns' names as they are written."""
    return list(_guarded(pa.array(names, pa.string())).to_pylist())


def _guarded_column(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    # Most text columns repeat a few values, so each is examined once.
    coded = column.cast(pa.string()).dictionary_encode()
    distinct = _guarded(coded.dictionary)
    return pc.if_else(pc.equal(distinct, ""), None, distinct).take(coded.indices)


def _guarded(text: pa.Array) -> pa.Array:
    risky = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def _unguarded(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if not pc.any(marked := pc.starts_with(text, "'")).as_py():
        return text
    guarded = pc.and_(marked, pc.match_substring_regex(text, FORMULA))
    return pc.if_else(guarded, pc.utf8_slice_codeunits(text, 1), text)


def columns_of(path: Path) -> list[str]:
    """The names of a file's columns, as they were before they were written."""
    with io.TextIOWrapper(pa.input_stream(path), "utf-8", newline="") as file:
        return list(_unguarded(pa.array(next(reader(file)))).to_pylist())


def read_csv(path: Path, table: Table, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """A published table, or some of its `columns`, with the declared types.

    Empty text is "", and whole numbers and flags are nullable. A declared column that an older release lacks
    is empty, and so is a table that it lacks. A column that is no longer declared is text.
    """
    found = columns_of(path) if path.exists() else []
    known = [*table.names, *(name for name in found if name not in table.names)]
    if unknown := [name for name in columns or () if name not in known]:
        raise InputError(f"{path} has no column {unknown[0]!r}. {suggestion(unknown[0], known)}")
    types = {
        name: ARROW_TYPES[table[name].plain_type if name in table.names or table.per_variable else str]
        for name in (known if columns is None else columns)
    }
    cells = _parsed(path, found, types) if found else pa.schema(types).empty_table()
    plain = [_unguarded(it.fill_null("")) if it.type == ARROW_TYPES[str] else it for it in cells.columns]
    frame: pd.DataFrame = pa.table(plain, list(types)).to_pandas(types_mapper=NULLABLE.get)
    return frame


def _parsed(path: Path, names: list[str], types: dict[str, pa.DataType]) -> pa.Table:
    return csv.read_csv(
        path,
        csv.ReadOptions(column_names=names, skip_rows_after_names=1),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=types, include_columns=list(types), include_missing_columns=True),
    )
