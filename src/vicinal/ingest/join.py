"""Join one table to the map."""

from pathlib import Path

import numpy as np
import pandas as pd

from vicinal.errors import InputError
from vicinal.ingest.audit import coverage_failure, table_audit
from vicinal.ingest.codes import as_texts, listed
from vicinal.ingest.columns import ColumnReader, declared_columns, rows_where
from vicinal.ingest.crosswalk import read_crosswalk, refuse_chains, route
from vicinal.ingest.joined import Joined, about_table
from vicinal.ingest.numbers import NumberFormat
from vicinal.ingest.sheet import Key, Sheet, open_sheet
from vicinal.study.sources import Table


def join_table(
    path: Path,
    crosswalk_path: Path | None,
    spec: Table,
    places: pd.DataFrame,
    min_coverage: float,
    label: str,
    crosswalk_label: str = "the crosswalk",
) -> Joined:
    """The table's numbers for each of the map's units, with an audit of every code.

    `places` is `Map.columns`. `label` names the file in messages and in the audit.
    """
    ids = as_texts(places.index)
    transfers = None
    if spec.crosswalk and crosswalk_path:
        transfers = read_crosswalk(Path(crosswalk_path), spec.crosswalk, ids, crosswalk_label)
    known = ids if transfers is None else as_texts([*places.index, *transfers.pairs["old"]])
    wanted = [*spec.where, *(column.column for column in declared_columns(spec).values())]
    key = Key(listed(spec.id), known, spec.id_pattern, fill_down=spec.fill_down)
    sheet = open_sheet(Path(path), spec, key, wanted, label)
    needed = min_coverage if spec.min_coverage is None else spec.min_coverage
    joined = join_sheet(sheet, spec, places, None if transfers is None else transfers.pairs, needed, label)
    if transfers is not None:
        joined.detected["crosswalk"] = transfers.detected
    return joined


def join_sheet(
    sheet: Sheet,
    spec: Table,
    places: pd.DataFrame,
    pairs: pd.DataFrame | None,
    min_coverage: float,
    label: str,
) -> Joined:
    """`join_table` for a table that is already open. `pairs` are those of its crosswalk."""
    numbers = number_format(sheet, spec)
    rows = np.flatnonzero(rows_where(sheet, spec.where, numbers))
    present = np.flatnonzero(np.bincount(sheet.codes.index[rows], minlength=1))
    codes = pd.Series(sheet.codes.texts.take(present), dtype="str").set_axis(present).sort_values()
    texts, ids = as_texts(codes), as_texts(places.index)
    if pairs is not None:
        refuse_chains(texts, ids, pairs, sheet.origin)
    routes = route(texts, ids, pairs)
    audit = table_audit(sheet, spec, rows, codes, routes, places, label)
    matched = int(audit["status"].isin(["matched", "repaired"]).sum())
    if matched / len(places) < min_coverage or not matched:
        raise InputError(coverage_failure(sheet, spec, audit, places, min_coverage))

    code_of_text = np.full(len(sheet.codes.texts), -1)
    routed = routes.code[routes.code >= 0]
    code_of_text[codes.index[routed]] = routed
    code = code_of_text[sheet.codes.index]
    on_map = code[rows] >= 0
    reader = ColumnReader(
        sheet, spec, numbers, rows[on_map], rows[~on_map], code, len(codes), routes, places.index
    )
    columns, about = reader.read_all()
    detected = {
        **sheet.detected,
        "table": label,
        "decimal": "".join(sorted(numbers.used)),
        "coverage": matched / len(places),
        "marks": reader.marks,
        "summed_over": [sheet.header.names[at] for at in sorted(reader.summed_over)],
        "notes": sheet.detected["notes"] + reader.notes,
    }
    return Joined(pd.DataFrame(columns, places.index), about_table(about), audit, detected)


def number_format(sheet: Sheet, spec: Table) -> NumberFormat:
    """Codes say nothing of how numbers are written, so the key and the filters give no evidence."""
    coded = {*sheet.key, *(sheet.header.find(name, "where") for name in spec.where)}
    columns = [cells for at, cells in enumerate(sheet.columns) if at not in coded]
    return NumberFormat.of_table(columns, sheet, spec)
