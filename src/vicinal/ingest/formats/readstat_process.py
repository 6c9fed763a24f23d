"""Runs pyreadstat as a program of its own, since one damaged byte can crash its C library.

The file comes on standard input. The columns and metadata, or the error's text, leave as a pickle.
"""

import io
import pickle
import sys
from typing import Any


def read(content: bytes, kind: str, encoding: str, most_cells: str) -> tuple[Any, Any]:
    """No rows are read from a file with more than `most_cells`."""
    import pyreadstat

    reader: Any = pyreadstat.read_dta if kind == "Stata" else pyreadstat.read_sav
    options = {"encoding": encoding or None, "user_missing": True, "output_format": "dict"}
    data, meta = reader(io.BytesIO(content), metadataonly=True, **options)
    if meta.number_columns * (meta.number_rows or 0) > int(most_cells):
        return data, meta
    return reader(io.BytesIO(content), **options)


if __name__ == "__main__":
    result: object
    try:
        result = read(sys.stdin.buffer.read(), *sys.argv[1:])
    except Exception as error:
        result = str(error)
    pickle.dump(result, sys.stdout.buffer)
