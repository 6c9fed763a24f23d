"""The tables behind an indicator's verdict: its tests, and the changes that would overturn them."""

import math

from vicinal.report.content.cells import columns, number_cell, p_cell
from vicinal.report.document import Cell, Table
from vicinal.report.results import Indicator, Results, Row
from vicinal.report.wording import NO_VALUE, Wording

TESTS = (
    "rank_moran",
    "moran",
    "geary",
    "getis_ord",
    "dray_positive",
    "dray_negative",
    "mm",
    "rewlse",
    "s",
    "lts",
)
SEARCHED_TESTS = ("rank_moran", "moran")
SEARCHES = ("one_value", "plausible", "removal")
NAMED_WITNESSES = 3


def test_table(results: Results, say: Wording, indicator: Indicator) -> Table:
    tests = sorted(results.rows("autocorrelation", indicator), key=lambda row: TESTS.index(row.test))
    rows = [
        [
            Cell(say(f"test.{row.test}"), say.reason(row.reason) if row.reason else ""),
            number_cell(say, row.statistic, places=None if row.test == "getis_ord" else 3),
            number_cell(say, row.expected, places=None if row.test == "getis_ord" else 3),
            p_cell(say, row.p_randomisation),
            p_cell(say, row.p_permutation),
            p_cell(say, row.q_value),
            number_cell(say, row.permutations),
        ]
        for row in tests
    ]
    notes = [
        say(
            "table.tests_note",
            alternative=say(f"alternative.{results.study['autocorrelation']['alternative']}"),
        )
    ]
    notes += [
        say("table.range_note", low=say.number(row.minimum, 2), high=say.number(row.maximum, 2))
        for row in tests
        if row.test == "moran" and math.isfinite(row.minimum)
    ]
    trimmed = max((row.trimmed_share for row in tests if row.trimmed_share > 0), default=0)
    notes += [say("table.trimmed_note", share=say.percent(trimmed))] * bool(trimmed)
    heads = columns(
        say, "test", "#statistic", "#under_chance", "#p_formula", "#p_shuffles", "#q", "#shuffles"
    )
    return Table(heads, rows, say("table.tests"), " ".join(notes))


def culprit_table(results: Results, say: Wording, indicator: Indicator) -> Table:
    rows = [
        [
            Cell(results.name_of(row.id), place=row.id),
            number_cell(say, row.value, indicator.unit),
            number_cell(say, row.neighbours_value, indicator.unit),
            Cell(say(f"test.{row.test}")),
            number_cell(say, row.statistic_without, places=3),
            p_cell(say, row.p_without),
        ]
        for row in sorted(results.rows("culprits", indicator), key=lambda row: row.step)
    ]
    heads = columns(say, "place", "#value", "#neighbours_median", "test", "#statistic_without", "#p_without")
    return Table(heads, rows, say("table.culprits"), say("table.culprits_note"))


def witness_table(results: Results, say: Wording, indicator: Indicator) -> Table:
    """The searches on the data at hand, then the worst case, in which places may take any value."""
    searches = [
        row for row in results.rows("resistance", indicator) if row.test in SEARCHED_TESTS and row.bound
    ]
    searches.sort(key=lambda row: (TESTS.index(row.test), SEARCHES.index(row.search)))
    rows = [_search_row(say, row, row.search, _witnesses(results, say, indicator, row)) for row in searches]
    worst = [row for row in results.rows("worst_case", indicator) if row.bound]
    rows += [
        _search_row(say, row, "any", Cell("")) for row in sorted(worst, key=lambda row: TESTS.index(row.test))
    ]
    heads = columns(say, "test", "search", "#places", "#p_before", "#p_after", "witnesses")
    return Table(heads, rows, say("table.witnesses"), say("table.witnesses_note"))


def _search_row(say: Wording, row: Row, search: str, witnesses: Cell) -> list[Cell]:
    count = say(f"bound.{row.bound}", units=row.units, cap=row.cap)
    return [
        Cell(say(f"test.{row.test}")),
        Cell(say(f"search.{search}"), say(f"goal.{row.goal}")),
        Cell(count, order=float(row.units) if row.found else None),
        p_cell(say, row.p_before),
        p_cell(say, row.p_after) if row.found else Cell(NO_VALUE),
        witnesses,
    ]


def _witnesses(results: Results, say: Wording, indicator: Indicator, search: Row) -> Cell:
    rows = [
        row
        for row in results.rows("witnesses", indicator)
        if (row.test, row.search) == (search.test, search.search)
    ]
    items = []
    for row in sorted(rows, key=lambda row: row.step)[:NAMED_WITNESSES]:
        name = results.name_of(row.id)
        changed = math.isfinite(row.new_value)
        items.append(
            say("cell.witness", place=name, old=row.old_value, new=row.new_value) if changed else name
        )
    if len(rows) > len(items):
        items.append(say("format.more", count=len(rows) - len(items)))
    return Cell(say.listing(items))
