"""A suspect, a broken rule or a correction, as a sentence or as a row of a table."""

import math
from dataclasses import dataclass

import pandas as pd

from vicinal.data.codes import CELL_FAULTS, Fault
from vicinal.report.content.audit import count_of_base
from vicinal.report.content.cells import (
    NAMED_VALUES,
    indicator_cell,
    population_column,
    sentences,
    value_cell,
)
from vicinal.report.document import Cell
from vicinal.report.measure import Measure
from vicinal.report.results import Results, Row, rows_of
from vicinal.report.wording import Wording, user_text

# No estimate is as certain as a broken rule.
HIGHEST_SHOWN = 0.99
CELLS_TOLD = 2


@dataclass(frozen=True)
class Phrases:
    results: Results
    say: Wording

    def finding(self, rows: list[Row]) -> str:
        """The place, its value, what was expected and the likely fault. A block gives an example."""
        say, row = self.say, _example(rows)
        if row.kind == Fault.BROKEN_RULE:
            return self._breach(row)
        if len(rows) > 1 and row.kind in CELL_FAULTS:
            return sentences(*(self.finding([it]) for it in rows[:CELLS_TOLD]))
        key = "suspects.value" if math.isfinite(row.expected) else "suspects.bare_value"
        told = say(key, **self._figures(row))
        if len(rows) > 1:
            block = row.kind if row.kind in say.group("suspects.block") else "other"
            places = say.listing((self.results.name_of(it.id) for it in rows), NAMED_VALUES, "suspects")
            return sentences(say(f"suspects.block.{block}", count=len(rows), places=places), told)
        fits = row.kind in (Fault.DECIMAL_SLIP, Fault.WRONG_DIGIT) and math.isfinite(row.suggested_value)
        remedy = say("suspects.fits", value=self._quantity(row, row.suggested_value)) if fits else ""
        return sentences(told, say(f"suspects.fault.{row.kind}"), remedy)

    def broken_rule(self, rule: str, cases: pd.DataFrame) -> str:
        """The latest cases first."""
        say, rows = self.say, rows_of(cases.sort_values("period", ascending=False, kind="stable"))
        each = (
            say(
                "suspects.broken_rule_dated" if row.period else "suspects.broken_rule_case",
                place=self.results.name_of(row.id),
                period=row.period,
                left=self._in_full(row.left),
                right=self._in_full(row.right),
            )
            for row in rows
        )
        listed = say.listing(each, NAMED_VALUES, "broken_rules")
        return say("suspects.broken_rule", count=len(rows), rule=user_text(rule), cases=listed)

    def above_base(self, strays: list[Row]) -> str:
        say = self.say
        each = (
            say(
                "suspects.above_base_value",
                place=self.results.name_of(row.id),
                indicator=self._label(row),
                figures=count_of_base(say, row),
            )
            for row in strays
        )
        return say(
            "suspects.above_base", count=len(strays), values=say.listing(each, NAMED_VALUES, "set_aside")
        )

    def suspect_cells(self, rows: list[Row]) -> list[Cell]:
        say, row = self.say, _example(rows)
        others = say("suspects.others", count=more) if (more := len({it.id for it in rows}) - 1) else ""
        shown = 1 if row.kind == Fault.BROKEN_RULE else min(row.probability, HIGHEST_SHOWN)
        return [
            *self._where(row, others),
            *(value_cell(say, value, self._measure(row)) for value in (row.value, row.expected)),
            Cell(say(f"suspects.kind.{row.kind}")),
            Cell(say.percent(math.floor(round(100 * shown, 6)) / 100), order=row.probability),
        ]

    def decision_cells(self, row: Row) -> list[Cell]:
        say = self.say
        return [
            *self._where(row),
            *(value_cell(say, value, self._measure(row)) for value in (row.value, row.new_value)),
            Cell(say(f"suspects.decision.{row.decision}"), user_text(row.note)),
        ]

    def _breach(self, row: Row) -> str:
        broken = self.results.tables["broken_rules"]
        own = broken[broken["id"].eq(row.id) & broken["period"].eq(row.period)]
        own = own.sort_values("variable", key=lambda it: it != row.variable, kind="stable").head(1)
        rule = own["rule"].item()
        if not math.isfinite(row.value):
            return self.broken_rule(rule, own)
        return self.say("suspects.breach", **self._figures(row), rule=user_text(rule))

    def _figures(self, row: Row) -> dict[str, str]:
        place = self.results.name_of(row.id)
        return {
            "place": self.say("suspects.dated", place=place, period=row.period) if row.period else place,
            "indicator": self._label(row),
            "value": self._quantity(row, row.value),
            "expected": self._quantity(row, row.expected),
        }

    def _where(self, row: Row, others: str = "") -> list[Cell]:
        indicator = self.results.indicators.get(row.variable)
        return [
            Cell(self.results.name_of(row.id), others, place=row.id),
            *([Cell(row.period)] if self.results.period else []),
            indicator_cell(indicator) if indicator else Cell(self._name(row)),
        ]

    def _name(self, row: Row) -> str:
        """A correction may be about a source column, which has no label."""
        if indicator := self.results.indicators.get(row.variable):
            return indicator.label
        is_population = row.variable == "population"
        return population_column(self.results, self.say).title if is_population else user_text(row.variable)

    def _label(self, row: Row) -> str:
        return self.say.quoted(self._name(row))

    def _measure(self, row: Row) -> Measure:
        if indicator := self.results.indicators.get(row.variable):
            return indicator.measure
        return self.results.population_measure

    def _quantity(self, row: Row, value: float) -> str:
        return self.say.quantity(value, self._measure(row))

    def _in_full(self, value: float) -> str:
        """Rounded as other figures are, the two sides could look equal."""
        return self.say.number(value, len(f"{value:.4f}".rstrip("0").partition(".")[2]))


def _example(rows: list[Row]) -> Row:
    return max(rows, key=lambda row: -math.inf if math.isnan(row.impact) else row.impact)
