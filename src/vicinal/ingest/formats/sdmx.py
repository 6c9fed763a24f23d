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
CORNER = r"\w+(?:, *\w+)+ *\\ *\w+"
CORNER_LINE = re.compile(rf'(?:^|[\t;|,])\s*(?:"\s*{CORNER}\s*" *([\t;|,])|{CORNER} *([\t;|]))')
CORNER_LAST = re.compile(rf'([\t;|,]) *"\s*{CORNER}\s*"\s*$|([\t;|]) *{CORNER}\s*$')
STRUCTURE = re.compile(r"DATAFLOW|STRUCTURE(\[.*\])?")
ENVELOPE = re.compile(r"DATAFLOW|STRUCTURE(\[.*\]|_ID|_NAME)?|ACTION|LAST UPDATE|(SERIES|OBS)_KEY")
FLAGS = {"OBS_FLAG", "OBS_STATUS", "CONF_STATUS", "OBS_CONF"}
ATTRIBUTES = {"UNIT_MULT", "DECIMALS"}
LARGEST_POWER = 15
UNITS = {"UNIT", "UNIT_MEASURE"}
ROLES: dict[str, Any] = {"GEO": "geo", "REF_AREA": "geo", "TIME": "time", "TIME_PERIOD": "time"}
ROLES |= dict.fromkeys([*UNITS, "MEASURE"], "metric")
# A time of day has a colon too.
LABELLED = r"(?s)^(?P<code>[\w@$.+-]+):(?P<label>.*)$"
CLOCK = r"T\d\d:\d\d"


def corner_delimiter(lines: list[str]) -> str | None:
    """The delimiter after a first cell such as `unit,geo\\time`, whose commas would outvote it."""
    top = [line for line in lines[:TOP_ROWS] if "\\" in line]
    found = next(filter(None, (CORNER_LINE.search(line) or CORNER_LAST.search(line) for line in top)), None)
    return (found[1] or found[2]) if found else None


def with_dimensions(grid: Grid) -> Grid:
    """A grid in one of these layouts with a column for each dimension's codes. Any other stays as it is."""
    for row, heads in enumerate(zip(*(cells.at(slice(TOP_ROWS)) for cells in grid.columns), strict=True)):
        for at, head in enumerate(heads):
            if "\\" in head and re.fullmatch(CORNER, head):
                return _split_corner(grid, row, at)
        names = [_name(head) for head in heads if head[:3].upper() in ("OBS", "DAT", "STR", "UNI")]
        if "OBS_VALUE" in names:
            grid = _multiplied(grid, row, [_name(head) for head in heads])
            return _sdmx_csv(grid, row) if any(map(STRUCTURE.fullmatch, names)) else grid
    return grid


def _name(head: str) -> str:
    """A header's code, whatever an editor did to its case and spaces."""
    name = re.sub(r"\s+", "_", head.partition(":")[0].strip().upper())
    return name.replace("LAST_UPDATE", "LAST UPDATE")


def _multiplied(grid: Grid, row: int, names: list[str]) -> Grid:
    """Each value times ten to the power of its UNIT_MULT."""
    if "UNIT_MULT" not in names:
        return grid
    at = names.index("OBS_VALUE")
    cells, given = grid.columns[at], grid.columns[names.index("UNIT_MULT")]
    codes = (re.match(r"(-?\d+)([.,]0+)?\s*(:|$)|$", text) for text in given.texts.to_pylist())
    powers = np.array([float(code[1] or 0) if code else np.nan for code in codes])[given.index]
    # SDMX groups no digits, so a mark is the decimal one unless the other reading fits more cells.
    point, comma = cells.numerals.point, cells.numerals.comma
    lead = np.isfinite(comma).sum() - np.isfinite(point).sum()
    local = grid.detected["delimiter"] != "," and cells.matching(r"^-?\d+,\d+$").any()
    values = (comma if lead > 0 or (lead == 0 and local) else point)[cells.index]
    scaled = np.isfinite(values) & (powers != 0) & (np.arange(grid.height) > row)
    if (wrong := np.flatnonzero(scaled & ~(np.abs(powers) <= LARGEST_POWER))).size:
        raise InputError(
            f"{grid.origin}, row {wrong[0] + 1}: UNIT_MULT is {given.at(wrong[:1])[0]!r}, not a "
            "power of ten, such as 3 for thousands. Download the table with its codes."
        )
    # 1.001 thousand is a whole number, which the product of two floats is not.
    products = values * 10 ** np.where(scaled, powers, 0)
    whole = products.round()
    products = np.where(np.isclose(products, whole, rtol=1e-14, atol=0), whole, products)
    columns = list(grid.columns)
    columns[at] = cells.replaced(scaled, Cells.from_arrow(pa.array(products, from_pandas=True)))
    return replace(grid, columns=columns)


def _split_corner(grid: Grid, row: int, position: int) -> Grid:
    periods = list(grid.columns)
    first = periods.pop(position)
    names = re.findall(r"\w+", first.at(slice(row, row + 1))[0])[:-1]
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
    names = [_name(head) for head in heads]
    if row + 1 == grid.height:
        return grid
    _refuse_deletions(grid, names)
    measure = names.index("OBS_VALUE")
    start = next(at for at, name in enumerate(names) if not ENVELOPE.fullmatch(name))
    paired = "STRUCTURE_NAME" in names and (measure - start) % 2 == 0
    # Once columns have been moved, their order no longer tells dimensions from attributes and labels.
    late = [name for name in names[measure :: 1 + paired] if ROLES.get(name) in ("geo", "time")]
    moved = bool(late) or any(map(ENVELOPE.fullmatch, names[start:])) or bool(FLAGS & {*names[:measure]})
    paired = paired and not moved
    columns: list[Cells] = []
    described: dict[int, Described] = {}
    added, measure_at = [], None
    for at, (name, cells) in enumerate(zip(names, grid.columns, strict=True)):
        here, spelt = len(columns), heads[at].partition(":")[0].strip()
        if paired and at > start and (at - start) % 2:
            described[here] = Described("label", of=here - 1)
            columns.append(cells)
            continue
        label, labels = heads[at].partition(":")[2].strip(), None
        if paired and start <= at < len(names) - 1:
            label, labels = heads[at + 1], grid.columns[at + 1]
        elif not ENVELOPE.fullmatch(name) and at != measure:
            cells, labels = _split_labels(cells, row)
        columns.append(_renamed(cells, row, spelt) if spelt != heads[at] else cells)
        legend = {} if labels is None or at == measure else _legend(cells, labels, row)
        units = legend if name.upper() in UNITS else {}
        if at == measure:
            described[here], measure_at = Described("measure", label), here
        elif (moved or at < measure) and not (ENVELOPE.fullmatch(name) or name in FLAGS | ATTRIBUTES):
            role = ROLES.get(name.upper())
            described[here] = Described("dimension", label, role=role, labels=legend, units=units)
        elif name in FLAGS:
            described[here] = Described("flag", label, of=measure_at, labels=legend)
        else:
            described[here] = Described("attribute", label, labels=legend, units=units)
        if labels is not None and not paired and described[here].kind == "dimension":
            described[here + 1] = Described("label", of=here)
            columns.append(_renamed(labels, row, f"{spelt} label"))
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
