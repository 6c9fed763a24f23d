"""Join each period of a table to the map."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from vicinal.errors import InputError, some
from vicinal.frames import Flags
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.join.audit import like_the_map
from vicinal.ingest.join.categories import without_partial_sums
from vicinal.ingest.join.chains import Step, pairs_by_period
from vicinal.ingest.join.columns import coded_columns, declared_columns, rows_where
from vicinal.ingest.join.joined import Joined
from vicinal.ingest.join.parts import Part
from vicinal.ingest.sheets.codes import among, as_texts
from vicinal.ingest.sheets.roles import non_measure

JoinPart = Callable[[Part, pd.DataFrame, pd.DataFrame | None], Joined]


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
    notes = [f"Periods without figures, left out: {some(empty)}."] if empty else []
    found = []
    for part, pairs, after in zip(kept, ways, [*kept[1:], None], strict=True):
        table = join(part, places, pairs)
        measures = part.dated or table.about.index[table.about["role"] == ""]
        table.detected["notes"] += notes
        found.append(
            replace(
                table,
                period=str(part.period),
                lacks=part.lacks,
                filled=int(max(table.columns.count().filter(measures), default=0)),
                needed=min_coverage,
                unmapped=_unmapped(part, table, after, join),
            )
        )
    found = without_partial_sums(kept, found)
    return replace(found[-1], earlier=tuple(found[:-1]))


def _filled(part: Part) -> Flags:
    """Whether each row has a number in a column that belongs to the period."""
    sheet, declared = part.sheet, declared_columns(part.spec)
    filled = np.zeros(len(sheet.rows), bool)
    for name in part.dated or declared:
        cells = sheet.column(declared[name].column, f"columns.{name}")
        filled |= _has_figure(part, cells) & rows_where(sheet, declared[name].where, part.numbers)
    if part.spec.columns is None:
        row_codes = sheet.codes.texts.take(sheet.codes.index)
        coded = coded_columns(sheet, part.spec)
        for at, (name, cells) in enumerate(zip(sheet.header.names, sheet.columns, strict=True)):
            if at not in coded and not filled.all() and not non_measure(name, cells, row_codes):
                filled |= _has_figure(part, cells)
    return filled


def _has_figure(part: Part, cells: Cells) -> Flags:
    zero, missing = (
        among(cells.texts, as_texts(it or ())) for it in (part.numbers.zero, part.numbers.missing)
    )
    # A number may carry a few letters of flags.
    figure = cells.numerals.number | (cells.matching(r"\d") & ~cells.matching(r"\pL{4}"))
    return np.asarray(((figure | zero) & ~missing)[cells.index])


def _unmapped(part: Part, table: Joined, after: Part | None, join: JoinPart) -> pd.DataFrame:
    """The figures of codes that have no polygon, unless they are known to go on."""
    if not (table.audit["status"] == "no_polygon").any():
        return pd.DataFrame(index=pd.Index([], dtype="str", name="id"))
    codes = like_the_map(table.audit)["code"]
    codes = pd.Index(codes[~among(as_texts(codes), after.sheet.codes.texts)] if after else codes, name="id")
    unchecked = replace(part, spec=part.spec.model_copy(update={"check_names": False}))
    if len(codes):
        # What is wrong with rows that are not on the map never stops a run.
        with suppress(InputError):
            return join(unchecked, pd.DataFrame({"name": codes, "region": ""}, codes), None).columns
    return pd.DataFrame(index=codes)
