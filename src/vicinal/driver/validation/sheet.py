"""The workbook: the open findings, then all that a reviewer has written before."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from pathlib import Path

import numpy as np

from vicinal.data.codes import Decision
from vicinal.driver.validation.evidence import Row
from vicinal.files import fingerprint, sha256_of
from vicinal.ingest.formats.cells import Grid
from vicinal.ingest.review.decisions import bare_code
from vicinal.ingest.review.lines import EXACT, NUMBERS, TYPED, Line, Review
from vicinal.release.workbook import Cell, Sheet, write_workbook

SHEET = "Suspects"
COLUMNS = [
    *("id", "name", "period", "variable", "label", "value", "expected", "last_time", "suggested_value"),
    *("probability", "evidence", "decision", "new_value", "note", "kind", "group"),
    *("source_column", "source_value", "new_source_value", "status", "exact"),
]
WRITTEN = ("decision", *TYPED, "note")


def write_sheet(
    path: Path,
    findings: Sequence[list[Row]],
    old: Review | None,
    reviewed: Sequence[Line],
    lapsed: Mapping[str, str],
) -> Path | None:
    """`old` is the workbook as it is, and `reviewed` the lines of the study's file if that is another.

    Returns a copy of the workbook that was replaced, whose formats, formulas and comments the new one lacks.
    """
    kept = _kept(old.lines if old else [], reviewed)
    copies = {line.where for line in reviewed}
    by_cell: dict[tuple[str, str, str], list[tuple[int, Line]]] = {}
    for number, lines in enumerate(kept):
        for line in lines:
            by_cell.setdefault(_cell(line), []).append((number, line))
    labels = {line["group"].casefold() for lines in kept for line in lines}
    waiting = {
        number: [_row(it, lapsed, it.where in copies) for it in own] for number, own in enumerate(kept)
    }
    parts: list[list[Row]] = []
    for rows in findings:
        same = [n for n, line in by_cell.get(_cell(rows[0]), []) if _is_about(line, rows[0], lapsed)]
        # A note on one value does not stand for the block that it has since joined.
        same = [n for n in same if len(kept[n]) >= len(rows) or kept[n][0].decision]
        parts.append(waiting.pop(same[0], []) if same else _labelled(rows, labels))
    parts += waiting.values()
    rows = [row for part in parts for row in part]
    # The workbook may be an input, and other bytes would make another release.
    if old and sorted(map(_gist, rows)) == sorted(_gist(_row(line, None)) for line in old.lines):
        return None
    columns = list(dict.fromkeys([*COLUMNS, *(name for row in rows for name in row)]))
    is_folded = [at > 0 for part in parts for at in range(len(part))]
    sheet = Sheet(
        SHEET,
        [columns, *([row.get(name) for name in columns] for row in rows)],
        choices={"decision": list(map(str, Decision))},
        to_fill=WRITTEN,
        texts=("id", "period", "note"),
        hidden=("exact",),
        folded={at for at, folded in enumerate(is_folded, 1) if folded},
    )
    copy = _set_aside(path) if old else None
    write_workbook(path.resolve(), [sheet, *map(_copied, old.other_sheets if old else ())])
    return copy


def _set_aside(path: Path) -> Path:
    copy = path.parent / "replaced" / path.with_stem(f"{path.stem}-{sha256_of(path)[:8]}").name
    copy.parent.mkdir(exist_ok=True)
    return Path(shutil.copy2(path, copy))


def unapplied(old: Review | None, reviewed: Sequence[Line]) -> list[Line]:
    """The decisions that are in the workbook alone."""
    known = {(_cell(line), _writing(line)) for line in reviewed}
    own = (line for lines in _kept(old.lines if old else [], reviewed) for line in lines)
    return [line for line in own if line["decision"] and (_cell(line), _writing(line)) not in known]


def _kept(own: Sequence[Line], reviewed: Sequence[Line]) -> list[list[Line]]:
    """The findings in which someone has written. The workbook's own go before the study's file."""
    theirs = _written(reviewed)
    writings = {_cell(lines[0]): list(map(_writing, lines)) for lines in theirs}

    def is_copy(lines: list[Line]) -> bool:
        other = writings.get(_cell(lines[0]))
        is_untouched = all(line["exact"].endswith(f"|{_writing(line)}") for line in lines)
        return other is not None and (is_untouched or other == list(map(_writing, lines)))

    ours = [lines for lines in _written(own) if not is_copy(lines)]
    replaced = {(_cell(lines[0]), lines[0].shown("value").readings) for lines in ours}
    return ours + [it for it in theirs if (_cell(it[0]), it[0].shown("value").readings) not in replaced]


def _written(lines: Iterable[Line]) -> list[list[Line]]:
    findings: dict[str, list[Line]] = {}
    for line in lines:
        findings.setdefault(line.group or line.where, []).append(line)
    ours = {*COLUMNS} - {*WRITTEN}
    return [own for own in findings.values() if any(line.cells.keys() - ours for line in own)]


def _writing(line: Line) -> str:
    typed = [line.shown(it).readings or line[it] for it in TYPED]
    others = sorted((name, text) for name, text in line.cells.items() if name not in COLUMNS)
    return fingerprint(line["decision"].casefold(), typed, line["note"], others)


def _cell(line: Line | Row) -> tuple[str, str, str]:
    cells = line.cells if isinstance(line, Line) else line
    place, period, name = (str(cells.get(it) or "") for it in ("id", "period", "variable"))
    return bare_code(place), period, name.casefold()


def _is_about(line: Line, row: Row, lapsed: Mapping[str, str]) -> bool:
    """Whether it has the value that is suspect, before a correction or after."""
    is_left = line.decision == Decision.CORRECT and line.where not in lapsed
    columns = ("value", "new_value" if line["new_value"] else "suggested_value") if is_left else ("value",)
    return any(line.shown(it).fits(float(row["value"] or 0)) for it in columns)


def _row(line: Line, lapsed: Mapping[str, str] | None, is_copy: bool = False) -> Row:
    row: Row = dict(line.cells)
    for column in NUMBERS:
        if len(readings := line.shown(column).readings) == 1:
            row[column] = readings[0]
    if lapsed is not None:
        row["status"] = f"lapsed: {lapsed[line.where]}" if line.where in lapsed else ""
    if is_copy:
        # The mark tells next time whether the copy has been written in.
        row["exact"] = "|".join([*[*line["exact"].split("|"), "", ""][: len(EXACT)], _writing(line)])
    return row


def _labelled(rows: list[Row], taken: set[str]) -> list[Row]:
    """Under a `group` of their own, lest an old decision reach them."""
    if not (first := str(rows[0].get("group", ""))):
        return rows
    labels = chain([first], (f"{first} ({number})" for number in count(2)))
    label = next(it for it in labels if it.casefold() not in taken)
    taken.add(label.casefold())
    return [row | {"group": label} for row in rows]


def _gist(row: Row) -> list[str]:
    cells = (row.get(it) for it in ("value", "status", *WRITTEN))
    texts = (f"{it:.9g}".replace("nan", "") if isinstance(it, float) else it or "" for it in cells)
    return [*_cell(row), *map(str, texts)]


def _copied(grid: Grid) -> Sheet:
    columns: list[list[Cell]] = []
    for cells in grid.columns:
        stored = np.full(len(cells.texts), np.nan) if cells.stored is None else cells.stored
        pairs = zip(cells.at(slice(None)), stored[cells.index].tolist(), strict=True)
        columns.append([text if np.isnan(number) else number for text, number in pairs])
    name = str(grid.detected["sheet"])
    return Sheet(
        f"{name} (2)" if name.casefold() == SHEET.casefold() else name, list(zip(*columns, strict=True))
    )
