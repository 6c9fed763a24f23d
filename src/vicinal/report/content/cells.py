"""Cells, tables and phrases that several sections use."""

import math
from collections.abc import Iterable
from dataclasses import replace

from vicinal.data.codes import Flag
from vicinal.report.areas import Area
from vicinal.report.document import Cell, Column, Table
from vicinal.report.measure import Measure
from vicinal.report.results import Indicator, Results
from vicinal.report.wording import NO_BREAK, Wording, user_text

# Longer listings stop here and name the file that has the rest.
MOST_ROWS, MOST_PRINTED_ROWS = 10_000, 40
NAMED_VALUES = 3
LABELS_IN_A_SENTENCE = 3


def most_rows(area: Area, printed: int = MOST_PRINTED_ROWS) -> int:
    return printed if area.in_print else MOST_ROWS


def number_cell(say: Wording, value: float, places: int | None = None) -> Cell:
    return Cell(say.number(value, places), order=float(value) if math.isfinite(value) else None)


def value_cell(say: Wording, value: float, measure: Measure) -> Cell:
    return Cell(say.quantity(value, measure.in_cells), order=float(value) if math.isfinite(value) else None)


def own_value(results: Results, say: Wording, indicator: Indicator, unit: int, in_cell: bool = False) -> str:
    """A place's published value, with its margin of error. As `formatValue` in assets/data.js writes it."""
    measure = indicator.measure.in_cells if in_cell else indicator.measure
    text = say.quantity(results.values[indicator.position, unit], measure)
    if indicator.name in results.margins and math.isfinite(margin := results.margins[indicator.name][unit]):
        text += f"{NO_BREAK}±{NO_BREAK}{say.quantity(margin, measure.of_margins)}"
    return text


def own_cell(results: Results, say: Wording, indicator: Indicator, unit: int) -> Cell:
    """Every table shows a place's published value through this."""
    cell = value_cell(say, results.values[indicator.position, unit], indicator.measure)
    flags = [flag_words(say, flag) for flag in results.flags.get((indicator.name, results.ids[unit]), ())]
    return replace(cell, text=own_value(results, say, indicator, unit, in_cell=True), note="; ".join(flags))


def flag_words(say: Wording, flag: str) -> str:
    return say(f"flag.{flag}") if flag in {*Flag} else say("flag.mark", mark=say.quoted(user_text(flag)))


def p_cell(say: Wording, p: float) -> Cell:
    return Cell(say.p_value(p), order=float(p) if math.isfinite(p) else None)


def indicator_cell(indicator: Indicator) -> Cell:
    return Cell(indicator.label, indicator.measure.long_unit, indicator=indicator.position)


def columns(say: Wording, *keys: str) -> list[Column]:
    """A key that starts with # is a column of numbers."""
    return [Column(say("column." + key.removeprefix("#")), key.startswith("#")) for key in keys]


def listing_table(
    say: Wording, title: str, heads: list[Column], rows: list[list[Cell]], total: int, file: str
) -> Table:
    """The first rows of a published table."""
    note = (
        say("table.more", shown=len(rows), total=total, file=f"tables/{file}.csv")
        if total > len(rows)
        else ""
    )
    return Table(heads, rows, title, note)


def labels(say: Wording, indicators: Iterable[Indicator]) -> str:
    return say.listing((say.quoted(indicator.label) for indicator in indicators), LABELS_IN_A_SENTENCE)


def population_column(results: Results, say: Wording) -> Column:
    return Column(say.given(results.study["population_label"], "column.population"), numeric=True)


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
