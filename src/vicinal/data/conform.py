"""A job's frame in the form that its table declares."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.data.tables import Column, Table
from vicinal.errors import RunError, some

ARROW_TYPES = {str: pa.large_string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}


def conformed(table: Table, frame: pd.DataFrame) -> pa.Table:
    """The declared columns, in order and typed, then those of the variables. A named index counts too."""
    if not isinstance(frame, pd.DataFrame):
        raise _mismatch(table, f"is a {type(frame).__name__}, not a DataFrame")
    if levels := [name for name in frame.index.names if name in table.names and name not in frame]:
        frame = frame.reset_index(levels)
    if frame.columns.has_duplicates:
        raise _mismatch(table, f"has the columns {some(frame.columns[frame.columns.duplicated()])} twice")
    if lacking := [name for name in table.names if name not in frame]:
        raise _mismatch(table, f"lacks the columns {some(lacking)}")
    others = [name for name in frame.columns if name not in table.names]
    if others and not table.per_variable:
        raise _mismatch(table, f"has the undeclared columns {some(others)}")
    return pa.table({name: _typed(table, table[name], frame[name]) for name in (*table.names, *others)})


def _typed(table: Table, column: Column, cells: pd.Series) -> pa.Array:
    kind = column.plain_type
    try:
        given = pa.array(cells, from_pandas=True)
        typed = given.cast(ARROW_TYPES[kind])
    except pa.ArrowException as error:
        raise _mismatch(table, f"holds in {column.name!r} what is no {kind.__name__} ({error})") from None
    # Arrow would take any number for a flag.
    if kind is bool and given.type != typed.type and given.null_count < len(given):
        raise _mismatch(table, f"holds in {column.name!r} what is no bool")
    if kind is not str:
        return typed
    typed = typed.fill_null("") if typed.null_count else typed
    if column.codes and (strange := set(pc.unique(typed).to_pylist()) - {"", *column.codes}):
        raise _mismatch(table, f"holds in {column.name!r} the undeclared codes {some(sorted(strange))}")
    return typed


def _mismatch(table: Table, problem: str) -> RunError:
    return RunError(f"The table {table.name!r} {problem}. Correct its declaration or the code that makes it.")
