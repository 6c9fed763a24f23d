"""A release's CSV files: full precision, empty where undefined, and no cell that a spreadsheet runs."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

# Text that starts like a formula gets a leading apostrophe. So does text that starts with apostrophes and
# then like a formula, so that removing one always gives the original.
FORMULA = r"^('*[\s\x{feff}]*[=+\-@＝＋－＠]|'*[\t\r])"
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_csv(table: pa.Table, path: Path) -> None:
    columns = [_guarded_column(column) for column in table.columns]
    names = _guarded(pa.array(table.column_names, pa.string())).to_pylist()
    csv.write_csv(pa.Table.from_arrays(columns, names), path)


def _guarded_column(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    # Most text columns repeat a few values, so each is examined once.
    coded = column.cast(pa.string()).combine_chunks().dictionary_encode()
    distinct = _guarded(coded.dictionary)
    return pc.if_else(pc.equal(distinct, ""), None, distinct).take(coded.indices)


def _guarded(text: pa.Array) -> pa.Array:
    risky = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)


def _unguarded(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    guarded = pc.and_(pc.starts_with(text, "'"), pc.match_substring_regex(text, FORMULA))
    return pc.if_else(guarded, pc.utf8_slice_codeunits(text, 1), text)


def read_csv(path: Path, text: Collection[str], only_text: bool = False) -> pd.DataFrame:
    """A published table. The `text` columns stay text; the others are numbers, or are left out."""
    parsing = csv.ParseOptions(newlines_in_values=True)
    with csv.open_csv(path, parse_options=parsing) as reader:
        names = reader.schema.names
    types = {name: pa.string() if name in text else pa.float64() for name in names}
    converting = csv.ConvertOptions(column_types=types, include_columns=list(text) if only_text else None)
    table = csv.read_csv(path, parse_options=parsing, convert_options=converting)
    columns = [_unguarded(table[name]) if name in text else table[name] for name in table.column_names]
    return pa.Table.from_arrays(columns, _unguarded(pa.array(table.column_names)).to_pylist()).to_pandas()
