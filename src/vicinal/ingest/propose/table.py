"""Propose the keys of one table: its code column, and the slices of a long table."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from vicinal.errors import InputError, some
from vicinal.ingest.formats.cells import Cells, Grid
from vicinal.ingest.formats.grids import read_grids
from vicinal.ingest.join.audit import listing
from vicinal.ingest.join.joined import Joined
from vicinal.ingest.join.keys import Candidate, Link, find_links, map_candidates
from vicinal.ingest.join.names import NamesDisagreeError
from vicinal.ingest.join.table import join_sheet
from vicinal.ingest.propose.draft import Draft
from vicinal.ingest.propose.slices import propose_slices
from vicinal.ingest.sheets.codes import as_texts
from vicinal.ingest.sheets.header import LEVELS
from vicinal.ingest.sheets.roles import CODE_WORDS, name_words
from vicinal.ingest.sheets.sheet import Key, Sheet, lay_out
from vicinal.study.model import Study
from vicinal.study.sources import Table, TableFile

DEFAULT_COVERAGE = Study.model_fields["min_coverage"].default
LEAST_COVERAGE = 0.02


@dataclass(frozen=True)
class Option:
    """A sheet or member of a file, with one way to join it."""

    grid: Grid
    link: Link
    alone: bool


def find_tables(path: Path, places: Mapping[str, Cells]) -> list[Option]:
    """Every way in which a table of the file shares codes with the map."""
    found = list(read_grids(path, TableFile(source=path.name), path.name))
    grids = [grid for grid in found if isinstance(grid, Grid)]
    if not grids and found and isinstance(found[0], InputError):
        raise found[0]
    options = [
        Option(grid, link, len(grids) == 1)
        for grid in grids
        for link in find_links({f"#{at + 1}": cells for at, cells in enumerate(grid.columns)}, places)
        if link.coverage >= LEAST_COVERAGE
    ]
    if not options:
        raise InputError(
            f"{path.name}: none of its columns shares codes with a column of the map "
            f"({some(places, limit=8)}). Check that both files describe the same kind of unit."
        )
    return options


def best_map_key(tables: Sequence[Sequence[Option]], places: Mapping[str, Cells], label: str) -> Candidate:
    """The map's column that joins the tables best. With no table, the one most like a code."""
    scores: Counter[tuple[str, str | None]] = Counter()
    candidates = {}
    for options in tables:
        best: dict[tuple[str, str | None], float] = {}
        for option in options:
            key = option.link.map.column, option.link.map.pattern
            candidates[key] = option.link.map
            best[key] = max(best.get(key, 0), option.link.score)
        for key, score in best.items():
            scores[key] += score  # type: ignore[assignment]
    if scores:
        return candidates[scores.most_common(1)[0][0]]

    def merit(candidate: Candidate) -> tuple[bool, bool, float]:
        unique = len(candidate.codes) == len(places[candidate.column].index)
        return unique, bool(name_words(candidate.column) & CODE_WORDS), candidate.trust

    if not (own := map_candidates(places)):
        raise InputError(f"{label}: no column tells its features apart. Give a map with a column of codes.")
    return max(own, key=merit)


def propose_table(
    source: str, options: Sequence[Option], boundaries: Draft, places: pd.DataFrame, label: str
) -> tuple[Draft, Joined]:
    """The table's keys, and the table as they join it."""
    map_key = boundaries.keys["id"], boundaries.keys.get("id_pattern")
    fitting = [option for option in options if (option.link.map.column, option.link.map.pattern) == map_key]
    if not fitting:
        raise InputError(
            f"{options[0].grid.origin}: it shares codes with the map's {options[0].link.map.column!r}, but "
            f"the other tables with {map_key[0]!r}. Leave it out, then add it to the study with a "
            "`crosswalk`."
        )
    best = max(fitting, key=lambda option: round(option.link.score, 6))
    draft = Draft()
    draft.add("source", source)
    for key in ("member", "sheet"):
        if not best.alone and key in best.grid.detected:
            rivals = [
                o.grid.detected.get(key) for o in fitting if o.link.coverage >= 0.9 * best.link.coverage
            ]
            others = [name for name in dict.fromkeys(rivals) if name != best.grid.detected[key]]
            draft.add(key, best.grid.detected[key], f"CHECK: {some(others)} would join too" if others else "")

    sheet = _open(best, places, draft)
    propose_slices(sheet, as_texts(places.index), draft)
    spec = Table(**draft.keys, columns=draft.slices or None)
    try:
        joined = join_sheet(sheet, spec, places, None, 0, label)
    except NamesDisagreeError as error:
        raise InputError(
            f"{error.finding} No column fits the map better than {spec.id!r} fits its {map_key[0]!r}. Use "
            "files with codes of one system, or write the study by hand (see `id` and `check_names`)."
        ) from None
    draft.coverage = joined.detected["coverage"]
    _remark_on_coverage(draft, joined)
    return draft, joined


def _open(option: Option, places: pd.DataFrame, draft: Draft) -> Sheet:
    """The table, keyed by the column's name if it has one, and by its position if not."""
    position, pattern = option.link.table.column, option.link.table.pattern
    ids = as_texts(places.index)
    sheet = lay_out(option.grid, None, Key([position], ids, pattern, fill_down=()))
    reference = sheet.header.names[sheet.key[0]]
    reference = position if reference.endswith(position) or LEVELS in reference else reference
    draft.add("id", reference, "the column of codes has no name" if reference == position else "")
    if pattern:
        draft.add("id_pattern", pattern, "the part of the cell that is the code")
    try:
        return lay_out(option.grid, None, Key([reference], ids, pattern))
    except InputError:
        draft.add(
            "fill_down", [reference], "CHECK: rows without a code are taken to belong to the code above"
        )
        return lay_out(option.grid, None, Key([reference], ids, pattern, fill_down=[reference]))


def _remark_on_coverage(draft: Draft, joined: Joined) -> None:
    no_row = joined.audit[joined.audit["status"] == "no_row"]
    units = len(joined.columns)
    remark = f"Matches {units - len(no_row):,} of {units:,} polygons."
    draft.remarks.append(remark + (f" No row for {listing(no_row, 3)}." if len(no_row) else ""))
    if draft.coverage < DEFAULT_COVERAGE:
        floor = math.floor(np.nextafter(draft.coverage, 0) * 100) / 100
        draft.add("min_coverage", floor, "CHECK: many polygons have no row; is the map of the table's year?")
