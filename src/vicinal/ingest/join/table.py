"""Join one table to the map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from vicinal.errors import InputError, some
from vicinal.frames import Integers
from vicinal.ingest.join.audit import coverage_failure, table_audit
from vicinal.ingest.join.by_name import keyed_by_name, name_columns
from vicinal.ingest.join.chains import pairs_by_period, read_steps
from vicinal.ingest.join.columns import ColumnReader, rows_where
from vicinal.ingest.join.crosswalk import Routes, has_new_codes, route
from vicinal.ingest.join.dated import join_periods
from vicinal.ingest.join.editions import with_members
from vicinal.ingest.join.joined import Joined, about_table
from vicinal.ingest.join.labels import region_names
from vicinal.ingest.join.margins import carry_margins
from vicinal.ingest.join.names import Comparison, compare_names, refuse_other_places
from vicinal.ingest.join.parts import Part, PeriodFile, number_format, table_parts
from vicinal.ingest.limits import check_limit
from vicinal.ingest.sheets.codes import as_texts, listed, odd_widths
from vicinal.ingest.sheets.dictionary import combined, read_dictionary
from vicinal.ingest.sheets.legend import ZERO
from vicinal.ingest.sheets.numbers import NumberFormat
from vicinal.ingest.sheets.sheet import Key, Sheet
from vicinal.study.periods import Periods
from vicinal.study.sources import Table

RELIABLE_NAMES = 0.9


def join_table(
    path: Path | Mapping[str, PeriodFile],
    crosswalk_path: Path | Sequence[tuple[Path, str]] | None,
    spec: Table,
    places: pd.DataFrame,
    min_coverage: float,
    label: str,
    crosswalk_label: str = "the crosswalk",
    margins: Sequence[Sequence[str]] = (),
    dictionary: tuple[Path | None, str] = (None, ""),
    language: str = "en",
    periods: Periods = None,
) -> Joined:
    """The table's numbers for each of the map's units, with an audit of every code.

    `places` is `Map.columns`. `label` names the file in messages and in the audit. `margins` are the
    study's `margin_pairs`. `dictionary` is that file's path and label; it is read in `language`.
    `path` may give a file for each period, and `crosswalk_path` the path and label of each of several.
    """
    ids = as_texts(places.index)
    walks = [(crosswalk_path, crosswalk_label)] if isinstance(crosswalk_path, Path) else crosswalk_path
    steps = read_steps(walks, spec.crosswalks, ids) if walks else []
    known = pa.concat_arrays([ids, *(as_texts(step.pairs["old"]) for step in steps)])
    if spec.by_name:
        # Rows have names when the sheet is opened, and codes when it is cut into periods.
        known = pa.concat_arrays([as_texts(pd.concat(name_columns(places, spec.by_name))), ids])
    key = Key(listed(spec.id), known, spec.id_pattern, fill_down=spec.fill_down)

    def prepared(sheet: Sheet) -> Sheet:
        if spec.by_name:
            sheet = keyed_by_name(sheet, spec, places)
        if spec.dictionary and (file := dictionary[0]):
            named = read_dictionary(Path(file), spec.dictionary, sheet.header, language, dictionary[1])
            sheet = replace(sheet, described=combined(named, sheet.described))
        return sheet

    files = path if isinstance(path, Mapping) else {"": PeriodFile(Path(path), label)}
    parts = table_parts(with_members(files, spec.member, periods), spec, key, periods, prepared)
    needed = min_coverage if spec.min_coverage is None else spec.min_coverage
    check_limit("places times periods", len(parts) * len(places), label)

    def join(part: Part, onto: pd.DataFrame, pairs: pd.DataFrame | None) -> Joined:
        return join_sheet(part.sheet, part.spec, onto, pairs, needed, label, margins, part.numbers)

    if parts[0].period:
        joined = join_periods(parts, join, places, known, steps, needed)
    else:
        sheet, pairs = parts[0].sheet, steps[0].pairs if steps else None
        if len(steps) > 1:
            rows = np.flatnonzero(rows_where(sheet, spec.where, parts[0].numbers))
            [pairs] = pairs_by_period(steps, [None], [sheet.codes.take(rows).texts])
        joined = join_sheet(sheet, spec, places, pairs, needed, label, margins)
    for table in (*joined.earlier, joined) if steps else ():
        table.detected["crosswalk"] = steps[-1].detected
    if names := region_names(parts[-1].sheet, places["region"]):
        for table in (*joined.earlier, joined):
            table.detected["region_names"] = names
    return joined


def join_sheet(
    sheet: Sheet,
    spec: Table,
    places: pd.DataFrame,
    pairs: pd.DataFrame | None,
    min_coverage: float,
    label: str,
    margins: Sequence[Sequence[str]] = (),
    numbers: NumberFormat | None = None,
) -> Joined:
    """`join_table` for a table that is already open. `pairs` are those of its crosswalk.

    `numbers` are given for one period of several. `where` has then been applied, and its coverage is judged
    once the current period is known.
    """
    is_period, numbers = numbers is not None, numbers or number_format(sheet, spec)
    rows = np.flatnonzero(rows_where(sheet, {} if is_period else spec.where, numbers))
    present = np.flatnonzero(np.bincount(sheet.codes.index[rows], minlength=1))
    codes = pd.Series(sheet.codes.texts.take(present), dtype="str").set_axis(present).sort_values()
    texts, ids = as_texts(codes), as_texts(places.index)
    notes = []
    if pairs is not None and not is_period and has_new_codes(texts, ids, pairs, sheet.origin):
        pairs = None
        notes.append("The table has the new codes already, so the crosswalk changes nothing.")
    routes = route(texts, ids, pairs)
    single = np.flatnonzero(routes.one_to_one())
    names = None
    if spec.check_names and not spec.by_name:
        names = compare_names(
            sheet, spec, rows, codes.index.to_numpy()[routes.code[single]], routes.unit[single], places
        )
    routes = _without_other_levels(routes, single, texts, ids, names)
    audit = table_audit(sheet, spec, rows, codes, routes, places, label)
    matched = int(audit["status"].isin(["matched", "repaired"]).sum())
    shortfall = ""
    if matched / len(places) < min_coverage or not matched:
        shortfall = coverage_failure(sheet, spec, audit, places, min_coverage, not (is_period and matched))
        if not (is_period and matched):
            raise InputError(shortfall)
    if names:
        refuse_other_places(names, sheet.origin)

    code_of_text = np.full(len(sheet.codes.texts), -1)
    routed = routes.code[routes.code >= 0]
    code_of_text[codes.index[routed]] = routed
    code = code_of_text[sheet.codes.index]
    on_map = code[rows] >= 0
    reader = ColumnReader(
        sheet, spec, numbers, rows[on_map], rows[~on_map], code, len(codes), routes, places.index
    )
    columns, about = reader.read_all()
    carried = carry_margins(reader, about, margins, label)
    if zeros := [mark for mark in sheet.legend.marks_for(ZERO) if mark in numbers.zeros_read - {*spec.zero}]:
        notes.append(f"Read as zero, as the file's legend says: {some(zeros)}.")
    detected = {
        **sheet.detected,
        "table": label,
        "decimal": "".join(sorted(numbers.used)),
        "coverage": matched / len(places),
        "marks": reader.marks,
        "summed_over": [sheet.header.names[at] for at in sorted(reader.summed_over)],
        "notes": sheet.detected["notes"] + notes + reader.notes,
    }
    absent = pd.DataFrame(
        [(name, unit) for name, units in reader.absent.items() if name in columns for unit in units],
        columns=["column", "id"],
        dtype="str",
    )
    flags = pd.DataFrame(reader.flags, places.index, dtype="str")
    values = pd.DataFrame(columns, places.index)
    first, order = np.full(len(codes) + 1, len(code)), np.full(len(places), len(code))
    np.minimum.at(first, code[reader.rows], reader.rows)
    np.minimum.at(order, routes.unit, first[routes.code])
    ranks = pd.Series(order, places.index).where(order < len(code)).rank()
    return Joined(
        values, about_table(about), audit, detected, absent, flags, carried, shortfall=shortfall, order=ranks
    )


def _without_other_levels(
    routes: Routes, single: Integers, codes: pa.Array, ids: pa.Array, names: Comparison | None
) -> Routes:
    """Undoes repairs that put a subtotal on a place. `names` are those of the `single` routes."""
    if not routes.repaired.any():
        return routes
    wrong, short = odd_widths(codes.take(routes.code[single]), ids.take(routes.unit[single]))
    if names:
        same = np.ones(len(single), bool)
        same[names.differing] = False
        unlike = np.zeros(len(single), bool)
        unlike[names.judged[~names.related]] = names.agreement >= RELIABLE_NAMES
        wrong = (wrong & ~same) | (short & unlike)
    kept = np.ones(len(routes.code), bool)
    kept[single[wrong]] = False
    return routes.only(kept | routes.listed)
