"""Stata and SPSS files, with their labels and declared missing values."""

import pickle
import subprocess
import sys
from typing import Any

import numpy as np
import pyarrow as pa

from vicinal.errors import InputError
from vicinal.frames import Floats
from vicinal.ingest.formats import readstat_process
from vicinal.ingest.formats.cells import Cells, Column, Described, Grid, label_column
from vicinal.ingest.formats.files import damaged
from vicinal.ingest.limits import LIMITS, check_limit


def readstat_grid(content: bytes | bytearray, kind: str, encoding: str | None, origin: str) -> Grid:
    """The variables of a file whose `kind` is "Stata" or "SPSS"."""
    # The labels come last, so a file can lose them and still hold every row.
    if content.startswith(b"<stata_dta>") and not content.endswith(b"</stata_dta>"):
        raise damaged(origin, kind, "its end is missing")
    limit = "Stata or SPSS cells"
    command = [sys.executable, "-P", readstat_process.__file__, kind, encoding or "", str(LIMITS[limit])]
    done = subprocess.run(command, input=content, capture_output=True)
    result = "its reader crashed" if done.returncode else pickle.loads(done.stdout)
    if isinstance(result, str):
        if "encoding" in result or "codec" in result:
            raise InputError(f"{origin}: its text is not in the encoding expected. Set `encoding`.")
        raise damaged(origin, kind, result)
    data, meta = result
    if None in data:
        raise damaged(origin, kind, "a variable has no name")
    check_limit("columns", meta.number_columns, origin)
    check_limit(limit, meta.number_columns * (meta.number_rows or 0), origin)
    columns: list[Column] = []
    for name, values in data.items():
        columns.append(_variable(name, values, meta))
        _, cells, described = columns[-1]
        # Labels of a few values, such as "refused", do not make categories of a measure.
        if set(cells.texts.to_pylist() if described.labels else ()) <= {"", *described.labels}:
            columns += label_column(columns[-1], len(columns) - 1)
    return Grid.from_columns(columns, origin, {"format": kind})


def _variable(name: str, values: Any, meta: Any) -> Column:
    cells = Cells.from_json(list(values))
    if meta.readstat_variable_types[name] == "float" and cells.stored is not None:
        cells = _as_typed(cells, cells.stored)
    # Stata has the codes .a to .z. SPSS has values and ranges.
    texts = cells.texts.to_numpy(zero_copy_only=False)
    absent = np.isin(texts, meta.missing_user_values.get(name, []))
    for span in meta.missing_ranges.get(name, ()):
        if isinstance(span["lo"], str):
            absent |= texts == span["lo"].strip()
        elif cells.stored is not None:
            absent |= (cells.stored >= span["lo"]) & (cells.stored <= span["hi"])
    legend = meta.variable_value_labels.get(name, {})
    codes = Cells.from_objects(list(legend)).at(slice(None))
    described = Described(
        label=meta.column_names_to_labels.get(name) or "",
        labels=dict(zip(codes, legend.values(), strict=True)),
        missing=tuple(texts[absent]),
    )
    blank = Cells.from_texts(np.zeros(len(cells.index), np.int32), pa.array([""]))
    return name, cells.replaced(absent[cells.index], blank), described


def _as_typed(cells: Cells, stored: Floats) -> Cells:
    """Stata's `float` holds 0.1 as 0.100000001. Its shortest spelling is the number that was meant."""
    short = pa.array(stored.astype(np.float32)).cast(pa.string()).cast(pa.float64())
    numbers = Cells.from_arrow(short)
    numbers = Cells(numbers.index[cells.index], numbers.texts, numbers.stored)
    return cells.replaced(~np.isnan(stored)[cells.index], numbers)
