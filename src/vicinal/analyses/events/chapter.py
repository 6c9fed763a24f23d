"""What the report says of values that left their course. It names no cause, and calls none an error."""

from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.data.codes import Status
from vicinal.report.areas import Area
from vicinal.report.chapter import FILLER, Chapter, Parts, PlaceNotes, Question
from vicinal.report.content.cells import (
    columns,
    indicator_cell,
    labels,
    listing_table,
    most_rows,
    number_cell,
    sentences,
    value_cell,
)
from vicinal.report.document import Block, Cell, Paragraph, Section
from vicinal.report.measure import Measure
from vicinal.report.results import Row, rows_of

NOTES_PER_PLACE = 3


class EventsChapter(Chapter):
    regional = True
    question = Question.CHANGE

    def findings(self, area: Area) -> Parts[Paragraph]:
        say, events = self.say, self._events(area)
        latest = events[events["period"] == self._latest]
        if len(latest):
            lead = say("events.latest", count=latest["id"].nunique(), period=self._latest)
            yield 85, Paragraph(self._clearest(latest), lead)
        elif len(events):
            none = say(
                "events.none_in" if self._tested[self._latest] else "events.untested_in", period=self._latest
            )
            lead = say("events.earlier", count=events["id"].nunique(), period=self._latest)
            yield 72, Paragraph(sentences(self._clearest(events), none), lead)
        elif len(rows := self._rows(area)):
            text = sentences(say("events.only_less_clear", count=len(rows)), self._clearest(rows))
            yield FILLER, Paragraph(text, say("events.none"))
        elif self._tested.any() and not area.region:
            yield FILLER, Paragraph(self._total(), say("events.none"))

    def sections(self, area: Area) -> Parts[Section]:
        say, rows = self.say, self._rows(area)
        blocks: list[Block] = [
            Paragraph(sentences(say("events.introduction"), "" if area.region else self._total()))
        ]
        if len(rows):
            rows = rows.sort_values("status", key=lambda it: it != Status.OUTLIER, kind="stable")
            heads = columns(
                say,
                "place",
                "event_period",
                "indicator",
                "#value",
                "#event_expected",
                "#event_score",
                "event_kind",
            )
            shown = [self._cells(row) for row in rows_of(rows.head(most_rows(area)))]
            blocks.append(listing_table(say, say("events.table"), heads, shown, len(rows), "events"))
        if len(rows) or not area.region:
            yield 72, Section("events", say("events.title"), blocks)

    def profile(self) -> Parts[PlaceNotes]:
        texts, table = np.full(len(self.results.ids), "", object), self.results.tables["events"]
        told = table[table["status"] == Status.OUTLIER].groupby("id").head(NOTES_PER_PLACE)
        for unit, row in zip(self.results.units_of(told["id"]), rows_of(told), strict=True):
            texts[unit] = sentences(texts[unit], self._told("events.note", row))
        yield 60, PlaceNotes(texts)

    def methods(self) -> Parts[Paragraph]:
        yield 65, Paragraph(self.say("methods.events_text"), self.say("methods.events"))

    def references(self) -> list[str]:
        return self.cited()

    @cached_property
    def _tested(self) -> pd.Series:
        """By period, the oldest first."""
        return self.results.tables["event_counts"].groupby("period")["tested"].sum()

    @property
    def _latest(self) -> str:
        return self._tested.index[-1]

    def _rows(self, area: Area) -> pd.DataFrame:
        table = self.results.tables["events"]
        return table[np.isin(self.results.units_of(table["id"]), area.units)]

    def _events(self, area: Area) -> pd.DataFrame:
        rows = self._rows(area)
        return rows[rows["status"] == Status.OUTLIER]

    def _total(self) -> str:
        if not self._tested.any():
            return self.say("events.untested")
        count = self.results.tables["event_counts"]["events"].sum()
        return self.say("events.total" if count else "events.no_total", count=count, total=self._tested.sum())

    def _clearest(self, events: pd.DataFrame) -> str:
        clearest = events[~self.results.rests_on_few(events)].nlargest(1, "score")
        return (
            self._told("events.clearest", rows_of(clearest)[0])
            if len(clearest)
            else self.say("coverage.few_cases")
        )

    def _told(self, key: str, row: Row) -> str:
        say, indicator = self.say, self.results.indicators[row.variable]
        text = say(
            key,
            place=self.results.name_of(row.id),
            period=row.period,
            indicator=labels(say, [indicator]),
            value=say.quantity(row.value, self._measure(row)),
            expected=say.quantity(row.expected, self._measure(row)),
        )
        return sentences(text, say(f"events.after.{row.kind}"))

    def _measure(self, row: Row) -> Measure:
        """With a decimal more where the two figures would otherwise look alike."""
        usual = self.results.indicators[row.variable].measure
        is_close = abs(row.value - row.expected) < 3 * 10.0**-usual.places
        return Measure(usual.unit, usual.places + is_close)

    def _cells(self, row: Row) -> list[Cell]:
        say = self.say
        return [
            Cell(self.results.name_of(row.id), place=row.id),
            Cell(row.period),
            indicator_cell(self.results.indicators[row.variable]),
            *(value_cell(say, value, self._measure(row)) for value in (row.value, row.expected)),
            number_cell(say, row.score, 1),
            Cell(
                say(f"events.kind.{row.kind}"),
                "" if row.status == Status.OUTLIER else say("events.less_clear"),
            ),
        ]
