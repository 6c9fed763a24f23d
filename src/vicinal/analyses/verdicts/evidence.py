"""The tables behind an indicator's verdict: its tests, and the places that set them apart."""

import math

from vicinal.analyses.verdicts.phrases import TESTS
from vicinal.report.content.cells import columns, number_cell, own_cell, p_cell, value_cell
from vicinal.report.document import Cell, Table
from vicinal.report.results import Indicator, Results, Row
from vicinal.report.wording import Wording


def test_table(results: Results, say: Wording, indicator: Indicator) -> Table:
    tests = sorted(results.rows("autocorrelation", indicator), key=lambda row: TESTS.index(row.test))
    rows = [
        [
            Cell(say(f"test.{row.test}"), _test_note(say, row)),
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
    notes += [say("table.dray_note")] * any(row.test.startswith("dray") for row in tests)
    notes += [
        say("table.range_note", low=say.number(row.minimum, 2), high=say.number(row.maximum, 2))
        for row in tests
        if row.test == "moran" and math.isfinite(row.minimum)
    ]
    notes += [say("table.bands_note")] * any(row.bands > 1 for row in tests)
    trimmed = max((row.trimmed_share for row in tests if row.trimmed_share > 0), default=0)
    notes += [say("table.trimmed_note", share=say.percent(trimmed))] * bool(trimmed)
    heads = columns(
        say, "test", "#statistic", "#under_chance", "#p_formula", "#p_shuffles", "#q", "#shuffles"
    )
    return Table(heads, rows, say("table.tests"), " ".join(notes))


def _test_note(say: Wording, row: Row) -> str:
    return say.reason(row.reason) if row.reason else say("cell.borderline") if row.borderline else ""


def culprit_table(results: Results, say: Wording, indicator: Indicator) -> Table:
    rows = [
        [
            Cell(results.name_of(row.id), place=row.id),
            own_cell(results, say, indicator, results.ids.get_loc(row.id)),
            value_cell(say, row.neighbours_value, indicator.measure),
            Cell(say(f"test.{row.test}")),
            number_cell(say, row.statistic_without, places=3),
            p_cell(say, row.p_without),
        ]
        for row in sorted(results.rows("culprits", indicator), key=lambda row: row.step)
    ]
    heads = columns(say, "place", "#value", "#neighbours_median", "test", "#statistic_without", "#p_without")
    return Table(heads, rows, say("table.culprits"), say("table.culprits_note"))
