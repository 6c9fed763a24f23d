"""The table of the changes that would overturn each test of an indicator."""

import math

from vicinal.analyses.verdicts.phrases import ROBUST_TESTS
from vicinal.report.content.cells import columns, sentences
from vicinal.report.document import Cell, Table
from vicinal.report.results import Indicator, Results, Row
from vicinal.report.wording import NO_VALUE, Wording

SEARCHED_TESTS = ("rank_moran", "moran", "dray_positive", "dray_negative", *ROBUST_TESTS)
SEARCHES = ("one_value", "plausible", "removal", "any")
NAMED_WITNESSES = 2


def witness_table(results: Results, say: Wording, indicator: Indicator) -> Table:
    """A row per test: the three searches on the data at hand, then the worst case, with any values."""
    found = {(row.test, row.search): row for row in results.rows("resistance", indicator) if row.bound}
    goals = {test: row.goal for (test, _), row in found.items()}
    opposite = {}
    for row in results.rows("worst_case", indicator):
        if row.start == "observed" and goals.setdefault(row.test, row.goal) == row.goal:
            found[row.test, "any"] = row
        elif row.found:
            opposite[row.test] = row
    rows = []
    for test in (test for test in SEARCHED_TESTS if test in goals):
        cells = [
            _search_cell(results, say, indicator, found[test, search], search)
            if (test, search) in found
            else Cell(NO_VALUE)
            for search in SEARCHES
        ]
        aim = say(f"negative_goal.{goals[test]}") if test == "dray_negative" else say(f"goal.{goals[test]}")
        rows.append([Cell(say(f"test.{test}"), aim), *cells])
    return Table(
        columns(say, "test", *SEARCHES),
        rows,
        say("table.witnesses"),
        sentences(say("table.witnesses_note"), _opposite_note(say, opposite)),
        stacked=True,
    )


def _opposite_note(say: Wording, cases: dict[str, Row]) -> str:
    """The worst cases whose goal is the result at hand."""
    items = [
        f"{say(f'test.{test}')} ({say(f'bound.{cases[test].bound}', units=cases[test].units)})"
        for test in SEARCHED_TESTS
        if test in cases
    ]
    return say("table.opposite_note", tests=say.listing(items)) if items else ""


def _search_cell(results: Results, say: Wording, indicator: Indicator, row: Row, search: str) -> Cell:
    if not row.found:
        return Cell(say("bound.none_within", cap=row.cap) if row.cap > 1 else say("bound.none"))
    witnesses = [
        it for it in results.rows("witnesses", indicator) if (it.test, it.search) == (row.test, search)
    ]
    witnesses.sort(key=lambda it: it.step)
    items = [results.name_of(it.id) for it in witnesses]
    if len(witnesses) == 1 and math.isfinite(witnesses[0].new_value):
        old, new = (
            say.quantity(value, indicator.measure.in_cells)
            for value in (witnesses[0].old_value, witnesses[0].new_value)
        )
        items = [say("cell.witness", place=items[0], old=old, new=new)]
    count = say(f"bound.{row.bound}", units=row.units)
    return Cell(
        f"{count} ({say.p_statement('p', row.p_after)})",
        say.listing(items, NAMED_WITNESSES, "witnesses"),
        float(row.units),
    )
