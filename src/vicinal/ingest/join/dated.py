"""Join each period of a table to the map."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from vicinal.errors import InputError, some
from vicinal.frames import Flags
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.join.breaks import absorbing, ended_codes, no_longer_split, with_breaks
from vicinal.ingest.join.chains import Step, pairs_by_period
from vicinal.ingest.join.columns import declared_columns, rows_where
from vicinal.ingest.join.joined import Joined
from vicinal.ingest.join.parts import Part
from vicinal.ingest.sheets.codes import among, as_texts
from vicinal.ingest.sheets.roles import non_measure

JoinPart = Callable[[Part, pd.DataFrame, pd.DataFrame | None], Joined]
# A table with a column per period has a row for every place, however few have reported yet.
LEAST_FILLED = 0.5


def join_periods(
    parts: Sequence[Part],
    join: JoinPart,
    places: pd.DataFrame,
    known: pa.Array,
    steps: Sequence[Step],
    min_coverage: float,
) -> Joined:
    """The last period that has figures for `known` codes, with those before it."""
    changed = pa.concat_arrays([as_texts([]), *(step.changed for step in steps)])
    kept, empty = [], []
    for part in parts:
        codes, filled = part.sheet.codes, _filled(part)
        if not (filled & among(codes.texts, known)[codes.index]).any():
            empty.append(str(part.period))
            continue
        # Publishers keep blank rows for places that do not exist yet, or no longer do.
        exists = np.bincount(codes.index[filled], minlength=len(codes.texts)) > 0
        kept.append(part.only(np.flatnonzero((exists | ~among(codes.texts, changed))[codes.index])))
    if not kept:
        join(parts[-1], places, None)
        raise InputError(f"{parts[-1].sheet.origin}: no period has a number for any place. Check the file.")
    ways = pairs_by_period(steps, [it.period for it in kept], [it.sheet.codes.texts for it in kept])
    found = [join(part, places, pairs) for part, pairs in zip(kept, ways, strict=True)]
    notes = [f"Periods without figures, left out: {some(empty)}."] if empty else []
    for at, part in enumerate(kept[:-1]):
        before, after = found[at : at + 2]
        broken = no_longer_split(before, after)
        if len(ended := ended_codes(before, after)):
            unmapped = pd.DataFrame({"name": ended, "region": ""}, ended)
            broken = broken | absorbing(before, after, _figures(part, join, unmapped))
            notes.append(
                f"Codes without a polygon that end with {part.period} ({len(ended):,}): {some(ended)}. "
                "A `crosswalk` would carry their figures to the map."
            )
        found[at + 1] = with_breaks(after, broken)
    *earlier, last = _judged(kept, found, notes, min(LEAST_FILLED, min_coverage))
    return replace(last, earlier=tuple(earlier))


def _filled(part: Part) -> Flags:
    """Whether each row has a number in a column that belongs to the period."""
    sheet, declared = part.sheet, declared_columns(part.spec)
    filled = np.zeros(len(sheet.rows), bool)
    for name in part.dated or declared:
        cells = sheet.column(declared[name].column, f"columns.{name}")
        filled |= _has_figure(part, cells) & rows_where(sheet, declared[name].where, part.numbers)
    if part.spec.columns is None:
        row_codes = sheet.codes.texts.take(sheet.codes.index)
        for at, (name, cells) in enumerate(zip(sheet.header.names, sheet.columns, strict=True)):
            if at not in sheet.key and not filled.all() and not non_measure(name, cells, row_codes):
                filled |= _has_figure(part, cells)
    return filled


def _has_figure(part: Part, cells: Cells) -> Flags:
    missing = among(cells.texts, as_texts(part.numbers.missing)) if part.numbers.missing else np.False_
    return np.asarray((cells.matching(r"^\PL*\d") & ~missing)[cells.index])


def _figures(part: Part, join: JoinPart, unmapped: pd.DataFrame) -> pd.DataFrame:
    """Those of codes without a polygon. What is wrong with such rows never stops a run."""
    try:
        return join(
            replace(part, spec=part.spec.model_copy(update={"check_names": False})), unmapped, None
        ).columns
    except InputError:
        return pd.DataFrame()


def _judged(parts: Sequence[Part], found: Sequence[Joined], notes: list[str], least: float) -> list[Joined]:
    """With what each period lacks, as against the table's others."""
    counts = pd.DataFrame([it.columns.count() for it in found])
    filled = [
        int(it.columns[list(part.dated or it.columns)].count().max())
        for part, it in zip(parts, found, strict=True)
    ]
    judged = []
    for at, (part, table) in enumerate(zip(parts, found, strict=True)):
        empty = [it for it in part.spec.columns or () if not counts[it][at] and counts[it].any()]
        shortfall = table.shortfall
        if not shortfall and filled[at] < least * max(filled):
            shortfall = (
                f"{part.sheet.origin}: only {filled[at]:,} places have figures, against {max(filled):,} in "
                f"{parts[np.argmax(filled)].period}. If that will do, lower `min_coverage`."
            )
        detected = table.detected | {"notes": table.detected["notes"] + notes}
        lacks = (*part.lacks, *empty)
        judged.append(
            replace(table, period=str(part.period), lacks=lacks, shortfall=shortfall, detected=detected)
        )
    return judged
