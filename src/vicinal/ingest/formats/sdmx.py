"""Delimited text that names its dimensions: Eurostat's TSV, and SDMX-CSV 1 and 2.

Both are split into cells like any other text. The SDMX libraries need the dataflow's structure, which is
another download, to read them as more than that.
"""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.errors import InputError
from vicinal.ingest.formats.cells import Cells, Described, Grid

TOP_ROWS = 20
CORNER = r"\w+(?:,\w+)+\\\w+"
CORNER_LINE = re.compile(rf'\s*(?:"\s*{CORNER}\s*" *([\t;|,])|{CORNER} *([\t;|]))')
STRUCTURE = re.compile(r"DATAFLOW|STRUCTURE(\[.*\])?")
ENVELOPE = re.compile(r"DATAFLOW|STRUCTURE(\[.*\]|_ID|_NAME)?|ACTION|LAST UPDATE|(SERIES|OBS)_KEY")
FLAGS = {"OBS_FLAG", "OBS_STATUS", "CONF_STATUS", "OBS_CONF"}
UNITS = {"UNIT", "UNIT_MEASURE"}
ROLES: dict[str, Any] = {"GEO": "geo", "REF_AREA": "geo", "TIME": "time", "TIME_PERIOD": "time"}
ROLES |= dict.fromkeys([*UNITS, "MEASURE"], "metric")
# A time of day has a colon too.
LABELLED = r"(?s)^(?P<code>[\w@$.+-]+):(?P<label>.*)$"
CLOCK = r"T\d\d:\d\d"


def corner_delimiter(lines: list[str]) -> str | None:
    """The delimiter after a first cell such as `unit,geo\\time`, whose commas would outvote it."""
    found = next(filter(None, map(CORNER_LINE.match, lines[:TOP_ROWS])), None)
    return (found[1] or found[2]) if found else None


def with_dimensions(grid: Grid) -> Grid:
    """A grid in one of these layouts with a column for each dimension's codes. Any other stays as it is."""
    for row, cell in enumerate(grid.columns[0].at(slice(TOP_ROWS))):
        if re.fullmatch(CORNER, cell):
            return _split_corner(grid, row, cell)
        if STRUCTURE.fullmatch(cell):
            return _sdmx_csv(grid, row)
    return grid


def _split_corner(grid: Grid, row: int, corner: str) -> Grid:
    names = corner.split("\\")[0].split(",")
    first, *periods = grid.columns
    parts = pc.split_pattern(pc.replace_substring_regex(first.texts, rf"^({CORNER})$", ",".join(names)), ",")
    counts = pc.list_value_length(parts).to_numpy()
    odd = row + np.flatnonzero((counts != len(names))[first.index[row:]])
    # Footers have no values, and neither has a last row that is cut short inside its codes.
    if len(odd := odd[grid.count_filled(odd) > 1]):
        raise InputError(
            f"{grid.origin}, row {odd[0] + 1}: {first.at(odd[:1])[0]!r} does not have one code for each of "
            f"{', '.join(names)}. Correct the row, or download the file again."
        )
    if grid.detected["delimiter"] == "\t":
        periods = [cells.with_point() for cells in periods]
    starts, flat = np.cumsum(counts) - counts, parts.flatten()
    columns = []
    for at in range(len(names)):
        coded = flat.take(pa.array(starts + at, mask=counts <= at)).fill_null("").dictionary_encode()
        columns.append(Cells.from_texts(coded.indices.to_numpy()[first.index], coded.dictionary))
    described = {at: Described("dimension", role=ROLES.get(name.upper())) for at, name in enumerate(names)}
    described |= {len(names) + at: Described("measure") for at in range(len(periods))}
    return _laid_out(grid, columns + periods, described, row, "Eurostat TSV", [0] * (len(names) - 1))


def _sdmx_csv(grid: Grid, row: int) -> Grid:
    """Labels come in no column, in every second column, or in the codes' own cells as `code: label`."""
    heads = [cells.at(slice(row, row + 1))[0] for cells in grid.columns]
    names = [head.partition(":")[0].strip() for head in heads]
    if "OBS_VALUE" not in names or row + 1 == grid.height:
        return grid
    _refuse_deletions(grid, names)
    measure = names.index("OBS_VALUE")
    start = next(at for at, name in enumerate(names) if not ENVELOPE.fullmatch(name))
    paired = "STRUCTURE_NAME" in names and (measure - start) % 2 == 0
    columns: list[Cells] = []
    described: dict[int, Described] = {}
    added, measure_at = [], None
    for at, (name, cells) in enumerate(zip(names, grid.columns, strict=True)):
        here = len(columns)
        if paired and at > start and (at - start) % 2:
            described[here] = Described("label", of=here - 1)
            columns.append(cells)
            continue
        label, labels = heads[at].partition(":")[2].strip(), None
        if paired and start <= at < len(names) - 1:
            label, labels = heads[at + 1], grid.columns[at + 1]
        elif at >= start and at != measure:
            cells, labels = _split_labels(cells, row)
        columns.append(_renamed(cells, row, name) if name != heads[at] else cells)
        legend = {} if labels is None or at == measure else _legend(cells, labels, row)
        units = legend if name.upper() in UNITS else {}
        if at == measure:
            described[here], measure_at = Described("measure", label), here
        elif start <= at < measure:
            role = ROLES.get(name.upper())
            described[here] = Described("dimension", label, role=role, labels=legend, units=units)
        elif name in FLAGS:
            described[here] = Described("flag", label, of=measure_at, labels=legend)
        else:
            described[here] = Described("attribute", label, labels=legend, units=units)
        if labels is not None and not paired and described[here].kind == "dimension":
            described[here + 1] = Described("label", of=here)
            columns.append(_renamed(labels, row, f"{name} label"))
            added.append(at)
    return _laid_out(grid, columns, described, row, "SDMX-CSV", added)


def _refuse_deletions(grid: Grid, names: list[str]) -> None:
    if "ACTION" in names:
        actions = grid.columns[names.index("ACTION")]
        if (deleted := actions.matching("^D$")[actions.index]).any():
            raise InputError(
                f"{grid.origin}, row {deleted.argmax() + 1}: ACTION is D, so this file lists changes to a "
                "table. Download the table itself, without `updatedAfter` or `includeHistory`."
            )


def _split_labels(cells: Cells, row: int) -> tuple[Cells, Cells | None]:
    labelled = cells.matching(LABELLED) & ~cells.matching(CLOCK)
    body = cells.index[row + 1 :]
    if 2 * labelled[body].sum() <= cells.filled[body].sum():
        return cells, None
    parts = pc.extract_regex(cells.texts, LABELLED)
    # Two labels of one code must not make it two categories.
    codes = pc.if_else(labelled, parts.field("code"), cells.texts).dictionary_encode()
    return (
        Cells.from_texts(codes.indices.to_numpy()[cells.index], codes.dictionary),
        Cells.from_texts(cells.index, pc.if_else(labelled, parts.field("label"), "")),
    )


def _legend(codes: Cells, labels: Cells, row: int) -> dict[str, str]:
    rows = row + 1 + np.unique(codes.index[row + 1 :], return_index=True)[1]
    return {
        code: label for code, label in zip(codes.at(rows), labels.at(rows), strict=True) if code and label
    }


def _renamed(cells: Cells, row: int, name: str) -> Cells:
    named = cells.under(name)
    index = cells.index.copy()
    index[row] = named.index[0]
    return Cells(index, named.texts).take(slice(None))


def _laid_out(
    grid: Grid, columns: list[Cells], described: dict[int, Described], row: int, name: str, split: list[int]
) -> Grid:
    """`split` has the position of a file's column for each column that was taken out of it."""
    assert grid.widths is not None
    widths = grid.widths + np.searchsorted(split, grid.widths).astype(np.int32)
    detected = {**grid.detected, "format": name, "header": [row + 1]}
    return replace(grid, columns=columns, widths=widths, described=described, detected=detected)
