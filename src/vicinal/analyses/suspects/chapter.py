"""What the report says of figures that may be wrong, and of what reviewers made of them."""

from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.analyses.suspects.findings import (
    PLACE_AND_PERIOD,
    among,
    count_findings,
    finding_numbers,
    probable_errors,
)
from vicinal.analyses.suspects.phrases import Phrases
from vicinal.data.codes import CELL_FAULTS, Decision, Fault, Reason
from vicinal.frames import Flags
from vicinal.report.areas import Area
from vicinal.report.chapter import CellNote, Chapter, Parts, PlaceNotes, Worksheet
from vicinal.report.content.cells import columns, listing_table, most_rows, sentences
from vicinal.report.content.summary import set_aside
from vicinal.report.document import Block, Column, Paragraph, Section, Table
from vicinal.report.results import Row, rows_of

TOLD_FIRST, ON_PAGE_ONE, NOTES_PER_PLACE = 2, 5, 3
# With fewer, nothing says what a value should be.
FEWEST_PLACES = 12


class SuspectsChapter(Chapter):
    regional = True

    def alerts(self, area: Area) -> Parts[Paragraph]:
        say = self.say
        if count := count_findings(self._within(self._errors, area)):
            first = _findings(self._within(self._telling, area), TOLD_FIRST)
            told = [self._phrases.finding(it) for it in first]
            more = say("suspects.more", count=count - len(told)) if count > len(told) else ""
            more = more if told else say("coverage.few_cases")
            lead = say("suspects.probable", count=count)
            yield Paragraph(sentences(*told, more, self._corrected(area)), lead)
        elif np.isfinite(self.results.values).any(axis=0).sum() < FEWEST_PLACES:
            yield Paragraph(sentences(say("suspects.untested"), self._corrected(area)))
        else:
            rows = self._within(self._undecided, area)
            doubts = say("suspects.doubts", count=count_findings(rows)) if len(rows) else ""
            yield Paragraph(sentences(say("suspects.none"), doubts, self._corrected(area)))

    def checks(self, area: Area) -> Parts[Block | str]:
        broken = self._within(self._broken, area)
        if strays := set_aside(self.results, area, Reason.ABOVE_BASE):
            yield 70, self._phrases.above_base(strays)
            told = pd.DataFrame(strays).rename(columns={"count": "left", "base": "right"})
            broken = broken[~among(broken, told, ["id", "left", "right"])]
        for rule, cases in broken.groupby("rule", sort=False) if len(broken) else ():
            yield 70, self._phrases.broken_rule(str(rule), cases)
        errors = self._within(self._errors, area)
        if len(errors) and len(errors := errors[errors["kind"] != Fault.BROKEN_RULE]):
            yield 65, self._table(errors, ON_PAGE_ONE, "")

    def sections(self, area: Area) -> Parts[Section]:
        say, rows, decisions = self.say, self._within(self._undecided, area), self._decisions(area)
        blocks: list[Block] = []
        if len(rows):
            blocks.append(self._table(rows, most_rows(area), say("suspects.table")))
        if len(decisions):
            decisions = decisions.sort_values(
                "decision", key=lambda it: it == Decision.CONFIRM, kind="stable"
            )
            shown = [self._phrases.decision_cells(row) for row in rows_of(decisions.head(most_rows(area)))]
            heads = self._heads("#suspect_delivered", "#suspect_new", "suspect_decision")
            blocks.append(
                listing_table(say, say("suspects.decisions"), heads, shown, len(decisions), "decisions")
            )
        if blocks:
            yield 20, Section("suspects", say("suspects.title"), [Paragraph(say("suspects.about")), *blocks])

    def profile(self) -> Parts[PlaceNotes | CellNote]:
        results, say = self.results, self.say
        rows = results.current("suspects").query("decision == ''")
        errors, decisions = probable_errors(rows), results.current("decisions")
        marked: dict[str, pd.DataFrame] = {
            "probable": errors,
            "possible": rows.drop(errors.index),
            **{it: decisions[decisions["decision"] == it] for it in Decision},
        }
        for key, cells in marked.items():
            if len(cells):
                yield 80, CellNote(say(f"suspects.note.{key}"), self._cells(cells))
        texts = np.full(len(results.ids), "", object)
        told = errors.groupby("id").head(NOTES_PER_PLACE)
        for row, unit in zip(rows_of(told), results.units_of(told["id"]), strict=True):
            texts[unit] = sentences(texts[unit], self._phrases.finding([row]))
        yield 95, PlaceNotes(texts)

    def sheets(self) -> Parts[Worksheet]:
        rows = self.results.tables["suspects"]
        words = {name: rows[name].map(self.say.codes(f"suspects.{name}")) for name in ("kind", "decision")}
        names = ["id", "period", "variable", "value", "expected", "suggested_value", "kind", "probability"]
        yield Worksheet("suspects", rows.assign(**words)[[*names, "decision"]])

    def methods(self) -> Parts[Paragraph]:
        yield 72, Paragraph(self.say("methods.suspects_text"), self.say("methods.suspects"))

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.results, self.say)

    def _within(self, table: pd.DataFrame, area: Area) -> pd.DataFrame:
        if table.empty:
            return table
        return table[np.isin(self.results.units_of(table["id"]), area.units)]

    @cached_property
    def _undecided(self) -> pd.DataFrame:
        table = self.results.tables["suspects"]
        return table[table["decision"] == ""]

    @cached_property
    def _errors(self) -> pd.DataFrame:
        return probable_errors(self._undecided)

    def _decisions(self, area: Area) -> pd.DataFrame:
        return self._within(self.results.tables["decisions"], area)

    @cached_property
    def _broken(self) -> pd.DataFrame:
        """Without those that a reviewer has settled."""
        broken, suspects = self.results.tables["broken_rules"], self.results.tables["suspects"]
        certain = suspects[suspects["probability"] == 1]
        is_open = among(broken, probable_errors(certain), PLACE_AND_PERIOD)
        return broken[is_open | ~among(broken, certain, PLACE_AND_PERIOD)]

    @cached_property
    def _telling(self) -> pd.DataFrame:
        """The probable errors but those of one value that rests on a few cases."""
        errors = self._errors
        few = self.results.rests_on_few(errors) & (errors["group"].eq("") | errors["kind"].isin(CELL_FAULTS))
        return errors[~few]

    def _corrected(self, area: Area) -> str:
        count = (self._decisions(area)["decision"] != Decision.CONFIRM).sum()
        return self.say("suspects.corrected", count=count) if count else ""

    def _heads(self, *keys: str) -> list[Column]:
        period = ["suspect_period"] if self.results.period else []
        return columns(self.say, "place", *period, "indicator", *keys)

    def _table(self, rows: pd.DataFrame, most: int, title: str) -> Table:
        heads = self._heads("#value", "#suspect_expected", "suspect_kind", "#suspect_probability")
        shown = [self._phrases.suspect_cells(it) for it in _findings(rows, most)]
        table = listing_table(self.say, title, heads, shown, count_findings(rows), "suspects")
        return Table(heads, shown, title, sentences(self.say("suspects.unchanged"), table.note))

    def _cells(self, rows: pd.DataFrame) -> Flags:
        where = np.zeros(self.results.values.shape, bool)
        indicators, units = self.results.cells(rows)
        where[indicators[indicators >= 0], units[indicators >= 0]] = True
        return where


def _findings(suspects: pd.DataFrame, most: int) -> list[list[Row]]:
    """As `findings`, without the cost of a frame for each."""
    found: dict[int, list[Row]] = {}
    numbers = finding_numbers(suspects)
    for number, row in zip(numbers[numbers < most], rows_of(suspects[numbers < most]), strict=True):
        found.setdefault(number, []).append(row)
    return list(found.values())
