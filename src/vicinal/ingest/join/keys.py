"""Find the columns through which a table and a map can be joined."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.formats.numerals import matches
from vicinal.ingest.sheets.codes import extract, fold_codes
from vicinal.ingest.sheets.roles import is_counter

GOOD_COVERAGE = 0.95
MOSTLY = 0.8
# Row numbers match any small numbers by accident, and names are spelt in many ways.
COUNTER_TRUST = 0.4
NAME_TRUST = 0.95
PATTERN_TRUST = 0.97


@dataclass(frozen=True)
class Candidate:
    """One way to take codes from a file, and the distinct folded codes that it gives."""

    column: str
    pattern: str | None
    codes: pa.Array
    trust: float


@dataclass(frozen=True)
class Link:
    """A candidate from each side, and the share of the map's codes that the table has."""

    table: Candidate
    map: Candidate
    coverage: float

    @property
    def score(self) -> float:
        return self.coverage * self.table.trust * self.map.trust


def map_cells(columns: pd.DataFrame) -> dict[str, Cells]:
    return {str(name): Cells.from_arrow(pa.array(column)) for name, column in columns.items()}


def map_candidates(columns: Mapping[str, Cells]) -> list[Candidate]:
    """The map's columns that nearly always tell one feature from another."""
    candidates = []
    for name, cells in columns.items():
        distinct = cells.filled.sum() / len(cells.index)
        if distinct >= MOSTLY / 2 and not _fractions(cells):
            trust = COUNTER_TRUST if is_counter(cells) else 1 if cells.matching(r"\d").any() else NAME_TRUST
            codes = fold_codes(cells.texts.filter(cells.filled)).unique()
            candidates.append(Candidate(name, None, codes, trust * distinct))
    return candidates


def find_links(table: Mapping[str, Cells], places: Mapping[str, Cells]) -> list[Link]:
    """Every pair of columns that shares codes, best first. Patterns are tried if whole cells fall short."""
    ours = [
        Candidate(name, None, fold_codes(cells.texts).unique(), 1.0)
        for name, cells in table.items()
        if cells.filled.sum() > 1 and not _fractions(cells)
    ]
    theirs = map_candidates(places)
    links = list(_links(ours, theirs))
    if max((link.score for link in links), default=0) < GOOD_COVERAGE:
        links += _links(list(_trimmed(ours, table, _lengths(theirs, places))), theirs)
        links += _links(ours, list(_trimmed(theirs, places, _lengths(ours, table))))
    return sorted(links, key=lambda link: -round(link.score, 6))


def _links(ours: list[Candidate], theirs: list[Candidate]) -> Iterator[Link]:
    if not ours:
        return
    pooled = pa.concat_arrays([candidate.codes for candidate in ours])
    owner = np.repeat(np.arange(len(ours)), [len(candidate.codes) for candidate in ours])
    for target in theirs:
        shared = np.bincount(owner[np.asarray(pc.is_in(pooled, value_set=target.codes))], minlength=len(ours))
        yield from (Link(ours[at], target, shared[at] / len(target.codes)) for at in np.flatnonzero(shared))


def _fractions(cells: Cells) -> bool:
    return bool(cells.matching(r"^-?\d+[.,](0*[1-9]\d?|\d{4,})$").mean() > 1 - MOSTLY)


def _usual_length(cells: Cells) -> int | None:
    """The length that most of a column's codes have, if they have one and hold digits."""
    lengths = np.bincount(pc.utf8_length(cells.texts.filter(cells.matching(r"\d"))).to_numpy(), minlength=1)
    return int(lengths.argmax()) if lengths.max() >= MOSTLY * cells.filled.sum() else None


def _lengths(candidates: list[Candidate], columns: Mapping[str, Cells]) -> set[int]:
    return {length for candidate in candidates if (length := _usual_length(columns[candidate.column]))}


def _trimmed(
    candidates: list[Candidate], columns: Mapping[str, Cells], lengths: set[int]
) -> Iterator[Candidate]:
    """Codes without a prefix, a suffix or the name that shares their cell."""
    for candidate in candidates:
        cells = columns[candidate.column]
        texts = cells.texts.filter(cells.filled)
        own = _usual_length(cells)
        patterns = []
        if matches(texts, r"\d\D|\D\d").mean() >= MOSTLY:
            patterns += [r"(\d+)\D*$", r"^\D*(\d+)", r"^(\w+)\W"]
        for length in sorted(length for length in lengths if own and 2 < length < own):
            patterns += [rf"(\w{{{length}}})$", rf"^(\w{{{length}}})"]
        for pattern in patterns:
            codes = fold_codes(extract(texts, pattern)).unique()
            if len(codes) >= MOSTLY * len(candidate.codes):
                yield Candidate(candidate.column, pattern, codes, candidate.trust * PATTERN_TRUST)
