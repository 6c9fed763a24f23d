"""GAL files, in which GeoDa, spdep and libpysal exchange neighbours."""

import re
import warnings
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from vicinal.errors import InputError, some
from vicinal.weights.adjacency import Adjacency
from vicinal.weights.codes import Matcher, positions_of

# GAL separates codes by spaces and has no quoting.
UNWRITABLE = re.compile(r"[\s%]")
LAYOUT = (
    "After its header, GAL lists each unit once: a line with its code and count, and one with its neighbours."
)


def write_gal(adjacency: Adjacency, path: Path) -> None:
    """Write who neighbours whom, keyed by `id`. Spaces in a code become %20, and a percent sign %25."""
    codes = np.array(_gal_codes(adjacency.ids), dtype=object)
    neighbours = codes[adjacency.matrix.indices].tolist()
    starts = adjacency.matrix.indptr.tolist()
    with Path(path).open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"0 {len(codes)} units id\n")
        for code, start, stop in zip(codes, starts, starts[1:], strict=False):
            file.write(f"{code} {stop - start}\n{' '.join(neighbours[start:stop])}\n")


def read_gal(path: Path, ids: pd.Index, match: Matcher) -> Adjacency:
    """The file's links among `ids`, all of which it must list. Its other units are left out."""
    codes, neighbours = _parse(Path(path))
    found = positions_of(codes, _gal_codes(ids), match)
    absent = np.bincount(found[found >= 0], minlength=len(ids)) == 0
    if absent.any():
        raise InputError(
            f"{Path(path).name} lacks the units {some(ids[absent])}; its own codes are {some(codes)}. "
            "Write it again with the boundaries' codes as its ID variable."
        )
    rows = np.repeat(found, [len(neighbours[code]) for code in codes])
    columns = found[pd.Index(codes).get_indexer([other for code in codes for other in neighbours[code]])]
    inside = (rows >= 0) & (columns >= 0)
    return Adjacency.from_positions(ids, rows[inside], columns[inside])


def _gal_codes(ids: Iterable[object]) -> list[str]:
    return [UNWRITABLE.sub(lambda found: quote(found[0]), str(code)) for code in ids]


def _parse(path: Path) -> tuple[list[str], dict[str, list[str]]]:
    from libpysal.io.iohandlers.gal import GalIO

    try:
        with warnings.catch_warnings(action="ignore"), closing(GalIO(str(path), "r")) as file:
            graph = file.read()
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}. Check the GAL file's path.") from error
    except KeyError as error:
        raise InputError(
            f"{path.name} names the neighbour {error} but has no entry for it. {LAYOUT}"
        ) from error
    except (ValueError, IndexError) as error:
        raise InputError(f"{path.name} is not a complete GAL file ({error}). {LAYOUT}") from error
    codes = pd.Index(graph.id_order)
    if codes.has_duplicates:
        raise InputError(
            f"{path.name} lists {some(codes[codes.duplicated()])} twice. Give each unit one entry."
        )
    return graph.id_order, graph.neighbors
