"""The lines of a file of decisions, typed by hand or saved from the workbook of `vicinal validate`."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from vicinal.data.codes import Decision
from vicinal.errors import InputError, some, suggestion
from vicinal.ingest.formats.cells import Cells, Grid
from vicinal.ingest.formats.grids import read_grids
from vicinal.ingest.review.error_cells import Position, error_cells
from vicinal.study.sources import TableFile

NEEDED = ("id", "variable", "value", "decision")
# The column `exact` repeats these as text, which no spreadsheet rounds.
EXACT = ("value", "source_value", "suggested_value")
TYPED = ("new_value", "new_source_value")
NUMBERS = (*EXACT, *TYPED, "expected", "last_time", "probability")
# The suggestion that a value be left out.
MISSING = "missing"
HEADER_ROWS = 30
# A whole number with fewer digits is taken at its word.
FEWEST_ROUNDED_DIGITS = 3
FLOAT_ERROR = 1e-12


@dataclass(frozen=True)
class Shown:
    """A number as a cell shows it. It has two readings if nothing tells whether its mark groups digits."""

    text: str
    readings: tuple[float, ...]
    is_exact: bool = False

    def fits(self, number: float) -> bool:
        """Whether this is `number`, perhaps rounded. An empty cell is a missing number."""
        if not self.readings or math.isnan(number):
            return not self.readings and math.isnan(number)
        return any(abs(it - number) <= self._slack(it) + FLOAT_ERROR * abs(it) for it in self.readings)

    def rounds(self, number: float) -> bool:
        """The same, however coarsely."""
        return any(abs(it - number) <= self._half_step(it) * (1 + 1e-6) for it in self.readings)

    @property
    def _digits(self) -> str:
        return re.sub(r"\D", "", re.split(r"(?<=\d)[eE]", self.text)[0])

    def _half_step(self, reading: float) -> float:
        if not reading:
            return 0.5 * 10.0 ** (1 - len(self._digits))
        return float(0.5 * 10.0 ** (math.floor(math.log10(abs(reading))) + 1 - len(self._digits.lstrip("0"))))

    def _slack(self, reading: float) -> float:
        is_short = reading % 1 == 0 and len(self._digits.lstrip("0")) < FEWEST_ROUNDED_DIGITS
        return 0 if self.is_exact or is_short else self._half_step(reading)


@dataclass(frozen=True)
class Line:
    where: str
    """The file and row, for messages."""
    cells: dict[str, str]
    """By column, those that are filled."""
    numbers: dict[str, Shown]
    decision: Decision | None = None
    """Its own, or its group's."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def group(self) -> str:
        return self["group"] and f"{self['group']} {self['period']}".casefold()

    def shown(self, column: str) -> Shown:
        return self.numbers.get(column, Shown("", ()))

    def number(self, column: str) -> float:
        """NaN if the cell is empty."""
        first, *others = self.shown(column).readings or (math.nan,)
        if others:
            raise self.error(
                f"`{column}` is {self[column]}, which may be {first:.12g} or {others[0]:.12g}. "
                "Write it without a mark between thousands, or with one more decimal."
            )
        return first

    @property
    def has_repair(self) -> bool:
        return any(self[column] for column in (*TYPED, "suggested_value"))

    def error(self, text: str) -> InputError:
        return InputError(f"{self.where}: {text}")


@dataclass(frozen=True)
class Review:
    lines: list[Line]
    other_sheets: list[Grid]


def read_review(path: Path, label: str) -> Review:
    """Every line of each sheet that has the columns, decided or not."""
    lines: list[Line] = []
    grids = [grid for grid in read_grids(path, TableFile(source=label), label) if isinstance(grid, Grid)]
    headers = [_header_row(grid) for grid in grids]
    if all(row is None for row in headers):
        raise InputError(
            f"{label}: no row names the columns {some(NEEDED)}. Start from the workbook of "
            "`vicinal validate`, or from the line id,period,variable,value,decision,new_value,note."
        )
    for grid, row in zip(grids, headers, strict=True):
        lines += (
            [] if row is None else _lines(grid, row, error_cells(path, grid.detected.get("sheet"), label))
        )
    others = [grid for grid, row in zip(grids, headers, strict=True) if row is None]
    return Review(_decided_by_group(lines), others)


def _column_name(text: str) -> str:
    return re.sub(r"[\s_-]+", "_", text.casefold())


def _header_row(grid: Grid) -> int | None:
    rows = zip(*(cells.at(slice(HEADER_ROWS)) for cells in grid.columns), strict=True)
    return next((at for at, row in enumerate(rows) if {*NEEDED} <= {*map(_column_name, row)}), None)


def _lines(grid: Grid, header: int, errors: dict[Position, str]) -> Iterator[Line]:
    columns: dict[str, Cells] = {}
    for position, cells in enumerate(grid.columns, 1):
        name = _column_name(cells.at(slice(header, header + 1))[0]) or f"column_{position}"
        if name in columns:
            raise InputError(f"{grid.origin}, row {header + 1}: two columns are named {name!r}. Rename one.")
        columns[name] = cells.take(slice(header + 1, None))
    numeric = {name: cells for name, cells in columns.items() if name in NUMBERS}
    marks = {mark for cells in numeric.values() for mark in cells.numerals.shown_decimals}
    marks = marks or ({"."} if grid.detected.get("delimiter") == "," else {".", ","})
    shown = {name: _shown(cells, marks) for name, cells in numeric.items()}
    for at, row in enumerate(zip(*(cells.at(slice(None)) for cells in columns.values()), strict=True)):
        filled = {name: text for name, text in zip(columns, row, strict=True) if text}
        filled |= {
            name: errors[header + at + 1, position]
            for position, name in enumerate(columns)
            if name in (*EXACT, *TYPED) and (header + at + 1, position) in errors
        }
        if filled and _column_name(filled.get("decision", "")) != "decision":
            numbers = {name: shown[name][cells.index[at]] for name, cells in numeric.items()}
            yield _checked(_unrounded(Line(f"{grid.origin}, row {header + at + 2}", filled, numbers)))


def _shown(cells: Cells, marks: set[str]) -> list[Shown]:
    """For each text. `marks` are the decimal marks that the file may be using."""
    found, numerals = [], cells.numerals
    for at, text in enumerate(cells.texts.to_pylist()):
        readings = (numerals.read(it)[at] for it in (marks if numerals.ambiguous[at] else ".,"))
        found.append(Shown(text, tuple(sorted({float(it) for it in readings if not np.isnan(it)}))))
    return found


def exact_text(numbers: Sequence[float], mark: str = "") -> str:
    return "|".join([*(repr(float(it)) for it in numbers), mark])


def _unrounded(line: Line) -> Line:
    """A cell that was typed over no longer agrees with `exact`, and stands."""
    numbers = dict(line.numbers)
    for column, text in zip(EXACT, line["exact"].split("|"), strict=False):
        if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", text) and line.shown(column).rounds(float(text)):
            numbers[column] = Shown(text, (float(text),), is_exact=True)
    return replace(line, numbers=numbers)


def _checked(line: Line) -> Line:
    word = line["decision"].casefold()
    if word and word not in {*Decision}:
        raise line.error(f"{line['decision']!r} is no decision. {suggestion(word, map(str, Decision))}")
    return replace(line, decision=Decision(word) if word else None)


def _decided_by_group(lines: list[Line]) -> list[Line]:
    """One decision holds for all the lines of a group."""
    heads: dict[str, Line] = {}
    for line in lines:
        if line.group and line.decision and heads.setdefault(line.group, line).decision != line.decision:
            raise line.error(
                f"the group {line['group']!r} has both {heads[line.group]['decision']!r} and "
                f"{line['decision']!r}. Keep one, or empty `group` on this line to decide it alone."
            )
    lines = [replace(it, decision=heads[it.group].decision) if it.group in heads else it for it in lines]
    repaired = {line.group for line in lines if line.group and line.has_repair}
    for line in lines:
        if line.decision:
            _check_decided(line, line.group in repaired)
    return lines


def _check_decided(line: Line, group_has_repair: bool) -> None:
    for column in ("id", "variable"):
        if not line[column]:
            raise line.error(f"`{column}` is empty. Fill it in, or clear the decision.")
    for column in (*EXACT, *TYPED):
        if line[column].casefold() not in ("", MISSING) and not line.shown(column).readings:
            raise line.error(f"`{column}` is {line[column]!r}, which is no number. Write it in digits.")
    typed = [column for column in TYPED if line[column]]
    if len(typed) > 1:
        raise line.error("it has both a `new_value` and a `new_source_value`. Keep one.")
    if typed and line.decision != Decision.CORRECT:
        raise line.error(
            f"`{typed[0]}` is filled, but the decision is {line.decision}. Empty it, or write correct."
        )
    if line.decision == Decision.CORRECT and not (line.has_repair or group_has_repair):
        raise line.error(
            "there is no `suggested_value` to correct it to. Fill in `new_value`, or write remove."
        )
