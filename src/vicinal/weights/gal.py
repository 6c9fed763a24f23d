"""GAL files, in which GeoDa, spdep and libpysal exchange neighbours, and the units that links name."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd

from vicinal.errors import InputError, some
from vicinal.frames import Integers
from vicinal.weights.adjacency import Adjacency

# GAL separates codes by spaces and has no quoting.
UNWRITABLE = re.compile(r"[\s%]")
LAYOUT = (
    "After its header, GAL lists each unit once: a line with its code and count, and one with its neighbours."
)
# For each of some distinct codes, its position among the map's codes, or -1.
Matcher = Callable[[list[str], list[str]], Integers]


def match_exactly(codes: list[str], known: list[str]) -> Integers:
    """The `Matcher` of the library, where identifiers are taken as they are written."""
    positions = {code: position for position, code in enumerate(known)}
    return np.array([positions.get(code, -1) for code in codes], dtype=np.int64)


def positions_of(codes: Iterable[object], ids: Iterable[object], match: Matcher) -> Integers:
    """The position of each code in `ids`, or -1. Both are compared as text, without padding."""
    which, distinct = pd.factorize(pd.Index(_texts(codes), dtype="str"))
    return match(distinct.tolist(), _texts(ids))[which]


def _texts(codes: Iterable[object]) -> list[str]:
    return [str(code).strip() for code in codes]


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
    neighbours = _parse(Path(path))
    codes = list(neighbours)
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


def _gal_codes(ids: pd.Index) -> list[str]:
    def quoted(found: re.Match[str]) -> str:
        return quote(found[0])

    return [UNWRITABLE.sub(quoted, str(code)) for code in ids.tolist()]


def _parse(path: Path) -> dict[str, list[str]]:
    """Each unit's neighbours. libpysal's reader ignores the counts, which alone show a cut or edited line."""
    try:
        header, *rest = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"Cannot read {path.name}: {error.strerror}. Check the GAL file's path.") from error
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save the GAL file as UTF-8.") from None
    neighbours: dict[str, list[str]] = {}
    lines = enumerate(map(str.split, rest), start=2)
    for number, entry in lines:
        if not entry:
            continue
        place = f"{path.name}, line {number}"
        if len(entry) != 2 or not entry[1].isdecimal():
            raise InputError(f"{place}: expected a code and a count, not {some(entry)}. {LAYOUT}")
        code, count = entry[0], int(entry[1])
        if code in neighbours:
            raise InputError(f"{place}: it lists {code!r} twice. Give each unit once.")
        neighbours[code] = listed = next(lines, (0, list[str]()))[1] if count else []
        if not count == len(listed) == len(set(listed)):
            raise InputError(
                f"{place}: the count of {code!r} is {count}, but the next line lists "
                f"{some(listed, 12) or 'no neighbour'}. Correct it, or write the file again."
            )
    # The header is the number of units, or GeoDa's "0 units layer key".
    stated = header.split()[:2][-1:]
    if stated != [str(len(neighbours))]:
        raise InputError(
            f"{path.name} is not a complete GAL file: its header is {header[:60]!r}, and it lists "
            f"{len(neighbours):,} units. {LAYOUT}"
        )
    if unknown := {other for listed in neighbours.values() for other in listed} - neighbours.keys():
        raise InputError(
            f"{path.name} names the neighbour {some(sorted(unknown))} but has no entry for it. {LAYOUT}"
        )
    return neighbours
